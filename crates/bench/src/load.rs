//! The closed loop: each connection sends its next request when the last one is answered.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde_json::Value;
use tokio::task::JoinSet;

use crate::client::Client;
use crate::procfs::Usage;
use crate::subject::Subject;

const WARM_UP: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub enum Work {
    /// Of the first tool whose name ends so, with a text that has to come back.
    Call {
        tool: &'static str,
        bytes: usize,
    },
    List {
        at_least: usize,
    },
}

#[derive(Clone, Copy)]
pub struct Load {
    pub work: Work,
    pub connections: usize,
}

pub struct Figures {
    /// With those of the warm-up.
    pub calls: usize,
    pub per_second: f64,
    pub cpu_micros: f64,
    pub median: Duration,
    pub p99: Duration,
    pub after: Usage,
}

impl Load {
    /// The connections are spread over `nodes`. One wrong reply fails the measurement.
    pub async fn measure(self, nodes: &[&Subject], length: Duration) -> Result<Figures> {
        self.measure_as(None, nodes, length).await
    }

    /// With `token` in place of each node's own.
    pub async fn measure_as(
        self,
        token: Option<&str>,
        nodes: &[&Subject],
        length: Duration,
    ) -> Result<Figures> {
        let mut clients = Vec::new();
        for node in nodes.iter().cycle().take(self.connections) {
            let client = Client::new(node.port, token.unwrap_or(&node.token))?;
            clients.push(client.over(node.tls.clone()).initialized().await?);
        }
        let name = match self.work {
            Work::List { .. } => String::new(),
            Work::Call { tool, .. } => {
                let listed = clients[0].tools().await?.into_iter();
                let mut names = listed.map(|listed| listed.name);
                names.find(|name| name.ends_with(tool)).context("the tool is not listed")?
            }
        };
        let usage = || Usage::of(nodes.iter().map(|node| node.pid()));
        let warming = self.work.repeat(&name, &mut clients, WARM_UP).await?.len();
        let (before, began) = (usage(), Instant::now());
        let mut times = self.work.repeat(&name, &mut clients, length).await?;
        let (elapsed, after, count) = (began.elapsed(), usage(), times.len());
        times.sort_unstable();
        Ok(Figures {
            calls: warming + count,
            per_second: count as f64 / elapsed.as_secs_f64(),
            cpu_micros: (after.cpu_micros - before.cpu_micros) / count as f64,
            median: times[count / 2],
            p99: times[count * 99 / 100],
            after,
        })
    }
}

impl Work {
    async fn repeat(
        self,
        tool: &str,
        clients: &mut Vec<Client>,
        length: Duration,
    ) -> Result<Vec<Duration>> {
        let (end, mut tasks) = (Instant::now() + length, JoinSet::new());
        for (connection, mut client) in clients.drain(..).enumerate() {
            let (tool, mut times) = (tool.to_owned(), Vec::new());
            tasks.spawn(async move {
                while times.is_empty() || Instant::now() < end {
                    let (began, mark) = (Instant::now(), format!("{connection}-{} ", times.len()));
                    self.once(&mut client, &tool, &mark).await?;
                    times.push(began.elapsed());
                }
                anyhow::Ok((client, times))
            });
        }
        let mut all = Vec::new();
        while let Some(ended) = tasks.join_next().await {
            let (client, times) = ended??;
            clients.push(client);
            all.extend(times);
        }
        Ok(all)
    }

    /// `mark` is different in each call, so a mix-up is an error.
    async fn once(self, client: &mut Client, tool: &str, mark: &str) -> Result<()> {
        match self {
            Self::List { at_least } => {
                let listed = client.tools().await?.len();
                ensure!(listed >= at_least, "{listed} tools are listed, not {at_least}");
            }
            Self::Call { bytes, .. } => {
                let text = &mark.repeat(bytes / mark.len() + 1)[..bytes];
                let params = format!(r#"{{"name":"{tool}","arguments":{{"text":"{text}"}}}}"#);
                let result: Value = client.request("tools/call", &params).await?;
                let said = result["content"][0]["text"].as_str().unwrap_or_default();
                let is_echo = result["isError"] != true && (said == text || said.contains(text));
                ensure!(is_echo, "the text did not come back: {:.200}", result.to_string());
            }
        }
        Ok(())
    }
}
