//! One connection: where it leads, how it fares, and its policy.

use std::collections::BTreeSet;

use ::receipts::Outcome;
use api::connections::{
    Actions, Allowlist, BeginConnecting, CheckConnection, ConnectionSummary, DeleteConnection,
    GetAllowlist, GetRepositories, NewDocument, ReplaceDocument, RepositoryMode, RepositoryPolicy,
    SaveAllowlist, SaveRepositories, Selection, SessionRequest, ToolAccess, ToolSwitch,
};
use api::credentials::{ListPersonalAccounts, PersonalAccount};
use api::history::SearchReceipts;
use api::status::SandboxStatus;
use askama::Template;
use jiff::{SignedDuration, Timestamp};
use model::{Error, ReceiptFilter};
use serde_json::json;

use super::cell::{Cell, Facts, access, badge, brief, code, plain, prose, tick, time};
use super::connections::ShownConnection;
use super::list::matches;
use super::receipts::{calls, search_for};
use super::{Acted, Done, Screen, Shown, Table, Visit, connecting, setup, words};
use crate::problem::Problem;

const FAILURES_SHOWN: u32 = 5;
const FAILURES_WITHIN: SignedDuration = SignedDuration::from_hours(24);
/// Many, since ticks are lost with a turn of the page.
const TOOLS_ON_A_PAGE: usize = 200;

#[derive(Template)]
#[template(path = "console/connection.html")]
struct ConnectionPage<'a> {
    v: &'a Visit,
    connection: &'a ShownConnection,
    may_manage: bool,
    may_edit: bool,
    facts: Facts<'a>,
    /// With the search for all its calls.
    failures: Option<(Table<'a>, String)>,
    allowlist: &'a Allowlist,
    tools: Table<'a>,
    repositories: Option<Result<(RepositoryPolicy, Table<'a>), String>>,
    account: Option<(PersonalAccount, Cell)>,
}

fn facts<'a>(v: &'a Visit, ShownConnection { stored, status }: &ShownConnection) -> Facts<'a> {
    let sandbox = status.sandbox.as_ref().map(|sandbox| match sandbox {
        SandboxStatus::Off => {
            badge("failed", "off") + plain("It can touch all that the gateway can.")
        }
        SandboxStatus::Pending => plain("It has one, which is not set up yet."),
        SandboxStatus::Hidden => {
            prose("It has one. Seeing what that allows takes `registry/signals:read`.")
        }
        SandboxStatus::On { .. } => {
            let grants =
                sandbox.grants().into_iter().map(|(kind, what)| prose(format!("{kind}: `{what}`")));
            plain("Besides a home of its own, the system and the toolchain:") + grants.collect()
        }
    });
    let last = status
        .last
        .as_ref()
        .map(|(finding, at)| time(*at) + prose(words::sentence(&finding.to_string()).0));
    v.facts([
        ("Provider", plain(&stored.summary.provider)),
        ("Address", status.address.as_ref().map(code).into()),
        ("Last request", last.into()),
        (
            "Instances",
            status
                .instances
                .map(|count| plain(format!("Each caller gets their own. Running now: {count}.")))
                .into(),
        ),
        ("Sandbox", sandbox.into()),
    ])
}

async fn failures(v: &Visit) -> Result<(Table<'_>, String), Error> {
    let (mut found, since) = (Vec::new(), Timestamp::now() - FAILURES_WITHIN);
    for outcome in [Outcome::Failed, Outcome::Unknown] {
        let filter = ReceiptFilter {
            connection: Some(v.path.id.clone()),
            outcome: Some(outcome),
            since: Some(since),
            limit: Some(FAILURES_SHOWN),
            ..ReceiptFilter::default()
        };
        found.extend(v.ask(SearchReceipts { filter }).await?);
    }
    found.sort_by_key(|receipt| std::cmp::Reverse(receipt.seq));
    found.truncate(FAILURES_SHOWN as usize);
    let table =
        calls(v, "failure", &found).or_say("No call of it has failed in the last 24 hours.");
    Ok((table, search_for("connection", &v.path.id, since)))
}

