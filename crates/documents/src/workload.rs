//! Which JWTs of an issuer's stand for a service account.

use std::collections::BTreeMap;

use connectors::oauth::KeySet;
use model::{Error, Resource};
use receipts::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;
use vault::Vault;
use wildmatch::WildMatchPattern;

/// The attribute that holds a workload's `sub`.
const SUBJECT: &str = "subject";

/// An issuer that signs for all its customers alike, and the claims that name one of them. Each
/// comes with how many of the marks `:` and `/` end the customer's name. With none, all of it is.
struct PublicIssuer {
    url: &'static str,
    customer: &'static [(&'static str, usize)],
}

const PUBLIC_ISSUERS: [PublicIssuer; 6] = [
    PublicIssuer {
        url: "https://token.actions.githubusercontent.com",
        customer: &[
            ("repository_owner_id", 0),
            ("repository_owner", 0),
            ("repository_id", 0),
            ("repository", 1),
            ("enterprise_id", 0),
            ("enterprise", 0),
            ("workflow_ref", 1),
            ("sub", 2),
        ],
    },
    PublicIssuer {
        url: "https://gitlab.com",
        customer: &[
            ("namespace_id", 0),
            ("namespace_path", 1),
            ("project_id", 0),
            ("project_path", 1),
            ("sub", 2),
        ],
    },
    PublicIssuer {
        url: "https://accounts.google.com",
        customer: &[("sub", 0), ("email", 0), ("hd", 0)],
    },
    PublicIssuer {
        url: "https://app.terraform.io",
        customer: &[
            ("terraform_organization_id", 0),
            ("terraform_organization_name", 0),
            ("sub", 2),
        ],
    },
    PublicIssuer {
        url: "https://agent.buildkite.com",
        customer: &[("organization_id", 0), ("organization_slug", 0), ("sub", 2)],
    },
    PublicIssuer {
        url: "https://oidc.vercel.com",
        customer: &[("owner_id", 0), ("owner", 0), ("project_id", 0), ("sub", 2)],
    },
];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkloadSpec {
    pub issuer: Url,
    pub audience: String,
    /// Where its keys are, if the issuer does not say.
    pub keys_url: Option<Url>,
    /// Each must fit one of its patterns.
    pub claims: BTreeMap<String, Vec<String>>,
    pub roles: Vec<String>,
    pub write: bool,
    pub attributes: BTreeMap<String, Attribute>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields, expecting = "write a text, or `{ claim: NAME }`")]
#[schemars(!deny_unknown_fields)]
pub enum Attribute {
    Fixed(String),
    Claimed { claim: String },
}

/// As it is in force.
#[derive(derive_more::Deref)]
pub struct Workload {
    pub name: String,
    #[deref]
    pub spec: WorkloadSpec,
    /// Whoever was let in under other terms is somebody else.
    pub terms: Digest,
    /// If the file has them.
    pub keys: Option<KeySet>,
}

/// The texts that a claim holds. A name that begins with `/` is a JSON pointer.
fn values_of(claims: &Value, name: &str) -> Vec<String> {
    let claim = if name.starts_with('/') { claims.pointer(name) } else { claims.get(name) };
    let all = claim.into_iter().flat_map(|one| one.as_array().into_iter().flatten().chain([one]));
    let texts = all.flat_map(|value| match value {
        Value::String(words) if matches!(name, "scope" | "scp") => {
            words.split(' ').map(String::from).collect()
        }
        Value::String(text) => vec![text.clone()],
        Value::Number(_) | Value::Bool(_) => vec![value.to_string()],
        _ => Vec::new(),
    });
    texts.collect()
}

fn is_same_issuer(one: &str, other: &str) -> bool {
    one.trim_end_matches('/') == other.trim_end_matches('/')
}

