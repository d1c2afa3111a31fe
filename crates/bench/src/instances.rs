//! What a command's sandbox costs, and an instance of it for each of many callers.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use hyper::Method;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::client::Client;
use crate::procfs::Usage;
use crate::scenarios::Bench;

const CALLS: usize = 5001;
const STARTS: usize = 41;
const CALLERS: usize = 200;
const ON_THE_LOADS_CORE: [&str; 3] = ["taskset", "-c", "1"];

/// The upstream, as a connection over stdio.
pub fn command() -> Result<Value> {
    let [program, option, core] = ON_THE_LOADS_CORE;
    let command = json!([program, option, core, std::env::current_exe()?, "upstream"]);
    Ok(json!({ "mcp": { "command": command }, "allow": "all" }))
}

/// Whether it is answered, and not refused.
async fn echo(client: &mut Client, connection: &str) -> Result<bool> {
    let call = json!({ "name": format!("{connection}_echo"), "arguments": { "text": "a" } });
    let result: Value = client.request("tools/call", &call.to_string()).await?;
    let said = result["content"][0]["text"].as_str().unwrap_or_default();
    ensure!(said == "a" || said.contains("(limits.instances)"), "{said}");
    Ok(said == "a")
}

async fn time_echo(client: &mut Client, connection: &str) -> Result<Duration> {
    let began = Instant::now();
    ensure!(echo(client, connection).await?);
    Ok(began.elapsed())
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    let middle = times.len() / 2;
    *times.select_nth_unstable(middle).1
}

/// From starting the upstream, with no gateway, to its first answer.
fn direct_start() -> Result<Duration> {
    let ([program, options @ ..], began) = (ON_THE_LOADS_CORE, Instant::now());
    let mut command = Command::new(program);
    command.args(options).arg(std::env::current_exe()?).arg("upstream");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    writeln!(child.stdin.take().context("no input")?, r#"{{"id":1,"method":"tools/list"}}"#)?;
    BufReader::new(child.stdout.take().context("no output")?).read_line(&mut String::new())?;
    let took = began.elapsed();
    child.wait()?;
    Ok(took)
}

impl Bench<'_> {
    pub async fn sandbox(&self) -> Result<()> {
        let mut config = json!({ "connections": { "bare": command()?, "boxed": command()? } });
        config["connections"]["bare"]["sandbox"] = "off".into();
        self.calls_in_turn(&config).await?;
        self.warm_starts(config).await?;
        self.crowd(json!({})).await?;
        self.crowd(json!({ "instances": 50 })).await
    }

    /// They take turns call by call, as the difference is far less than that between two rounds.
    async fn calls_in_turn(&self, config: &Value) -> Result<()> {
        let node = self.install(config)?.serve()?;
        let (mut client, mut times) =
            (node.client()?.initialized().await?, [const { Vec::new() }; 2]);
        for _ in 0..CALLS {
            for (connection, times) in ["bare", "boxed"].into_iter().zip(&mut times) {
                times.push(time_echo(&mut client, connection).await?);
            }
        }
        let [bare, boxed] = times.map(median);
        let ratio = boxed.div_duration_f64(bare);
        println!("\nA call takes {boxed:.0?} in the sandbox, {ratio:.3} times that with none.");
        Ok(())
    }

    /// Each call is a caller's first since its instance has ended, with its home in place.
    async fn warm_starts(&self, mut config: Value) -> Result<()> {
        config["limits"] = json!({ "instance_idle": "50ms" });
        let node = self.install(&config)?.serve()?;
        let (mut client, mut times) =
            (node.client()?.initialized().await?, [const { Vec::new() }; 3]);
        for _ in 0..STARTS {
            times[0].push(direct_start()?);
            for (connection, times) in ["bare", "boxed"].into_iter().zip(&mut times[1..]) {
                sleep(Duration::from_millis(400)).await;
                times.push(time_echo(&mut client, connection).await?);
            }
        }
        let [direct, bare, boxed] = times.map(median);
        println!(
            "\nA warm start and its first call take {boxed:.1?} in the sandbox, and {bare:.1?} \
             with `sandbox: off`. The server alone starts in {direct:.1?}."
        );
        Ok(())
    }

    async fn crowd(&self, limits: Value) -> Result<()> {
        let installation =
            self.install(&json!({ "connections": { "up": command()? }, "limits": limits }))?;
        let node = installation.serve()?;
        let (mut operator, mut clients) = (installation.operator(&node)?, Vec::new());
        for index in 0..CALLERS {
            let new = json!({ "name": format!("caller-{index}") }).to_string();
            let issued: Value =
                serde_json::from_slice(&operator.send(Method::POST, "/api/tokens", new).await?)?;
            let token = issued["token"].as_str().context("there is no token")?;
            clients.push(Client::new(node.port, token)?.initialized().await?);
        }
        let began = Instant::now();
        let calls =
            clients.into_iter().map(|mut client| async move { echo(&mut client, "up").await });
        let answers: Result<Vec<_>> =
            JoinSet::from_iter(calls).join_all().await.into_iter().collect();
        let (served, took) =
            (answers?.into_iter().filter(|is_served| *is_served).count(), began.elapsed());

        let (usage, rest) = (|| Usage::of([node.pid()].into_iter()), Duration::from_secs(20));
        sleep(rest / 4).await;
        let before = usage();
        sleep(rest).await;
        let Usage { cpu_micros, own_mib, processes, .. } = usage();
        let share = (cpu_micros - before.cpu_micros) / rest.as_micros() as f64 * 100.0;
        println!(
            "\nWith the limits {limits}, of {CALLERS} first calls at once {served} are answered \
             and the rest refused, in {took:.1?}. Then {processes} processes hold {own_mib:.0} MiB \
             that are not of files, and idle at {share:.1}% of a core."
        );
        Ok(())
    }
}