/// A box, as it was last sent or else as it is stored.
fn switch(v: &Visit, form: &'static str, name: &str, is_on: bool) -> Cell {
    let was_sent = v.form.has("form", form) && v.form.has("shown", name);
    tick(form, name, if was_sent { v.form.has("ticked", name) } else { is_on })
}

/// Those that are on once the form's boxes count. What was on another page stays as it is.
fn after_ticks<'a>(v: &Visit, on: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let shown = BTreeSet::from_iter(v.form.all("shown"));
    on.filter(|name| !shown.contains(*name)).map(Into::into).chain(v.form.all("ticked")).collect()
}

fn tool_row(v: &Visit, tool: &ToolSwitch, may_edit: bool) -> [Cell; 4] {
    let state = match (&tool.withheld, tool.enabled) {
        _ if tool.reviewable && v.opens("review") => {
            badge("failed", "withheld") + plain("Review it").to("review".to_owned())
        }
        (Some(why), _) => badge("failed", "withheld") + prose(why),
        (None, true) => badge("ok", "on"),
        (None, false) => badge("", "off"),
    };
    let name =
        if may_edit { switch(v, "allowlist", &tool.name, tool.enabled) } else { code(&tool.name) };
    [name, state, access(tool.access == ToolAccess::Write), brief(&tool.description)]
}

async fn repositories(v: &Visit, may_edit: bool) -> Result<(RepositoryPolicy, Table<'_>), Error> {
    let policy = v.ask(GetRepositories { id: v.path.id.clone() }).await?.answer;
    let rows = policy.repositories.iter().map(|one| {
        let (name, is_selected) = (&one.full_name, policy.selects(one));
        let is_reached = is_selected || policy.mode == RepositoryMode::All;
        [
            if may_edit { switch(v, "repositories", name, is_selected) } else { code(name) },
            if is_reached { badge("ok", "reached") } else { badge("", "out of reach") },
        ]
    });
    let list = v.list("repository", &["Repository", "State"], rows).in_pages_of(TOOLS_ON_A_PAGE);
    let table = list.or_say("The account has none.");
    Ok((policy, table))
}

pub async fn show(v: Visit) -> Shown {
    let (key, connection) = (&v.path.id, &ShownConnection::named(&v).await?);
    let may_manage = v.may::<BeginConnecting>();
    let may_edit = may_manage && !connection.stored.from_file;
    let repositories = match connection.stored.has_repositories {
        true => {
            Some(repositories(&v, may_edit).await.map_err(|error| Problem::from(error).message))
        }
        false => None,
    };
    let failures = if v.opens("calls") { Some(failures(&v).await?) } else { None };
    let allowlist = &v.ask(GetAllowlist { id: key.clone() }).await?.answer;
    let account =
        v.ask(ListPersonalAccounts {}).await?.into_iter().find(|one| one.connection == *key);
    let rows = allowlist.actions.iter().map(|tool| tool_row(&v, tool, may_edit));
    let tools = v
        .list("", &["Tool", "State", "Access", "Description"], rows)
        .in_pages_of(TOOLS_ON_A_PAGE)
        .or_say("It has listed no tools. Once it is healthy, they show up here.");
    let account = account.map(|account| {
        let state = setup::account_state(&account);
        (account, state)
    });
    let page = ConnectionPage {
        v: &v,
        facts: facts(&v, connection),
        connection,
        may_manage,
        may_edit,
        failures,
        allowlist,
        tools,
        repositories,
        account,
    };
    Ok(Screen::new(key, page))
}

