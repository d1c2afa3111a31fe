//! A call as it will be run: under policy, screened, and over TLS.

use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject as _;
use rustls::{ClientConfig, RootCertStore};
use serde_json::json;
use tokio_rustls::TlsConnector;

use crate::scenarios::{Bench, SMALL, SMALL_TITLE, in_front_of};
use crate::subject::{Installation, Subject};

#[derive(Clone, Copy, PartialEq)]
enum Measure {
    Rule,
    Quota,
    Guard,
    Masking,
    Tls,
}

use Measure::{Guard, Masking, Quota, Rule, Tls};

const ROWS: [(&str, &[Measure]); 7] = [
    ("Counterfoil, with its defaults", &[]),
    ("under a rule", &[Rule]),
    ("under a quota", &[Quota]),
    ("a write that the flow guard judges", &[Guard]),
    ("with masking", &[Masking]),
    ("over TLS", &[Tls]),
    ("all five", &[Rule, Quota, Guard, Masking, Tls]),
];

/// Writes a certificate and its key, and gives what trusts it.
fn certify(installation: &Installation) -> Result<TlsConnector> {
    let request = "req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=bench \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let mut openssl = Command::new("openssl");
    let made = openssl.args(request.split(' ')).current_dir(installation.path("")).output()?;
    ensure!(made.status.success(), "openssl: {}", made.stderr.escape_ascii());
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_file(installation.path("cert.pem"))?)?;
    let provider = rustls::crypto::aws_lc_rs::default_provider().into();
    let config =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(Arc::new(config.with_root_certificates(roots).with_no_client_auth()).into())
}

impl Bench<'_> {
    fn serve_with(&self, measures: &[Measure]) -> Result<Subject> {
        let mut config = in_front_of(&self.upstream);
        for measure in measures {
            let up = &mut config["connections"]["up"];
            match measure {
                Rule => {
                    config["rules"]["stop"] = json!({ "tool": "up_echo", "deny": "text == 'stop'" })
                }
                Quota => {
                    config["quotas"]["daily"] =
                        json!({ "tool": "up_echo", "limit": 1_000_000_000, "every": "1d" })
                }
                // Each call exposes its caller, and the next is judged in that light.
                Guard => {
                    (up["untrusted"], up["write"]) = (true.into(), json!(["echo"]));
                    up["tools"]["echo"]["to"] = json!([]);
                }
                Masking => up["mask"] = json!(["secrets", "card", "iban", "email", "phone"]),
                Tls => config["tls"] = json!({ "certificate": "cert.pem", "key": "key.pem" }),
            }
        }
        let installation = self.install(&config)?;
        let tls = measures.contains(&Tls).then(|| certify(&installation)).transpose()?;
        let mut node = installation.serve()?;
        (node.token, node.tls) = (installation.run("token create writer --write")?, tls);
        Ok(node)
    }

    pub async fn governed(&self) -> Result<()> {
        let mut subjects = vec![("nginx", Subject::nginx(&self.upstream)?)];
        for (name, measures) in ROWS {
            subjects.push((name, self.serve_with(measures)?));
        }
        let alone = Vec::from_iter(subjects.iter().map(|(name, subject)| (*name, [subject])));
        let entries = Vec::from_iter(alone.iter().map(|(name, one)| (*name, SMALL, &one[..])));
        self.table(SMALL_TITLE, &entries).await.map(drop)
    }
}
