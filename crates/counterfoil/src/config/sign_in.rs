//! The section `sign_in`.

use std::collections::BTreeMap;

use client::yaml::Placed;
use connectors::oauth::{ClientAuth, Registration};
use identity::{Oidc, SignIn};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::workload::WrittenWorkload;
use super::{Loader, Template};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenSignIn {
    local: Option<bool>,
    client_documents: Option<bool>,
    oidc: Option<WrittenOidc>,
    #[serde(default)]
    pub workloads: IndexMap<Placed<String>, WrittenWorkload>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WrittenOidc {
    issuer: Template,
    client_id: Template,
    client_secret: Option<Template>,
    client_auth: Option<ClientAuth>,
    scopes: Option<Vec<String>>,
    /// A claim with an address that people cannot choose.
    email_claim: Option<String>,
    tenant: Option<Template>,
    #[serde(default)]
    domains: Vec<Template>,
    /// Lets the group `"*"` in with no tenant or domain.
    #[serde(default)]
    anyone: bool,
    groups_claim: Option<String>,
    /// The roles of each group.
    groups: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    attributes: BTreeMap<String, String>,
}

impl Loader<'_> {
    pub(super) fn sign_in(&mut self, written: &WrittenSignIn) -> anyhow::Result<SignIn> {
        Ok(SignIn {
            local: written.local.unwrap_or(true),
            client_documents: written.client_documents.unwrap_or(true),
            oidc: written.oidc.as_ref().map(|oidc| self.oidc(oidc)).transpose()?,
        })
    }

    fn oidc(&mut self, written: &WrittenOidc) -> anyhow::Result<Oidc> {
        let issuer = self.trusted_url(&written.issuer)?;
        let is_bounded = written.tenant.is_some() || !written.domains.is_empty();
        if written.groups.contains_key("*") && !is_bounded && !written.anyone {
            let fault = "the group \"*\" would let in whoever has an account at this provider; \
                name your `tenant` or your `domains`, or say `anyone: true` if all its accounts \
                are yours";
            return Err(self.yaml.fault(&written.issuer, fault));
        }
        if is_bounded && written.anyone {
            let fault = "`anyone` does not go with `tenant` or `domains`";
            return Err(self.yaml.fault(&written.issuer, fault));
        }
        let is_domain = |text: &str| {
            matches!(url::Host::parse(text), Ok(url::Host::Domain(_))) && !text.contains('*')
        };
        let domain =
            |domain| self.checked(domain, is_domain, "write a domain, as in `example.com`");
        let domains = written.domains.iter().map(domain).collect::<Result<_, _>>()?;
        let WrittenOidc { client_id, client_secret, scopes, .. } = written;
        let registration = self.registration(Some(client_id), client_secret.as_ref(), scopes)?;
        Ok(Oidc {
            issuer,
            registration: Registration { client_auth: written.client_auth, ..registration },
            domains,
            email_claim: written.email_claim.clone(),
            tenant: written.tenant.as_ref().map(|tenant| self.fill(tenant)).transpose()?,
            groups_claim: written.groups_claim.clone().unwrap_or("groups".into()),
            groups: written.groups.clone(),
            attributes: written.attributes.clone(),
        })
    }
}