async fn save_allowlist(v: &Visit) -> Acted {
    let tools = v.ask(GetAllowlist { id: v.path.id.clone() }).await?.answer.actions;
    let mut on = after_ticks(v, tools.iter().filter(|tool| tool.enabled).map(|tool| &*tool.name));
    let is_found = |tool: &&ToolSwitch| {
        let row = tool_row(v, tool, false);
        matches(v.query.get("find"), row.iter().flat_map(Cell::texts))
    };
    let (found, choice) = (tools.iter().filter(is_found), v.form.get("do"));
    if choice == "allow-all" {
        let new = Vec::from_iter(found.filter(|tool| !tool.enabled));
        let writes = new.iter().filter(|tool| tool.access == ToolAccess::Write).count();
        let what = format!(
            "this enables {}, and {writes} of them can change things",
            words::counted(new.len(), "tool")
        );
        v.confirm("Enable them all", [what])?;
        on.extend(new.iter().map(|tool| tool.name.clone()));
    } else if choice == "allow-none" {
        let old = BTreeSet::from_iter(found.map(|tool| &tool.name));
        let old = Vec::from_iter(on.extract_if(.., |name| old.contains(name)));
        v.confirm("Disable them all", words::naming("from the next call, nobody can use", old))?;
    }
    let actions = Actions { enabled_actions: json!(on), expect: Some(v.form.get("digest").into()) };
    v.ask(SaveAllowlist { id: v.path.id.clone(), actions }).await?;
    Ok(Done::Stay(format!("The allowlist is saved, with {}.", words::counted(on.len(), "tool"))))
}

async fn save_repositories(v: &Visit) -> Acted {
    let policy = v.ask(GetRepositories { id: v.path.id.clone() }).await?.answer;
    let requester = v.as_seen((policy.mode, &policy.repository_ids))?;
    let selected = policy.repositories.iter().filter(|one| policy.selects(one));
    let on = after_ticks(v, selected.map(|one| &*one.full_name));
    let ids =
        policy.repositories.iter().filter(|one| on.contains(&one.full_name)).map(|one| &one.id);
    let selection =
        Selection { mode: json!(v.form.get("mode")), repository_ids: json!(Vec::from_iter(ids)) };
    requester.execute(SaveRepositories { id: v.path.id.clone(), selection }).await?;
    Ok(Done::Stay("The repositories are saved.".into()))
}

pub async fn change(v: Visit) -> Acted {
    let (id, ShownConnection { stored, status }) =
        (v.path.id.clone(), ShownConnection::named(&v).await?);
    let ConnectionSummary { provider, name, .. } = stored.summary;
    let again = SessionRequest { provider, name: Some(name), ..SessionRequest::default() };
    let accounts = stored.personal.then(|| "every member's linked account is erased".to_owned());
    match (v.form.get("form"), v.form.get("do")) {
        ("allowlist", _) => save_allowlist(&v).await,
        ("repositories", _) => save_repositories(&v).await,
        (_, "check") => match v.ask(CheckConnection { id }).await?.answer.finding {
            finding if finding.is_bad() => Err(Error::Provider(finding.to_string()).into()),
            finding => Ok(Done::Stay(words::sentence(&finding.to_string()).0)),
        },
        (_, "document") => {
            let new = NewDocument { openapi: v.form.get("document").trim().into() };
            v.ask(ReplaceDocument { id, new }).await?;
            Ok(Done::Stay("The document is saved. A tool that it changes waits for review.".into()))
        }
        (_, "move") => {
            let base_url = v.form.parsed("address")?;
            let losses = [
                "no credential of it is sent there, so any that it needs is asked for anew",
                "its allowlist stays, and a tool that differs there waits for review",
            ];
            v.confirm("Change the address", losses.map(Into::into).into_iter().chain(accounts))?;
            connecting::begin(&v, SessionRequest { base_url, moves: true, ..again }, true).await
        }
        (_, "delete") => {
            let tools = format!(
                "callers lose {} from the next call",
                words::counted(status.published, "tool")
            );
            let losses = ["its credential, its allowlist and its reviews are erased".into(), tools];
            v.confirm(&format!("Delete {id}"), losses.into_iter().chain(accounts))?;
            v.ask(DeleteConnection { id: id.clone() }).await?;
            Ok(Done::Go("connections".into(), format!("Deleted {id}.")))
        }
        _ => connecting::begin(&v, again, true).await,
    }
}
