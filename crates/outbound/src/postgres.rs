//! The safe default for a connection to PostgreSQL.

use url::Url;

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
