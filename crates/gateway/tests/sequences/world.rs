//! The real thing: a gateway on SQLite, with a provider on loopback that counts payments.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use authority::Entry;
use connectors::Manifest;
use futures_util::TryStreamExt as _;
use gateway::admin::{Filter, NewToken, Precondition, Rank, Stretch, When};
use gateway::connect::{Clearance as _, Contributor, Membership};
use gateway::jobs::NewJob;
use gateway::people::{NewInvitation, SignIn};
use gateway::resources::{Allow, Backend, Connection, Destination, Document, Kind};
use gateway::{
    Call, Claim, DEFAULT_WORKSPACE, Error, Gateway, Permission, Route, Session, Settings,
};
use receipts::Verifier;
use serde_json::{Value, json};

use crate::model::{Right, Rights};
use crate::steps::{PREFIXES, Step};

/// A role with nothing in it, as an invitation that names none gives the usual one.
const NO_ROLE: &str = "nobody";

struct Caller {
    name: String,
    id: String,
    claim: Claim,
}

pub struct World {
    gateway: Arc<Gateway>,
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
        let settings = Settings {
            location: store::Location::Sqlite(folder.path().join("store.db")),
            key: vault::Key::generate(),
            url: "http://127.0.0.1/".parse().unwrap(),
            checkpoints: folder.path().join("checkpoints"),
            limits: Default::default(),
            allowed_networks: Vec::new(),
            nango: None,
            sign_in: SignIn { local: true, oidc: None, client_documents: false },
            approvals: Default::default(),
            webhook: None,
            retention: Default::default(),
            tracer: None,
        };
        let gateway = Gateway::open(settings).await.unwrap();
        let payments = Arc::<AtomicUsize>::default();
        let provider = start_provider(payments.clone()).await;
        let mut world =
            Self { gateway, folder, provider, payments, prefix: PREFIXES[0], callers: Vec::new() };
        world.apply_file(world.prefix).await.unwrap();
        world.gateway.start().await;
        let token = world.gateway.operator_token(None).await.unwrap();
        world.admit("operator".into(), world.gateway.claim("/mcp", &token).await.unwrap()).await;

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
        let connection = Connection {
            allow: Allow::All,
            prefix: Some(prefix.into()),
            ..Connection::of(&manifest, false)
        };
        let backend = Backend::of(&manifest, None, None).unwrap();
        let destination = Destination { backend, oauth: None };
        let document = Document::connection("bank", &connection, &destination, None);
        self.gateway.apply_file(vec![document], When::Now).await?;
        self.prefix = prefix;
        Ok(())
    }

    async fn admit(&mut self, name: String, claim: Claim) {
        let id = claim.confirm().await.unwrap().principal_id().into();
        self.callers.push(Caller { name, id, claim });
    }

    async fn operator(&self) -> Session {
        self.callers[0].claim.confirm().await.unwrap()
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
            let call = Call::new(Route::Mcp, tool, json!({ "amount": amount }).to_string());
            return Ok(claim.call(call).await.map(drop)?);
        }
        let session = claim.confirm().await?;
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
                let token = session.create_token(new).await?.token;
                self.admit(name, self.gateway.claim("/mcp", &token).await.unwrap()).await;
            }
            Step::Invite { rank } => self.invite(&session, *rank).await?,
            Step::SetMember { whom, rank, role } => {
                let membership = Membership { role: *rank, roles: Some(names(role)) };
                let contributor = Contributor::of(self.gateway.clone(), session)?;
                contributor
                    .set_member(DEFAULT_WORKSPACE, &self.callers[*whom].id, membership)
                    .await?;
            }
            Step::Revoke { whom } => match &self.callers[*whom].name {
                email if email.contains('@') => drop(session.remove_person(email, &[]).await?),
                name => drop(session.revoke_token(name).await?),
            },
            Step::Adopt { whom } => drop(session.adopt_token(&self.callers[*whom].name).await?),
            Step::PutRole { role, rights } => {
                put(&session, Kind::Role, role, json!({ "acl": entries(rights) })).await?
            }
            Step::DeleteRole { role } => delete(&session, Kind::Role, role).await?,
            Step::Cap => {
                put(&session, Kind::Rule, "cap", json!({ "tool": tool, "deny": "amount > 50" }))
                    .await?
            }
            Step::Uncap => delete(&session, Kind::Rule, "cap").await?,
            Step::Rename { prefix } => self.apply_file(prefix).await?,
            Step::Schedule => {
                schedule(&session, "pay", "2999-01-01T00:00:00Z".parse().ok()).await?
            }
            Step::RunJobs => self.run_jobs(&session).await,
            Step::Pay { .. } => unreachable!("it needs no session"),
        }
        Ok(())
    }

    async fn invite(&mut self, session: &Session, rank: Rank) -> Result<(), Error> {
        let email = format!("person-{}@example.com", self.callers.len());
        let new = NewInvitation { email: email.clone(), rank, roles: vec![NO_ROLE.into()] };
        let (invitation, _) = session.invite(new, &self.gateway.sign_in).await?;
        let password = "correct horse battery".into();
        let browser = self.gateway.accept(&invitation, &email, password).await.unwrap();
        let person = self.gateway.person(&browser).await.unwrap().unwrap();
        let session = self.gateway.enter(&person, &browser, DEFAULT_WORKSPACE).await.unwrap();
        self.admit(email, session.claim()).await;
        Ok(())
    }

    async fn run_jobs(&self, operator: &Session) {
        let store = rusqlite::Connection::open(self.folder.path().join("store.db")).unwrap();
        store.execute(r#"UPDATE jobs SET due_at = 0 WHERE state = '"pending"'"#, []).unwrap();
        // Scheduling wakes the runner.
        schedule(operator, "idle", None).await.unwrap();
        while operator.jobs().await.unwrap().iter().any(|job| job.finished_at.is_none()) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    /// Verifies the chain, and counts the attempts on `/mcp` in it.
    pub async fn finish(self) -> u64 {
        let operator = self.operator().await;
        let export = operator.export_receipts(&self.gateway, None, Stretch::default()).await;
        let export: String = export.unwrap().1.try_collect().await.unwrap();
        let mut verifier = Verifier::new(operator.receipts_key().ok(), Vec::new());
        export.lines().try_for_each(|line| verifier.line(line)).unwrap();
        verifier.finish().unwrap();

        let all = Filter { limit: Some(Filter::LIMIT_MAX), ..Filter::default() };
        let receipts = operator.receipts(&all).await.unwrap();
        self.gateway.stop().await;
        let attempts = receipts.iter().filter(|receipt| receipt.via.as_deref() == Some("/mcp"));
        attempts.map(|receipt| receipt.count.unwrap_or(1)).sum()
    }
}

async fn put(session: &Session, kind: Kind, id: &str, spec: Value) -> Result<(), Error> {
    session.put_documents(vec![(kind, id.into(), spec)], Precondition::Anything).await.map(drop)
}

async fn delete(session: &Session, kind: Kind, id: &str) -> Result<(), Error> {
    session.delete_document(kind, id.into(), Precondition::Anything).await.map(drop)
}

async fn schedule(
    session: &Session,
    job: &str,
    run_at: Option<jiff::Timestamp>,
) -> Result<(), Error> {
    let new = NewJob { job_definition_id: job.into(), parameters: None, run_at };
    session.schedule(new).await.map(drop)
}
