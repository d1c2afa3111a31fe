//! The real thing: a gateway on SQLite, with a provider on loopback that counts payments.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use admin::{Administration, Requester, When};
use api::history::{ExportRange, ExportReceipts, GetReceiptsKey, SearchReceipts};
use api::jobs::{ListJobs, NewJob, ScheduleJob};
use api::people::{Invite, NewInvitation, Removal, RemovePerson};
use api::resources::{DeleteDocument, Precondition, PutDocument, Spec};
use api::tokens::{AdoptToken, CreateToken, NewToken, RevokeToken};
use api::workspaces::{Membership, SetMember};
use authority::Entry;
use connectors::Manifest;
use documents::{Allow, Backend, ConnectionSpec, Destination, Document};
use futures_util::TryStreamExt as _;
use identity::{People, SignIn};
use model::{
    Error, Kind, McpEndpoint, Permission, PrincipalId, Rank, ReceiptFilter, Via, WorkspaceId,
};
use receipts::Verifier;
use runtime::{Call, Claim, Gateway, GatewaySettings};
use serde_json::{Value, json};

use crate::reference::{Right, Rights};
use crate::steps::{PREFIXES, Step};

/// A role with nothing in it, as an invitation that names none gives the usual one.
const NO_ROLE: &str = "nobody";

struct Caller {
    name: String,
    id: PrincipalId,
    claim: Claim,
}

pub struct World {
    administration: Arc<Administration>,
    folder: tempfile::TempDir,
    provider: url::Url,
    payments: Arc<AtomicUsize>,
    prefix: &'static str,
    callers: Vec<Caller>,
}

fn entries(rights: &Rights) -> Vec<Entry> {
    rights.iter().map(|right| Entry::of(right.entry())).collect()
}

async fn start_provider(payments: Arc<AtomicUsize>) -> url::Url {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let pay = async move || axum::Json(payments.fetch_add(1, Ordering::SeqCst));
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(pay)).into_future());
    url.parse().unwrap()
}

