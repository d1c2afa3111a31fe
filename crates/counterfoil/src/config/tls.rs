//! `tls`.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context as _;
use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject as _;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use schemars::JsonSchema;
use serde::Deserialize;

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
