//! `connect PROVIDER`.

use std::path::Path;
use std::time::Duration;

use anyhow::Context as _;
use api::connections::{
    BeginConnecting, Connected, ConnectionDetails, CredentialStatus, LinkAnswers, ListConnections,
    ListConnectors, SessionRequest,
};
use clap::Args;
use documents::normal_name;
use http::Method;
use jiff::Timestamp;
use url::Url;

use super::credential::secret_from_stdin;
use crate::Inputs;
use crate::output::offer_link;
use crate::remote::Remote;

const POLL: Duration = Duration::from_secs(2);

#[derive(Args)]
pub struct Add {
    /// A connector, `mcp`, `openapi`, or the key of a connection to sign in to again
    provider: String,
    /// Tells this account from others at the provider
    #[arg(long)]
    name: Option<String>,
    /// Where the provider is, if the connector does not say; for `mcp`, the server's URL
    #[arg(long, visible_alias = "url", value_name = "URL")]
    base_url: Option<Url>,
    /// For `openapi`: the document, as a file or a URL
    #[arg(long, value_name = "DOCUMENT")]
    openapi: Option<String>,
    /// For Jira and Confluence: which of the account's sites
    #[arg(long)]
    site: Option<String>,
    /// Read the key, token or password from standard input, in place of a browser
    #[arg(long)]
    stdin: bool,
    /// With --stdin, for a provider that takes a user name too
    #[arg(long, requires = "stdin")]
    username: Option<String>,
    /// Have each member link an account of their own
    #[arg(long)]
    personal: bool,
    /// With --stdin: store the credential without trying it
    #[arg(long, requires = "stdin")]
    untried: bool,
    /// Have the connection of this name lead to --base-url from now on
    #[arg(long = "move", requires = "base_url")]
    moves: bool,
    /// Only print the link
    #[arg(long)]
    no_wait: bool,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
    #[arg(long, default_value_t = 600_000)]
    timeout_ms: u64,
}

impl Add {
    /// Each valid connection that is meant, by its key, with when it was given its credential.
    async fn validated(&self, remote: &Remote) -> anyhow::Result<Vec<(String, Option<Timestamp>)>> {
        let name = normal_name(self.name.as_deref());
        let all = remote.ask(ListConnections {}).await?.answer.connections;
        let connectors = remote.ask(ListConnectors {}).await?.answer.connectors;
        let is_meant = |known: &String| known.eq_ignore_ascii_case(&self.provider);
        let connector = connectors.iter().find(|one| one.aliases.iter().any(is_meant));
        let is_ours = |ConnectionDetails { summary: one, key, .. }: &ConnectionDetails| {
            let is_of_provider =
                is_meant(&one.provider) || connector.is_some_and(|it| it.id == one.provider);
            one.status == CredentialStatus::Valid
                && (is_meant(key) || is_of_provider && one.name == name)
        };
        Ok(all.into_iter().filter(is_ours).map(|one| (one.key, one.last_validated_at)).collect())
    }

    pub async fn run(self, remote: &Remote) -> anyhow::Result<()> {
        let openapi = self.openapi.clone().map(|source| match source.contains("://") {
            true => Ok(source),
            false => anyhow::Ok(serde_json::to_string(
                &Inputs::default().read_openapi(source.as_ref(), Path::new("."))?,
            )?),
        });
        let request = SessionRequest {
            provider: self.provider.clone(),
            name: self.name.clone(),
            personal: self.personal,
            end_user_email: None,
            moves: self.moves,
            site: self.site.clone(),
            base_url: self.base_url.clone(),
            openapi: openapi.transpose()?,
        };
        let before = self.validated(remote).await?;
        let session = remote.ask(BeginConnecting { request }).await?;
        let link = session.connect_link.as_str();
        let key = if self.stdin {
            let Connected { key, finding } = self.fill_in(remote, link).await?;
            if finding.is_bad() {
                note!("warning: `{key}` is saved, but {finding}");
                return Ok(());
            }
            key
        } else {
            note!("Open this link to connect {}:", self.provider);
            say!("{link}")?;
            if self.no_wait {
                return Ok(());
            }
            if !self.no_open {
                offer_link(link);
            }
            let arrival = async {
                loop {
                    tokio::time::sleep(POLL).await;
                    let now = self.validated(remote).await?;
                    if let Some((key, _)) = now.into_iter().find(|one| !before.contains(one)) {
                        return anyhow::Ok(key);
                    }
                }
            };
            let arrived =
                tokio::time::timeout(Duration::from_millis(self.timeout_ms), arrival).await;
            arrived.ok().context("nothing was connected in time (--timeout-ms)")??
        };

        note!(
            "Connected `{key}`. `counterfoil connect allow {key}` shows which tools are enabled."
        );
        Ok(())
    }

    async fn fill_in(&self, remote: &Remote, link: &str) -> anyhow::Result<Connected> {
        let (_, secret) = link
            .split_once("/connect/link/")
            .context("Nango holds this provider's credentials, so leave out --stdin")?;
        let (typed, empty) =
            (secret_from_stdin()?, LinkAnswers { untried: self.untried, ..LinkAnswers::default() });
        let answers = match self.username.clone() {
            Some(username) => LinkAnswers { username, password: typed, ..empty },
            None => LinkAnswers { token: typed, ..empty },
        };
        let form = serde_urlencoded::to_string(answers)?;
        let path = format!("/connect/link/{secret}");
        remote.visit(Method::POST, &path, form).await
    }
}
