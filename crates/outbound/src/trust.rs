//! Which servers' certificates are believed.

use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore,
    SignatureScheme, WantsVerifier,
};
use url::Url;
use x509_parser::prelude::{ASN1Time, FromDer as _, X509Certificate};

use crate::Error;

fn tls() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()
        .expect("aws-lc supports the default protocol versions")
}

/// Reading the system's certificates takes milliseconds and megabytes, so plain HTTP does not.
pub(crate) fn tls_for(url: &Url) -> Result<Arc<ClientConfig>, Error> {
    static TRUSTING_THE_SYSTEM: LazyLock<Result<Arc<ClientConfig>, Error>> = LazyLock::new(|| {
        let trust = Arc::new(Trust::of_system()?);
        Ok(tls().dangerous().with_custom_certificate_verifier(trust).with_no_client_auth().into())
    });
    match url.scheme() {
        "https" => TRUSTING_THE_SYSTEM.clone(),
        "http" => {
            Ok(Arc::new(tls().with_root_certificates(RootCertStore::empty()).with_no_client_auth()))
        }
        _ => Err(Error::Unsent("the URL must start with http:// or https://".into())),
    }
}

/// The usual verifier, but a trusted certificate may itself be a server's. What `openssl req -x509`
/// makes is marked as an authority, which the usual one refuses there.
#[derive(Debug)]
struct Trust {
    usual: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl Trust {
    fn of_system() -> Result<Self, Error> {
        let found = rustls_native_certs::load_native_certs();
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(found.certs.iter().cloned());
        let provider = aws_lc_rs::default_provider().into();
        let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
        let usual = usual.map_err(|_| {
            let causes = String::from_iter(found.errors.iter().map(|error| format!(": {error}")));
            Error::Unsent(format!("no trusted certificate was found{causes}"))
        })?;
        Ok(Self { usual, trusted: found.certs })
    }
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
        if self.trusted.iter().any(|trusted| trusted == own) {
            return check_alone(own, name, now).map(|()| ServerCertVerified::assertion());
        }
        self.usual.verify_server_cert(own, intermediates, name, ocsp, now)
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
