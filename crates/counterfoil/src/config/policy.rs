//! `rules`, `quotas` and `webhook`.

use client::yaml::Placed;
use documents::{Document, Id, Quota, Rule};
use indexmap::IndexMap;
use model::Kind;
use runtime::Webhook;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Loader, Template};

type Section<T> = Option<IndexMap<Placed<Id>, T>>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenWebhook {
    url: Template,
    secret: Option<Template>,
}

impl Loader<'_> {
    pub(super) fn policy(
        &self,
        rules: &Section<Rule>,
        quotas: &Section<Quota>,
    ) -> anyhow::Result<Vec<Document>> {
        let rules = rules.iter().flatten().map(|(id, rule)| (Kind::Rule, id, json!(rule)));
        let quotas = quotas.iter().flatten().map(|(id, quota)| (Kind::Quota, id, json!(quota)));
        let document = |(kind, id, spec): (Kind, &Placed<Id>, _)| {
            Document::parse(kind, &id.value, spec).map_err(|fault| self.yaml.fault(id, fault))
        };
        rules.chain(quotas).map(document).collect()
    }

    pub(super) fn webhook(&mut self, written: &WrittenWebhook) -> anyhow::Result<Webhook> {
        let secret = written.secret.as_ref().map(|secret| self.fill(secret)).transpose()?;
        Ok(Webhook { url: self.url(&written.url)?, secret })
    }
}
