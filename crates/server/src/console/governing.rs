//! Trying a rule on past calls, seeing what is unused, and suspending.

use std::collections::{BTreeMap, BTreeSet};

use api::governing::{ListSuspensions, ListUnused, Replay, Resume, Since, Suspend, Trial};
use askama::Template;
use documents::{Document, Outline, Suspended};
use futures_util::TryStreamExt as _;
use jiff::{SignedDuration, Timestamp};
use model::hindsight::{Replayed, Replaying};
use model::{Error, Kind, OPERATOR};
use serde::Deserialize;
use serde_json::{Value, json};

use super::cell::{button, code, count, plain, prose, time, time_or};
use super::fields::Fields;
use super::{Acted, Done, Screen, Shown, Table, Visit, words};

#[derive(Template)]
#[template(path = "console/replay.html")]
struct ReplayPage<'a> {
    v: &'a Visit,
    /// What would have been, or why that cannot be said.
    outcome: Option<Result<(Replayed, Table<'a>), String>>,
}

#[derive(Template)]
#[template(path = "console/unused.html")]
struct UnusedPage<'a> {
    v: &'a Visit,
    days: String,
    tokens: Table<'a>,
    permissions: Table<'a>,
    tools: Table<'a>,
}

#[derive(Template)]
#[template(path = "console/suspensions.html")]
struct SuspensionsPage<'a> {
    v: &'a Visit,
    table: Table<'a>,
    /// All that could be suspended besides.
    running: Vec<Suspended>,
}

/// As in counterfoil.yaml.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sections {
    rules: BTreeMap<String, Value>,
    quotas: BTreeMap<String, Value>,
}

fn days_ago(days: u16) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(24) * days.into()
}

fn outlines(yaml: &str) -> Result<Vec<Outline>, String> {
    let Sections { rules, quotas } = serde_saphyr::from_str(yaml).map_err(|why| why.to_string())?;
    let of = |kind, all: BTreeMap<String, Value>| {
        all.into_iter().map(move |(id, spec)| {
            Document::parse(kind, &id, spec)
                .map(|one| one.outline())
                .map_err(|why| format!("{id}: {why}"))
        })
    };
    of(Kind::Rule, rules).chain(of(Kind::Quota, quotas)).collect()
}

async fn replayed(v: &Visit) -> Result<Replayed, Error> {
    let documents = outlines(v.form.get("yaml")).map_err(Error::Invalid)?;
    let since = days_ago(v.form.get("days").parse().unwrap_or(7));
    let lines = v.ask(Replay { trial: Trial { since, documents, is_whole_file: false } }).await?;
    let last = lines.pages.try_fold(String::new(), async |_, line| Ok(line)).await?;
    match serde_json::from_str(&last) {
        Ok(Replaying::Done(replayed)) => Ok(replayed),
        _ => Err(Error::Invalid("the replay was cut off".into())),
    }
}

pub async fn replay(v: Visit) -> Shown {
    Ok(Screen::new("Try a rule", ReplayPage { v: &v, outcome: None }))
}

pub async fn try_out(v: Visit) -> Acted {
    let outcome = match replayed(&v).await {
        Err(Error::Invalid(why)) => Err(why),
        other => Ok(other?),
    };
    let outcome = outcome.map(|replayed| {
        let rows = replayed.differences.iter().map(|one| {
            let examples = one.examples.iter().map(|call| {
                plain(call.seq).to(format!("calls/{}", call.seq)) + code(&call.arguments)
            });
            [
                count(one.calls),
                plain(&one.caller),
                code(&one.tool),
                plain(one.was),
                prose(format!("{}, as {}", one.becomes, one.why)),
                examples.collect(),
            ]
        });
        let titles = ["Calls", "Caller", "Tool", "Was", "Would be", "Examples"];
        let table = Table::whole(&v, &titles, rows, "No call would have gone otherwise.");
        (replayed, table)
    });
    Ok(Done::Show(Screen::new("Try a rule", ReplayPage { v: &v, outcome: Some(outcome) })))
}

pub async fn unused(v: Visit) -> Shown {
    let days = v.query.get("days").parse().unwrap_or(30);
    let unused = v.ask(ListUnused { since: Since { since: days_ago(days) } }).await?;
    let tokens =
        unused.tokens.into_iter().map(|(name, last)| [plain(name), time_or(last, "never")]);
    let permissions = unused
        .permissions
        .into_iter()
        .map(|(name, entries)| [plain(name), entries.iter().map(code).collect()]);
    let tools = unused.tools.iter().map(|tool| [code(tool)]);
    let page = UnusedPage {
        v: &v,
        days: days.to_string(),
        tokens: v
            .list("token", &["Caller", "Last used"], tokens)
            .or_say("Every token has been used."),
        permissions: v
            .list("permission", &["Caller", "Holds"], permissions)
            .or_say("No caller that has made calls has a permission left over."),
        tools: v.list("tool", &["Tool"], tools).or_say("Every tool has been called."),
    };
    Ok(Screen::new("Unused", page))
}

fn value_of(what: &Suspended) -> String {
    json!(what).to_string()
}

pub async fn suspensions(v: Visit) -> Shown {
    let (suspensions, session) = (v.ask(ListSuspensions {}).await?, v.session());
    let names = session.snapshot.holders.members().map(|one| &one.name);
    let others = names.filter(|name| **name != session.identity.member.name && *name != OPERATOR);
    let principals = BTreeSet::from_iter(others).into_iter().cloned().map(Suspended::Principal);
    let connections =
        session.snapshot.catalog.connections.keys().cloned().map(Suspended::Connection);
    let all = connections.chain(principals);
    let running = all.filter(|what| suspensions.iter().all(|one| one.what != *what)).collect();
    let rows = suspensions.iter().map(|one| {
        [
            prose(&one.what),
            plain(&one.by),
            time(one.at),
            button("Resume", [("resume", &value_of(&one.what))]),
        ]
    });
    let table = v.list("", &["Suspended", "By", "Since", ""], rows).or_say("Nothing is suspended.");
    Ok(Screen::new("Suspend", SuspensionsPage { v: &v, table, running }))
}

pub async fn switch(v: Visit) -> Acted {
    let read = |json: &str| {
        serde_json::from_str::<Suspended>(json)
            .map_err(|_| Error::Invalid("choose what it is for".into()))
    };
    Ok(Done::Stay(match v.form.given("resume") {
        Some(json) => {
            let what = read(&json)?;
            v.ask(Resume { what: what.clone() }).await.map(|_| format!("Resumed {what}."))?
        }
        None => {
            let what = read(v.form.get("suspend"))?;
            v.ask(Suspend { what: what.clone() }).await.map(|_| format!("Suspended {what}."))?
        }
    }))
}