impl WorkloadSpec {
    /// `is_open` is the operator's word that all of the issuer's tokens are the company's.
    pub fn check(&self, is_open: bool) -> Result<(), String> {
        if let Some((name, _)) =
            self.claims.iter().find(|(_, all)| all.is_empty() || all.contains(&String::new()))
        {
            return Err(format!("the claim `{name}` is given nothing to match"));
        }
        let reserved = ["", "id", "name", "attributes", SUBJECT];
        if let Some(name) = self.attributes.keys().find(|name| reserved.contains(&name.as_str())) {
            return Err(format!("an attribute cannot be called `{name}`"));
        }
        let all_of = |name: &str, holds: &dyn Fn(&String) -> bool| {
            self.claims.get(name).is_some_and(|patterns| patterns.iter().all(holds))
        };
        let public =
            PUBLIC_ISSUERS.iter().find(|one| is_same_issuer(one.url, self.issuer.as_str()));
        if let Some(PublicIssuer { customer, .. }) = public {
            let names_a_customer = customer.iter().any(|&(name, marks)| {
                all_of(name, &|pattern| match pattern.split_once('*') {
                    Some((fixed, _)) => marks > 0 && fixed.matches([':', '/']).count() >= marks,
                    None => true,
                })
            });
            let names = Vec::from_iter(customer.iter().map(|(name, _)| *name)).join(", ");
            return names_a_customer.then_some(()).ok_or(format!(
                "this would let in every customer of its issuer; under `claims`, spell out whose \
                 workloads they are in one of: {names}"
            ));
        }
        let narrows = |name: &&String| {
            !["iss", "aud"].contains(&name.as_str())
                && all_of(name, &|one| one.contains(|c| c != '*'))
        };
        (is_open || self.claims.keys().any(|name| narrows(&name))).then_some(()).ok_or(
            "this would let in whoever can get a token from its issuer; name `claims` that must \
             match, or say `anyone: true` if all of those are yours"
                .into(),
        )
    }

    pub fn is_issuer_of(&self, claims: &Value) -> bool {
        claims["iss"].as_str().is_some_and(|issuer| is_same_issuer(issuer, self.issuer.as_str()))
    }

    /// The attributes that a JWT of its issuer's gets, or else the claim that does not fit.
    pub fn judge<'a>(&'a self, claims: &Value) -> Result<BTreeMap<String, String>, &'a str> {
        if !values_of(claims, "aud").contains(&self.audience) {
            return Err("aud");
        }
        for (name, patterns) in &self.claims {
            let values = values_of(claims, name);
            let fits = |pattern: &String| {
                let pattern = WildMatchPattern::<'*', '\0'>::new(pattern);
                values.iter().any(|value| pattern.matches(value))
            };
            patterns.iter().any(fits).then_some(()).ok_or(&**name)?;
        }
        let only = |name: &'a str| {
            <[_; 1]>::try_from(values_of(claims, name)).map(|[one]| one).or(Err(name))
        };
        let mut attributes = BTreeMap::from([(SUBJECT.into(), only("sub")?)]);
        for (name, attribute) in &self.attributes {
            let value = match attribute {
                Attribute::Fixed(text) => text.clone(),
                Attribute::Claimed { claim } => only(claim)?,
            };
            attributes.insert(name.clone(), value);
        }
        Ok(attributes)
    }
}

impl Workload {
    pub fn of(resource: &Resource, vault: &Vault) -> Result<Self, Error> {
        let keys = resource.secret::<Option<Value>>(vault)?.as_ref().map(KeySet::of).transpose();
        Ok(Self {
            name: resource.id.clone(),
            spec: resource.spec()?,
            terms: Digest::of(format!("{} {}", resource.uid, resource.spec)),
            keys: keys.map_err(|_| Error::damaged(resource.uri()))?,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_public_issuer_needs_a_claim_that_spells_out_its_customer() {
        let spec = |issuer: &str, claims: &Value| WorkloadSpec {
            issuer: issuer.parse().unwrap(),
            audience: "gateway".into(),
            keys_url: None,
            claims: Deserialize::deserialize(claims).unwrap(),
            roles: Vec::new(),
            write: false,
            attributes: BTreeMap::new(),
        };
        for (claims, is_safe) in [
            (json!({ "sub": ["repo:acme/*"] }), true),
            (json!({ "repository": ["acme/*", "acme-labs/shop"] }), true),
            (json!({ "repository_owner_id": ["65"], "ref": ["*"] }), true),
            (json!({}), false),
            (json!({ "ref": ["refs/heads/main"] }), false),
            (json!({ "sub": ["repo:acme*"] }), false),
            (json!({ "sub": ["*:acme/shop:*"] }), false),
            (json!({ "repository": ["acme/shop", "*/shop"] }), false),
            (json!({ "repository_owner": ["acme*"] }), false),
            (json!({ "job_workflow_ref": ["acme/ci/deploy.yml@main"] }), false),
        ] {
            let github = spec("https://TOKEN.actions.githubusercontent.com/", &claims);
            assert_eq!(github.check(true).is_ok(), is_safe, "{claims}");
        }
        let own = spec("https://login.example.com", &json!({ "sub": ["**"], "aud": ["gateway"] }));
        assert!(own.check(false).is_err() && own.check(true).is_ok());
    }
}
