//! `tls`: the gateway's own, and a connection's.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context as _;
use client::yaml::Placed;
use outbound::{Certificates, certificates_in};
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Loader, Template};

/// Two PEM files.
#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tls<Path = PathBuf> {
    pub certificate: Path,
    pub key: Path,
}

impl Tls {
    pub fn load(&self) -> anyhow::Result<Arc<ServerConfig>> {
        let unreadable = |path: &PathBuf| format!("cannot read {} as PEM", path.display());
        let chain = CertificateDer::pem_file_iter(&self.certificate).and_then(Iterator::collect);
        let chain = chain.with_context(|| unreadable(&self.certificate))?;
        let key = PrivateKeyDer::from_pem_file(&self.key).with_context(|| unreadable(&self.key))?;
        let config = ServerConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()?;
        let config = config.with_no_client_auth().with_single_cert(chain, key);
        Ok(Arc::new(config.context("`tls` needs a certificate and the key that goes with it")?))
    }
}

/// PEM files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConnectionTls {
    /// Authorities that are trusted besides the system's.
    ca: Option<Template>,
    /// The very certificate that the server must show.
    pin: Option<Template>,
    /// The gateway's own, as a client.
    certificate: Option<Template>,
    /// Its key, unless that is in the same file.
    key: Option<Template>,
}

impl Loader<'_> {
    fn pem(&mut self, file: &Template) -> anyhow::Result<String> {
        let path = self.path(file)?;
        self.inputs.read(&path).map_err(|error| self.yaml.fault(file, format!("{error:#}")))
    }

    fn certificate_file(&mut self, file: &Option<Template>) -> anyhow::Result<Option<String>> {
        let Some(file) = file else { return Ok(None) };
        let pem = self.pem(file)?;
        certificates_in(&pem).map_err(|why| self.yaml.fault(file, why))?;
        Ok(Some(pem))
    }

    pub(super) fn certificates(
        &mut self,
        written: &Placed<ConnectionTls>,
    ) -> anyhow::Result<Certificates> {
        let ConnectionTls { ca, pin, certificate, key } = &written.value;
        for file in [ca, pin, certificate, key].into_iter().flatten() {
            let path = self.path(file)?;
            if self.inputs.does_without(&path) {
                return Ok(Certificates::default());
            }
        }
        let mut identity = self.certificate_file(certificate)?;
        if let Some(key) = key {
            let fault = || self.yaml.fault(key, "a `key` goes with a `certificate`");
            identity = Some(format!("{}\n{}", identity.ok_or_else(fault)?, self.pem(key)?));
        }
        if let Some(holder_of_key) = key.as_ref().or(certificate.as_ref()) {
            let path = self.path(holder_of_key)?;
            self.inputs.secret_files.insert(path);
        }
        let (authorities, pinned) = (self.certificate_file(ca)?, self.certificate_file(pin)?);
        let certificates = Certificates { authorities, pinned, identity };
        certificates.check().map_err(|why| self.yaml.fault(written, why))?;
        Ok(certificates)
    }
}
