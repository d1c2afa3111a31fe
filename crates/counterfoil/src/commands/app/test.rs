//! `app test`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use api::development::{Performance, Rehearse, Script};
use api::tokens::{CreateToken, Issued, NewToken, RevokeToken};
use authority::Entry;
use clap::Args;
use client::output::counted;
use client::remote::{Remote, URL_VARIABLE, variable};
use client::yaml::Yaml;
use client::{FILE_NAME, Inputs, Place, note, say};
use documents::App;
use jiff::{SignedDuration, Timestamp};
use model::{Kind, Permission, new_id};
use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use serde_saphyr::Spanned;

use super::develop::Lease;
use crate::commands::workbench::Bench;
use crate::config::app;
use crate::node::{Overrides, RunningNode};

#[derive(Args)]
pub struct Test {
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Test the app that is installed, not the one in the folder
    #[arg(long)]
    no_install: bool,
}

/// One entry of `tests/*.yaml`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenTest {
    name: Spanned<String>,
    ingress: Spanned<String>,
    arguments: Option<Value>,
    /// Of the caller, who is otherwise whoever runs the test.
    attributes: Option<BTreeMap<String, String>>,
    replies: Option<BTreeMap<String, Value>>,
    calls: Option<Vec<Made>>,
    result: Option<Value>,
    error: Option<String>,
}

/// A call that the component makes, or a job that it schedules.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Made {
    tool: String,
    arguments: Value,
}

struct TestCase {
    written: WrittenTest,
    app: String,
    tool: String,
    /// A structured result, or part of an error's text.
    expected: Result<Value, String>,
}

fn cases(folder: &Path, app: &App) -> anyhow::Result<Vec<TestCase>> {
    let entries = folder.join("tests").read_dir().into_iter().flatten();
    let mut files = entries.map(|entry| Ok(entry?.path())).collect::<anyhow::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
    files.sort();
    let mut cases = Vec::new();
    for file in files {
        let yaml = Yaml::read(&file, &mut Inputs::default())?;
        for written in yaml.parse::<Vec<_>>()? {
            let WrittenTest { name, ingress, result, error, .. } = &written;
            let is_meant = |id: Option<&str>| id == Some(&ingress.value);
            let declared = app.manifest.ingresses.iter().find(|one| is_meant(one.id.as_deref()));
            let tool = declared.and_then(|declared| app.manifest.tool_name(declared));
            let tool =
                tool.ok_or_else(|| yaml.fault(ingress, "the app has no `mcp` ingress of this id"))?;
            let expected = match (result, error) {
                (Some(result), None) if result.is_object() => Ok(result.clone()),
                (Some(result), None) => Ok(json!({ "result": result })),
                (None, Some(error)) => Err(error.clone()),
                _ => return Err(yaml.fault(name, "a test expects either a `result` or an `error`")),
            };
            cases.push(TestCase { written, app: app.manifest.id.to_string(), tool, expected });
        }
    }
    Ok(cases)
}

/// Numbers are compared by value, so `1.0` is `1`.
fn are_equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(x), Value::Number(y)) => {
            x == y || (x.is_f64() || y.is_f64()) && x.as_f64() == y.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| are_equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| are_equal(a, b)))
        }
        _ => a == b,
    }
}

impl TestCase {
    /// Gives the result, and the calls that led to it.
    async fn rehearse(&self, remote: &Remote) -> anyhow::Result<Performance> {
        let Self { written, app, tool, .. } = self;
        let replies = written.replies.iter().flatten();
        let replies = replies.map(|(name, reply)| Ok((name.clone(), to_raw_value(reply)?)));
        let script = Script {
            tool: tool.clone(),
            arguments: to_raw_value(written.arguments.as_ref().unwrap_or(&json!({})))?,
            replies: replies.collect::<anyhow::Result<_>>()?,
        };
        let rehearsal = Rehearse { app: app.clone(), script };
        let Some(attributes) = written.attributes.clone() else {
            return remote.ask(rehearsal).await;
        };
        let allow = [
            Permission::CallTools,
            Permission::QueryGraph,
            Permission::ReadFields,
            Permission::ReadRegistry,
            Permission::ScheduleJobs,
        ];
        let allow = allow.into_iter().map(Entry::from).chain([Kind::App.entry(app, "write")]);
        let new = NewToken {
            name: new_id("test"),
            allow: allow.collect(),
            write: true,
            attributes,
            expires_at: Some(Timestamp::now() + SignedDuration::from_mins(5)),
            ..NewToken::default()
        };
        let Issued { token, info, .. } = remote.ask(CreateToken { new }).await?;
        let caller = Remote::new(remote.url.as_str(), &token)?;
        let result = caller.ask(rehearsal).await;
        remote.ask(RevokeToken { name: info.name }).await?;
        result
    }
}

async fn run_cases(cases: &[TestCase], remote: &Remote) -> anyhow::Result<()> {
    let mut failures = 0_u64;
    for case @ TestCase { written, tool, expected, .. } in cases {
        let name = &written.name.value;
        let seen = case.rehearse(remote).await.with_context(|| format!("cannot call {tool}"))?;
        let (result, made) = (&json!(seen.result), &json!(seen.calls));
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        let (passes, wanted) = match expected {
            Ok(value) => (are_equal(value, &result["structuredContent"]), value.to_string()),
            Err(part) => {
                (result["isError"] == true && text.contains(part), format!("an error with {part}"))
            }
        };
        let wanted_calls = written.calls.as_ref().map(|calls| json!(calls));
        let other_calls = wanted_calls.filter(|calls| !are_equal(calls, made));
        failures += u64::from(!passes || other_calls.is_some());
        match other_calls {
            _ if !passes => say!("FAILED  {name}\n  expected {wanted}\n  got      {text}")?,
            Some(calls) => say!("FAILED  {name}\n  expected calls {calls}\n  got      {made}")?,
            None => say!("ok      {name}")?,
        }
    }
    ensure!(failures == 0, "{failures} of {} failed", counted(cases.len(), "test"));
    note!("The app compiles, and passes {}.", counted(cases.len(), "test"));
    Ok(())
}

impl Test {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let app = app::load(&self.folder, &mut Inputs::default(), &mut Vec::new())?;
        let cases = cases(&self.folder, &app)?;
        let configured = Bench::configuration(&self.folder, place);
        let place = configured.as_ref().unwrap_or(place);
        if self.no_install {
            return run_cases(&cases, &Remote::find(place)?).await;
        }
        if variable(URL_VARIABLE).is_some() || place.folder().is_locked() {
            return self.run_on(&cases, &Remote::find(place)?).await;
        }

        // With no gateway running, one is started for the tests alone, on a store of its own.
        let scratch = tempfile::tempdir()?;
        let config =
            configured.map_or_else(|| scratch.path().join(FILE_NAME), |place| place.config);
        if !config.exists() {
            std::fs::write(&config, "{}")?;
        }
        let place = Place { config, data: Some(scratch.path().join("data")) };
        let overrides = Overrides { listen: Some("127.0.0.1:0".into()), database: Some(None) };
        let node = RunningNode::start(&place, overrides).await?;
        let outcome =
            self.run_on(&cases, &Remote::new(&node.operator.url, &node.operator.token)?).await;
        node.stop().await;
        outcome
    }

    async fn run_on(&self, cases: &[TestCase], remote: &Remote) -> anyhow::Result<()> {
        let mut session = Lease::new(&self.folder, remote);
        session.load().await?;
        let outcome = tokio::select! {
            never = session.keep_alive() => match never {},
            outcome = run_cases(cases, remote) => outcome,
        };
        outcome.and(session.end().await)
    }
}
