//! Which servers' certificates are believed, and which one is shown to them.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore,
    SignatureScheme, WantsVerifier,
};
use rustls_native_certs::{CertificateResult, load_native_certs};
use serde::{Deserialize, Serialize};
use url::Url;
use x509_parser::prelude::{ASN1Time, FromDer as _, X509Certificate};

fn tls() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("aws-lc supports the default protocol versions")
}

/// What one connection has besides the system's authorities. Each is in PEM.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Certificates {
    pub authorities: Option<String>,
    /// The server must show one of these, whatever it says and whoever has signed it.
    pub pinned: Option<String>,
    /// Our own chain, and its key.
    pub identity: Option<String>,
}

pub fn certificates_in(pem: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    let is_sound = |der: &CertificateDer| X509Certificate::from_der(der).is_ok();
    let found = found.ok().filter(|all| !all.is_empty() && all.iter().all(is_sound));
    found.ok_or_else(|| "it holds no certificate in PEM, or a damaged one".into())
}

impl Certificates {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn check(&self) -> Result<(), String> {
        self.config().map(drop)
    }

    fn config(&self) -> Result<Arc<ClientConfig>, String> {
        let tls = tls().dangerous().with_custom_certificate_verifier(Arc::new(Trust::of(self)?));
        let mut config = match &self.identity {
            None => tls.with_no_client_auth(),
            Some(pem) => {
                let key = PrivateKeyDer::from_pem_slice(pem.as_bytes())
                    .map_err(|_| "there is no key in PEM, or it is under a password")?;
                tls.with_client_auth_cert(certificates_in(pem)?, key)
                    .map_err(|error| format!("the key does not go with the certificate: {error}"))?
            }
        };
        config.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];
        Ok(config.into())
    }

    /// Reading the system's certificates takes milliseconds and megabytes, so plain HTTP does not.
    pub(crate) fn tls_for(&self, url: &Url) -> Result<Arc<ClientConfig>, String> {
        static USUAL: LazyLock<Result<Arc<ClientConfig>, String>> =
            LazyLock::new(|| Certificates::default().config());
        match url.scheme() {
            "https" if self.is_empty() => USUAL.clone(),
            "https" => self.config(),
            "http" => Ok(tls()
                .with_root_certificates(RootCertStore::empty())
                .with_no_client_auth()
                .into()),
            _ => Err("the URL must start with http:// or https://".into()),
        }
    }
}

/// The usual verifier, but a trusted certificate may itself be a server's. What `openssl req -x509`
/// makes is marked as an authority, which the usual one refuses there.
#[derive(Debug)]
struct Trust {
    usual: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
    is_pinned: bool,
}

impl Trust {
    fn of(Certificates { authorities, pinned, .. }: &Certificates) -> Result<Self, String> {
        static SYSTEM: LazyLock<CertificateResult> = LazyLock::new(load_native_certs);
        let own = pinned.as_ref().or(authorities.as_ref()).map(|pem| certificates_in(pem));
        let mut trusted = own.transpose()?.unwrap_or_default();
        if pinned.is_none() {
            trusted.extend(SYSTEM.certs.iter().cloned());
        }
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let provider = aws_lc_rs::default_provider().into();
        let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
        let usual = usual.map_err(|_| {
            let causes = String::from_iter(SYSTEM.errors.iter().map(|error| format!(": {error}")));
            format!("no trusted certificate was found{causes}")
        })?;
        Ok(Self { usual, trusted, is_pinned: pinned.is_some() })
    }
}

fn is_self_signed(der: &CertificateDer) -> bool {
    X509Certificate::from_der(der).is_ok_and(|(_, one)| one.issuer() == one.subject())
}

/// Adds what to do, if `cause` is that nobody trusted has signed a server's certificate.
pub(crate) fn with_advice(cause: String) -> String {
    let is_unknown = cause == rustls::Error::from(CertificateError::UnknownIssuer).to_string();
    let advice = ". No trusted authority has signed it. Name that authority, or the certificate \
        itself, under the connection's `tls` or in SSL_CERT_FILE";
    if is_unknown { cause + advice } else { cause }
}

/// Its dates and its name hold all the same.
fn check_alone(
    der: &CertificateDer,
    name: &ServerName,
    now: UnixTime,
) -> Result<(), rustls::Error> {
    let (_, certificate) =
        X509Certificate::from_der(der).map_err(|_| CertificateError::BadEncoding)?;
    let now = ASN1Time::from_timestamp(now.as_secs() as i64);
    if !now.is_ok_and(|now| certificate.validity().is_valid_at(now)) {
        return Err(CertificateError::Expired.into());
    }
    if !matches!(certificate.subject_alternative_name(), Ok(None)) {
        return verify_server_name(&ParsedCertificate::try_from(der)?, name);
    }
    let mut common = certificate.subject().iter_common_name().flat_map(|one| one.as_str());
    match common.any(|common| common.eq_ignore_ascii_case(&name.to_str())) {
        true => Ok(()),
        false => Err(CertificateError::NotValidForName.into()),
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match (self.trusted.iter().any(|trusted| trusted == own), self.is_pinned) {
            (true, true) => Ok(ServerCertVerified::assertion()),
            (true, false) => check_alone(own, name, now).map(|()| ServerCertVerified::assertion()),
            (false, true) => {
                Err(rustls::Error::General("its certificate is not the pinned one".into()))
            }
            (false, false) => {
                let verified = self.usual.verify_server_cert(own, intermediates, name, ocsp, now);
                // It would complain of the mark of an authority, and not that it is unknown.
                let unknown = CertificateError::UnknownIssuer;
                verified.map_err(|error| if is_self_signed(own) { unknown.into() } else { error })
            }
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls12_signature(message, own, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.usual.verify_tls13_signature(message, own, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
