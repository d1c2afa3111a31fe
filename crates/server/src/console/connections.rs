//! The connections, and how each is doing.

use api::connections::{ConnectionDetails, CredentialStatus, ListConnections};
use api::status::{ConnectionStatus, GetStatus};
use askama::Template;
use model::Error;
use model::signals::{Finding, Health};

use super::cell::{Cell, badge, count, plain, quiet};
use super::{Screen, Shown, Table, Visit};

pub struct ShownConnection {
    pub stored: ConnectionDetails,
    pub status: ConnectionStatus,
}

#[derive(Template)]
#[template(path = "console/connections.html")]
struct ConnectionsPage<'a> {
    v: &'a Visit,
    table: Table<'a>,
}

impl ShownConnection {
    async fn all(v: &Visit) -> Result<Vec<Self>, Error> {
        let stored = v.ask(ListConnections {}).await?.answer.connections;
        let mut statuses = v.ask(GetStatus {}).await?.connections;
        let both = stored.into_iter().filter_map(|stored| {
            let status = statuses.extract_if(.., |status| status.key == stored.key).next()?;
            Some(Self { stored, status })
        });
        Ok(both.collect())
    }

    pub async fn named(v: &Visit) -> Result<Self, Error> {
        let found = Self::all(v).await?.into_iter().find(|one| one.stored.key == v.path.id);
        found.ok_or_else(|| Error::NotFound("there is no such connection".into()))
    }

    pub fn has_credential(&self) -> bool {
        self.stored.summary.status == CredentialStatus::Valid
    }

    pub fn health(&self) -> Cell {
        match (self.status.health, &self.status.last) {
            _ if !self.has_credential() => badge("failed", "Needs a credential"),
            (Health::Starting, _) => badge("unknown", "Starting"),
            (Health::Down, _) => badge("failed", "Down"),
            (_, Some((Finding::Refused(_), _))) => badge("failed", "Refused"),
            (_, Some((Finding::Fails(_), _))) => badge("failed", "Failing"),
            (_, None) if self.status.is_api && self.stored.personal => {
                badge("unknown", "Depends on each account")
            }
            (_, None) if self.status.is_api => badge("unknown", "Not tried yet"),
            _ => badge("ok", "Healthy"),
        }
    }

    fn row(&self) -> [Cell; 7] {
        let Self { stored, status } = self;
        [
            plain(&stored.key).to(format!("connections/{}", stored.key)),
            self.health(),
            plain(&stored.summary.provider),
            plain(if stored.personal { "Each member's own" } else { "Shared" }),
            count(status.published as u64),
            count(status.unreviewed as u64).to((status.unreviewed > 0).then(|| "review".into())),
            quiet(if stored.from_file { "counterfoil.yaml" } else { "the console" }),
        ]
    }
}

pub async fn list(v: Visit) -> Shown {
    let all = ShownConnection::all(&v).await?;
    let titles =
        ["Connection", "Health", "Provider", "Account", "Tools", "To review", "Managed in"];
    let table = v.list("", &titles, all.iter().map(ShownConnection::row)).or_say(
        "Nothing is \
        connected yet. A connection turns an MCP server, a REST API or an account into tools, \
        and an admin adds one.",
    );
    Ok(Screen::new("Connections", ConnectionsPage { v: &v, table }))
}
