//! `siem`.

use client::yaml::Placed;
use http::{HeaderMap, HeaderName, HeaderValue};
use indexmap::IndexMap;
use runtime::{Siem, SiemFormat};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Loader, Template};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WrittenSiem {
    /// A collector's logs, such as `http://collector:4318/v1/logs`.
    otlp: Option<Template>,
    /// Anything that takes JSON Lines by POST.
    url: Option<Template>,
    #[serde(default)]
    headers: IndexMap<Placed<String>, Template>,
    /// Whether arguments, results and causes go too.
    #[serde(default)]
    arguments: bool,
}

impl Loader<'_> {
    pub(super) fn siem(&mut self, written: &WrittenSiem) -> anyhow::Result<Siem> {
        let (url, format) = match (&written.otlp, &written.url) {
            (Some(url), None) => (self.url(url)?, SiemFormat::Otlp),
            (None, Some(url)) => (self.url(url)?, SiemFormat::Lines),
            _ => return Err(self.yaml.fault_about("siem", "`siem` takes either `otlp` or `url`")),
        };
        let mut headers = HeaderMap::new();
        for (name, template) in &written.headers {
            let header = HeaderName::try_from(&name.value)
                .ok()
                .zip(HeaderValue::try_from(self.fill(template)?).ok());
            let (name, value) =
                header.ok_or_else(|| self.yaml.fault(name, "this cannot be sent as a header"))?;
            headers.insert(name, value);
        }
        Ok(Siem { url, format, headers, with_arguments: written.arguments })
    }
}
