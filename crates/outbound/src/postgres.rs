//! The URLs of PostgreSQL servers, and their safe default.

use std::path::Path;

use url::{Url, form_urlencoded};

const MODE: &str = "sslmode";
const AUTHORITY: &str = "sslrootcert";
const FILES: [&str; 3] = [AUTHORITY, "sslcert", "sslkey"];

/// The driver's words for a certificate that it refuses, and ours.
const REFUSALS: [(&str, &str); 4] = [
    ("UnknownIssuer", "no trusted authority has signed its certificate; name it in `sslrootcert`"),
    (
        "CaUsedAsEndEntity",
        "it shows an authority's certificate; sign a separate one for the server with that",
    ),
    (
        "UnsupportedCertVersion",
        "its certificate is of X.509 version 1; have it issued again with a subjectAltName",
    ),
    (
        "not valid for any names",
        "its certificate has no subjectAltName; have it issued again with one",
    ),
];

/// What stands before a URL's hosts, those, and the rest.
fn around_hosts(url: &str) -> [&str; 3] {
    let start = url.find("://").map_or(0, |at| at + 3);
    let end = url[start..].find(['/', '?']).map_or(url.len(), |at| start + at);
    let start = url[start..end].rfind('@').map_or(start, |at| start + at + 1);
    [&url[..start], &url[start..end], &url[end..]]
}

/// One URL for each of the hosts in `postgres://one:5432,two/name`.
pub fn postgres_servers(url: &str) -> Vec<String> {
    let [before, hosts, after] = around_hosts(url);
    hosts.split(',').map(|host| verified_postgres(&[before, host.trim(), after].concat())).collect()
}

/// As much of a URL as may be shown.
pub fn postgres_host(url: &str) -> &str {
    around_hosts(url)[1]
}

/// Spells the keys for TLS as PostgreSQL does, since the driver passes over those that it does not
/// know. `edit` gives their values.
fn edit_tls(url: &str, edit: impl Fn(&str, &str) -> String) -> String {
    let [before, hosts, after] = around_hosts(url);
    let Some((path, query)) = after.split_once('?') else { return url.into() };
    let edited = |pair: &str| {
        let (key, value) = form_urlencoded::parse(pair.as_bytes()).next()?;
        let key = key.to_lowercase().replace(['-', '_'], "").replace("sslca", AUTHORITY);
        let value = (key == MODE || FILES.contains(&&*key)).then(|| edit(&key, &value))?;
        Some(form_urlencoded::Serializer::new(String::new()).append_pair(&key, &value).finish())
    };
    let pairs = Vec::from_iter(query.split('&').map(|pair| edited(pair).unwrap_or(pair.into())));
    [before, hosts, path, "?", &pairs.join("&")].concat()
}

/// With the files that it names taken as relative to `folder`.
pub fn postgres_beside(url: &str, folder: &Path) -> String {
    edit_tls(url, |key, value| match key == MODE || value.contains("-----BEGIN") {
        true => value.into(),
        false => folder.join(value).display().to_string(),
    })
}

/// PostgreSQL's own default takes any certificate, or none. So a URL that names no `sslmode` gets
/// the strictest, unless the server is on this machine. An authority that is named always counts.
pub fn verified_postgres(url: &str) -> String {
    let url = edit_tls(url, |_, value| value.into());
    let Ok(mut parsed) = Url::parse(&url) else { return url };
    let named =
        |keys: &[&str]| parsed.query_pairs().filter(|(key, _)| keys.contains(&&**key)).last();
    let in_query = named(&["host", "hostaddr"]).map(|(_, host)| host.into_owned());
    let host = in_query.as_deref().or(parsed.host_str()).unwrap_or("localhost").to_lowercase();
    let is_loopback =
        host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
    let is_socket = host.starts_with('/') || host.starts_with("%2f");
    let has_authority = named(&[AUTHORITY]).is_some() && !is_socket;
    let is_local = is_loopback || is_socket || host == "localhost";
    let mode = match named(&[MODE]).map(|(_, mode)| mode.to_lowercase()).as_deref() {
        None if has_authority || !is_local => "verify-full",
        Some("allow" | "prefer" | "require") if has_authority => "verify-ca",
        _ => return url,
    };
    // The last one counts.
    parsed.query_pairs_mut().append_pair(MODE, mode);
    parsed.into()
}

/// Why the server at `url` cannot be reached, given what the driver has `said`.
pub fn postgres_fault(url: &str, said: &str) -> String {
    let query = around_hosts(url)[2].split_once('?').unwrap_or_default().1;
    let missing = form_urlencoded::parse(query.as_bytes()).find(|(key, file)| {
        FILES.contains(&&**key) && said.contains("No such file") && !Path::new(&**file).exists()
    });
    let refusal = REFUSALS.iter().find(|(theirs, _)| said.contains(theirs));
    match missing {
        Some((key, file)) => format!("the file of `{key}`, {file}, is not there"),
        None => refusal.map_or(said, |(_, ours)| ours).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_several_hosts_gets_the_rest_of_the_url() {
        assert_eq!(
            postgres_servers("postgres://me:a,b@[::1]:1,db.example/x?a=b,c@d"),
            [
                "postgres://me:a,b@[::1]:1/x?a=b,c@d",
                "postgres://me:a,b@db.example/x?a=b,c@d&sslmode=verify-full"
            ]
        );
    }

    #[test]
    fn an_authority_that_is_named_is_never_passed_over() {
        for (given, sent) in [
            ("localhost/x?sslrootcert=a", "localhost/x?sslrootcert=a&sslmode=verify-full"),
            (
                "db/x?ssl-ca=a&sslmode=require",
                "db/x?sslrootcert=a&sslmode=require&sslmode=verify-ca",
            ),
            ("db/x?sslrootcert=a&sslmode=disable", "db/x?sslrootcert=a&sslmode=disable"),
            ("localhost/x?SSL_Mode=verify-full", "localhost/x?sslmode=verify-full"),
        ] {
            let [given, sent] = [given, sent].map(|rest| format!("postgres://{rest}"));
            assert_eq!(verified_postgres(&given), sent);
        }
    }

    #[test]
    fn files_are_looked_for_in_the_folder_and_named_if_they_are_missing() {
        let url = "postgres://a,b/x?sslmode=require&sslrootcert=ca.pem&sslkey=/k&o=a%20b";
        let url = postgres_beside(url, Path::new("/no such"));
        assert!(url.ends_with("=require&sslrootcert=%2Fno+such%2Fca.pem&sslkey=%2Fk&o=a%20b"));
        let fault = postgres_fault(&url, "No such file or directory");
        assert_eq!(fault, "the file of `sslrootcert`, /no such/ca.pem, is not there");
    }

    #[test]
    fn only_a_remote_server_with_no_stated_mode_is_verified() {
        for rest in ["me:pw@db.example/shop", "10.0.0.1/shop?a=b", "localhost/x?host=db.example"] {
            let url = format!("postgres://{rest}");
            let joint = if url.contains('?') { '&' } else { '?' };
            assert_eq!(verified_postgres(&url), format!("{url}{joint}sslmode=verify-full"));
        }
        for rest in
            ["db/x?sslmode=disable", "127.0.0.1:1/x", "[::1]/x", "/x", "%2Frun/x", "/x?host=/run"]
        {
            let url = format!("postgres://{rest}");
            assert_eq!(verified_postgres(&url), url);
        }
    }
}
