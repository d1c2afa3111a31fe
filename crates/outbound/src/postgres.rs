//! The URLs of PostgreSQL servers, and their safe default.

use url::Url;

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

/// PostgreSQL's own default takes any certificate, or none. So a URL that names no `sslmode` gets
/// the strictest, unless the server is on this machine.
pub fn verified_postgres(url: &str) -> String {
    let Ok(mut parsed) = Url::parse(url) else { return url.into() };
    let named =
        |keys: &[&str]| parsed.query_pairs().filter(|(key, _)| keys.contains(&&**key)).last();
    let in_query = named(&["host", "hostaddr"]).map(|(_, host)| host.into_owned());
    let host = in_query.as_deref().or(parsed.host_str()).unwrap_or("localhost").to_lowercase();
    let is_loopback =
        host.trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback());
    let is_socket = host.starts_with('/') || host.starts_with("%2f");
    if is_loopback || is_socket || host == "localhost" || named(&["sslmode", "ssl-mode"]).is_some()
    {
        return url.into();
    }
    parsed.query_pairs_mut().append_pair("sslmode", "verify-full");
    parsed.into()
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
