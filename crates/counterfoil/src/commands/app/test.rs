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
    name: String,
    app: String,
    tool: String,
    arguments: Value,
    /// Of the caller, who is otherwise whoever runs the test.
    attributes: Option<BTreeMap<String, String>>,
    replies: BTreeMap<String, Value>,
    calls: Option<Vec<Made>>,
    /// A structured result, or part of an error's text.
    expected: Result<Value, String>,
}

fn cases(folder: &Path, app: &App) -> anyhow::Result<Vec<TestCase>> {
    let files = folder
        .join("tests")
        .read_dir()
        .into_iter()
        .flatten()
        .map(|entry| entry.map(|entry| entry.path()));
    let mut files = files.collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
    files.sort();
    let mut cases = Vec::new();
    for file in files {
        let yaml = Yaml::read(&file, &mut Inputs::default())?;
        for written in yaml.parse::<Vec<_>>()? {
            let WrittenTest { name, ingress, result, error, .. } = written;
            let declared = app
                .manifest
                .ingresses
                .iter()
                .find(|declared| declared.id.as_deref() == Some(&ingress.value));
            let tool = declared.and_then(|declared| app.manifest.tool_name(declared));
            let tool = tool
                .ok_or_else(|| yaml.fault(&ingress, "the app has no `mcp` ingress of this id"))?;
            let expected = match (result, error) {
                (Some(result), None) => {
                    Ok(if result.is_object() { result } else { json!({ "result": result }) })
                }
                (None, Some(error)) => Err(error),
                _ => {
                    return Err(yaml.fault(&name, "a test expects either a `result` or an `error`"));
                }
            };
            cases.push(TestCase {
                name: name.value,
                app: app.manifest.id.to_string(),
                replies: written.replies.unwrap_or_default(),
                calls: written.calls,
                tool,
                arguments: written.arguments.unwrap_or(json!({})),
                attributes: written.attributes,
                expected,
            });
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
        let Self { app, tool, arguments, replies, .. } = self;
        let replies = replies.iter().map(|(name, reply)| Ok((name.clone(), to_raw_value(reply)?)));
        let script = Script {
            tool: tool.clone(),
            arguments: to_raw_value(arguments)?,
            replies: replies.collect::<anyhow::Result<_>>()?,
        };
        let rehearsal = Rehearse { app: app.clone(), script };
        let Some(attributes) = self.attributes.clone() else {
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
    for case @ TestCase { name, tool, expected, calls, .. } in cases {
        let seen = case.rehearse(remote).await.with_context(|| format!("cannot call {tool}"))?;
        let (result, made) = (&json!(seen.result), &json!(seen.calls));
        let text = result["content"][0]["text"].as_str().unwrap_or_default();
        let (passes, wanted) = match expected {
            Ok(value) => (are_equal(value, &result["structuredContent"]), value.to_string()),
            Err(part) => {
                (result["isError"] == true && text.contains(part), format!("an error with {part}"))
            }
        };
        let other_calls =
            calls.as_ref().map(|calls| json!(calls)).filter(|calls| !are_equal(calls, made));
        failures += u64::from(!passes || other_calls.is_some());
        match other_calls {
            _ if !passes => say!("FAILED  {name}\n  expected {wanted}\n  got      {text}")?,
            Some(calls) => say!("FAILED  {name}\n  expected calls {calls}\n  got      {made}")?,
            None => say!("ok      {name}")?,
        }
    }
    ensure!(failures == 0, "{failures} of {} failed", counted(cases.len() as u64, "test"));
    note!("The app compiles, and passes {}.", counted(cases.len() as u64, "test"));
    Ok(())
}

impl Test {
    pub async fn run(self, place: &Place) -> anyhow::Result<()> {
        let cases = cases(
            &self.folder,
            &app::load(&self.folder, &mut Inputs::default(), &mut Vec::new())?,
        )?;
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
        let node = RunningNode::start(
            &place,
            Overrides { listen: Some("127.0.0.1:0".into()), database: Some(None) },
        )
        .await?;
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