impl World {
    pub async fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let settings = GatewaySettings {
            location: store::Location::Sqlite(folder.path().join("store.db")),
            key: vault::Key::generate(),
            url: "http://127.0.0.1/".parse().unwrap(),
            checkpoints: folder.path().join("checkpoints"),
            homes: folder.path().join("homes"),
            limits: Default::default(),
            allowed_networks: Vec::new(),
            nango: None,
            approvals: Default::default(),
            webhook: None,
            siem: None,
            retention: Default::default(),
            tracer: None,
        };
        let gateway = Gateway::open(settings).await.unwrap();
        let sign_in = SignIn { local: true, oidc: None, client_documents: false };
        let people = People::new(gateway.clone(), sign_in);
        let read_file = Box::new(|_: &str| Err("there is no file".into()));
        let administration =
            Arc::new(Administration { gateway: gateway.clone(), people, read_file });
        let payments = Arc::<AtomicUsize>::default();
        let provider = start_provider(payments.clone()).await;
        let mut world = Self {
            administration,
            folder,
            provider,
            payments,
            prefix: PREFIXES[0],
            callers: Vec::new(),
        };
        world.apply_file(world.prefix).await.unwrap();
        gateway.start().await;
        let token = world.administration.operator_token(None).await.unwrap();
        world.admit("operator".into(), gateway.claim("/mcp", &token).await.unwrap()).await;
        let acl = ["mcp/tools:call", "mcp/tools:write"];
        let documents = [
            (Kind::Role, NO_ROLE, json!({ "acl": [] })),
            (Kind::Component, "pay.hrc", json!({ "code": "from { amount = 1 } call 'bank/pay'" })),
            (Kind::JobDefinition, "pay", json!({ "componentId": "pay.hrc", "acl": acl })),
            (Kind::Component, "idle.hrc", json!({ "code": "from 1" })),
            (Kind::JobDefinition, "idle", json!({ "componentId": "idle.hrc" })),
        ];
        for (kind, id, spec) in documents {
            put(&world.operator().await, kind, id, spec).await.unwrap();
        }
        world
    }

    async fn apply_file(&mut self, prefix: &'static str) -> Result<(), Error> {
        let amount = json!({ "amount": { "type": "number" } });
        let manifest = json!({
            "id": "bank", "label": "Bank", "surface": "typed-proxy", "auth": { "mode": "none" },
            "baseUrl": self.provider,
            "tools": [{
                "name": "pay", "description": "Pay.", "access": "write", "method": "POST",
                "path": "/pay",
                "inputSchema": { "type": "object", "properties": amount, "required": ["amount"] },
            }],
        });
        let manifest: Manifest = serde_json::from_value(manifest).unwrap();
        let connection = ConnectionSpec {
            allow: Allow::All,
            prefix: Some(prefix.into()),
            ..ConnectionSpec::of(&manifest, false)
        };
        let backend = Backend::of(&manifest, None, None).unwrap();
        let destination = Destination::from(backend);
        let document = Document::connection("bank", &connection, &destination, None);
        self.administration.apply_file(vec![document], When::Now).await?;
        self.prefix = prefix;
        Ok(())
    }

    async fn admit(&mut self, name: String, claim: Claim) {
        let id = claim.confirm().await.unwrap().identity.id.clone();
        self.callers.push(Caller { name, id, claim });
    }

    async fn requester(&self, who: usize) -> Result<Requester, Error> {
        let (administration, session) =
            (self.administration.clone(), self.callers[who].claim.confirm().await?);
        Ok(Requester {
            origin: administration.gateway.node.url.clone(),
            administration,
            session,
            unchanged_since: None,
        })
    }

    async fn operator(&self) -> Requester {
        self.requester(0).await.unwrap()
    }

    pub fn payments(&self) -> usize {
        self.payments.load(Ordering::SeqCst)
    }

    pub async fn holds(&self, who: usize) -> Rights {
        let Ok(session) = self.callers[who].claim.confirm().await else { return Rights::new() };
        let holds = |right: &Right| {
            session.may(match right {
                Right::Call => Permission::CallTools,
                Right::Write => Permission::WriteTools,
                Right::Mint => Permission::CreateTokens,
                Right::Manage => Permission::Manage,
                Right::Schedule => Permission::ScheduleJobs,
                Right::EditRoles => Permission::ReadRoles,
                Right::Rest => Permission::Everything,
            })
        };
        Right::ALL.into_iter().filter(holds).collect()
    }

    pub async fn take(&mut self, author: usize, step: &Step) -> Result<(), Error> {
        let claim = self.callers[author].claim.clone();
        let tool = format!("{}pay", self.prefix);
        if let Step::Pay { amount } = step {
            let call = Call::new(
                Via::Mcp(McpEndpoint::Plain),
                tool,
                json!({ "amount": amount }).to_string(),
            );
            return Ok(claim.call(call).await.map(drop)?);
        }
        let requester = self.requester(author).await?;
        let names = |role: &Option<&str>| Vec::from_iter(role.map(String::from));
        match step {
            Step::MakeToken { grants, role } => {
                let name = format!("service-{}", self.callers.len());
                let new = NewToken {
                    name: name.clone(),
                    allow: entries(grants),
                    roles: names(role),
                    ..NewToken::default()
                };
                let token = requester.execute(CreateToken { new }).await?.token;
                self.admit(name, self.administration.gateway.claim("/mcp", &token).await.unwrap())
                    .await;
            }
            Step::Invite { rank } => self.invite(&requester, *rank).await?,
            Step::SetMember { whom, rank, role } => {
                let membership = Membership { role: *rank, roles: Some(names(role)), vouch: false };
                let (id, user) = (WorkspaceId::home(), self.callers[*whom].id.clone());
                requester.execute(SetMember { id, user, membership }).await?;
            }
            Step::Revoke { whom } => match &self.callers[*whom].name {
                email if email.contains('@') => drop(
                    requester
                        .execute(RemovePerson { email: email.clone(), removal: Removal::default() })
                        .await?,
                ),
                name => drop(requester.execute(RevokeToken { name: name.clone() }).await?),
            },
            Step::Adopt { whom } => drop(
                requester.execute(AdoptToken { name: self.callers[*whom].name.clone() }).await?,
            ),
            Step::PutRole { role, rights } => {
                put(&requester, Kind::Role, role, json!({ "acl": entries(rights) })).await?
            }
            Step::DeleteRole { role } => delete(&requester, Kind::Role, role).await?,
            Step::Cap => {
                put(&requester, Kind::Rule, "cap", json!({ "tool": tool, "deny": "amount > 50" }))
                    .await?
            }
            Step::Uncap => delete(&requester, Kind::Rule, "cap").await?,
            Step::Rename { prefix } => self.apply_file(prefix).await?,
            Step::Schedule => {
                schedule(&requester, "pay", "2999-01-01T00:00:00Z".parse().ok()).await?
            }
            Step::RunJobs => self.run_jobs(&requester).await,
            Step::Pay { .. } => unreachable!("it needs no session"),
        }
        Ok(())
    }

    async fn invite(&mut self, requester: &Requester, rank: Rank) -> Result<(), Error> {
        let email = format!("person-{}@example.com", self.callers.len());
        let new = NewInvitation { email: email.clone(), rank, roles: vec![NO_ROLE.into()] };
        let link = requester.execute(Invite { new }).await?.link;
        let invitation = link.path_segments().unwrap().next_back().unwrap();
        let people = &self.administration.people;
        let password = "correct horse battery".into();
        let browser = people.accept(invitation, &email, password).await.unwrap();
        let person = people.person(&browser).await.unwrap().unwrap();
        let session = people.enter(&person, &browser, &WorkspaceId::home()).await.unwrap();
        self.admit(email, session.claim()).await;
        Ok(())
    }

    async fn run_jobs(&self, operator: &Requester) {
        let store = rusqlite::Connection::open(self.folder.path().join("store.db")).unwrap();
        store.execute(r#"UPDATE jobs SET due_at = 0 WHERE state = '"pending"'"#, []).unwrap();
        // Scheduling wakes the runner.
        schedule(operator, "idle", None).await.unwrap();
        while operator
            .execute(ListJobs { filter: Default::default() })
            .await
            .unwrap()
            .iter()
            .any(|job| job.finished_at.is_none())
        {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    /// Verifies the chain, and counts the attempts on `/mcp` in it.
    pub async fn finish(self) -> u64 {
        let operator = self.operator().await;
        let export = operator.execute(ExportReceipts { range: ExportRange::default() }).await;
        let export: String = export.unwrap().pages.try_collect().await.unwrap();
        let mut verifier =
            Verifier::new(operator.execute(GetReceiptsKey {}).await.ok(), Vec::new());
        verifier.lines(&export).unwrap();
        verifier.finish().unwrap();
        let all =
            ReceiptFilter { limit: Some(ReceiptFilter::LIMIT_MAX), ..ReceiptFilter::default() };
        let receipts = operator.execute(SearchReceipts { filter: all }).await.unwrap();
        self.administration.gateway.stop().await;
        let attempts = receipts.iter().filter(|receipt| receipt.via.as_deref() == Some("/mcp"));
        attempts.map(|receipt| receipt.count.unwrap_or(1)).sum()
    }
}

async fn put(requester: &Requester, kind: Kind, id: &str, spec: Value) -> Result<(), Error> {
    let (uri, expected) = (format!("{}/{id}", kind.path()), Some(Precondition::Anything));
    requester.execute(PutDocument { uri, expected, spec: Spec(spec) }).await.map(drop)
}

async fn delete(requester: &Requester, kind: Kind, id: &str) -> Result<(), Error> {
    requester
        .execute(DeleteDocument { uri: format!("{}/{id}", kind.path()), expected: None })
        .await
        .map(drop)
}

async fn schedule(
    requester: &Requester,
    job: &str,
    run_at: Option<jiff::Timestamp>,
) -> Result<(), Error> {
    let new = NewJob { job_definition_id: job.into(), parameters: None, run_at };
    requester.execute(ScheduleJob { new }).await.map(drop)
}
