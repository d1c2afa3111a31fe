//! The section `sign_in`.

use std::collections::BTreeMap;

use connectors::oauth::Registration;
use gateway::people::{Oidc, SignIn};
use serde::Deserialize;

use super::{Loader, Template};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Written {
    local: Option<bool>,
    client_documents: Option<bool>,
    oidc: Option<WrittenOidc>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenOidc {
    issuer: Template,
    client_id: Template,
    client_secret: Option<Template>,
    scopes: Option<Vec<String>>,
    groups_claim: Option<String>,
    groups: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    attributes: BTreeMap<String, String>,
}

impl Loader<'_> {
    pub(super) fn sign_in(&mut self, written: &Written) -> anyhow::Result<SignIn> {
        Ok(SignIn {
            local: written.local.unwrap_or(true),
            client_documents: written.client_documents.unwrap_or(true),
            oidc: written.oidc.as_ref().map(|oidc| self.oidc(oidc)).transpose()?,
        })
    }

    fn oidc(&mut self, written: &WrittenOidc) -> anyhow::Result<Oidc> {
        let issuer = self.url(&written.issuer)?;
        connectors::check_base_url(&issuer).map_err(|why| self.yaml.fault(&written.issuer, why))?;
        let registration = Registration {
            client_id: Some(self.secret(&written.client_id)?),
            client_secret: written
                .client_secret
                .as_ref()
                .map(|one| self.secret(one))
                .transpose()?,
            scopes: written.scopes.clone(),
            ..Registration::default()
        };
        Ok(Oidc {
            issuer,
            registration,
            groups_claim: written.groups_claim.clone().unwrap_or("groups".into()),
            groups: written.groups.clone(),
            attributes: written.attributes.clone(),
        })
    }
}
