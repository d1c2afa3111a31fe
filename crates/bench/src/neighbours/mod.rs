//! Whether two well-behaved callers are served beside one party that is not.

mod cases;
pub mod server;
mod trouble;

use std::time::Instant;

use anyhow::{Context as _, Result, ensure};
use cases::{Case, Cast};
use hyper::Method;
use serde_json::json;
use tokio::time::sleep;
use trouble::Trouble;

use crate::client::Client;
use crate::instances::median;
use crate::load::Load;
use crate::procfs::Usage;
use crate::scenarios::{Bench, calls, connection};
use crate::subject::{Installation, ONE_CORE, Subject};

const CAP_MIB: u64 = 1024;
const REVOCATIONS: usize = 101;
const CONNECTIONS: usize = 4;
const RATE_MIN: f64 = 0.5;

/// A token, and what its holder does.
struct Neighbour(String, Load);

impl Bench<'_> {
    pub async fn neighbours(&self) -> Result<()> {
        println!("\n| Beside | its workspace, × alone | another, × alone | most MiB |");
        println!("|---|--:|--:|--:|");
        let is_wanted = |case: &Case| case.title.contains(&self.options.only);
        let mut failed = 0;
        for case in cases::all().into_iter().filter(is_wanted) {
            match self.beside(&case).await {
                Ok(([near, far], mib)) => {
                    println!("| {} | {near:.2} | {far:.2} | {mib:.0} |", case.title);
                    failed += usize::from(near.min(far) < RATE_MIN);
                }
                Err(error) => {
                    println!("| {} | {error:#} | | |", case.title);
                    failed += 1;
                }
            }
        }
        ensure!(failed == 0, "in {failed} cases a neighbour had an error, or under half its rate");
        Ok(())
    }

    /// They take turns, revocation by revocation.
    pub async fn revocations(&self) -> Result<()> {
        let mut sides = Vec::new();
        for tokens in [REVOCATIONS, 100_000] {
            let installation = self.install(&json!({}))?;
            drop(installation.serve()?);
            installation.add_tokens(tokens)?;
            let node = installation.serve()?;
            sides.push((installation.operator(&node)?, Vec::new(), node));
        }
        for index in 1..=REVOCATIONS {
            for (operator, times, _) in &mut sides {
                let (began, path) = (Instant::now(), format!("/api/tokens/agent{index}"));
                operator.send(Method::DELETE, &path, String::new()).await?;
                times.push(began.elapsed());
            }
        }
        let [few, many] = [0, 1].map(|side| median(sides[side].1.clone()));
        let ratio = many.div_duration_f64(few);
        println!(
            "\nAmong 100,000 tokens a revocation takes {many:.1?}, {ratio:.2} times as \
             long as among {REVOCATIONS}."
        );
        Ok(())
    }

    /// The neighbours' rates as parts of what they were before, and the gateway's peak of memory.
    async fn beside(&self, case: &Case) -> Result<([f64; 2], f64)> {
        let unruly = server::start()?;
        let mut config = json!({ "connections": { "up": connection(&self.upstream) } });
        case.configure(&mut config, &unruly)?;
        let installation = self.install(&config)?;
        if case.has_many_tokens {
            drop(installation.serve()?);
            installation.add_tokens(100_000)?;
        }
        let capped = format!("prlimit --data={} {ONE_CORE}", CAP_MIB << 20);
        let node = installation.serve_under(&capped, "")?;
        let (neighbours, cast) = populate(&installation, &node, case).await?;

        let alone = self.rates(&node, &neighbours).await?;
        let trouble = Trouble::begin(case, cast);
        sleep(self.length()).await;
        let beside = self.rates(&node, &neighbours).await?;
        // The operator gets in, too.
        installation.run("token revoke bench")?;
        trouble.end()?;
        let peak = Usage::peak_mib(node.pid()).context("the gateway has ended")?;
        Ok(([0, 1].map(|which| beside[which] / alone[which]), peak))
    }

    /// Of both at once, each in its median round.
    async fn rates(&self, node: &Subject, neighbours: &[Neighbour; 2]) -> Result<[f64; 2]> {
        let rate = async |Neighbour(token, load): &Neighbour| {
            let mut rates = Vec::new();
            for _ in 0..self.options.rounds.get() {
                rates.push(load.measure_as(Some(token), &[node], self.length()).await?.per_second);
            }
            rates.sort_by(f64::total_cmp);
            anyhow::Ok(rates[rates.len() / 2])
        };
        Ok(tokio::try_join!(rate(&neighbours[0]), rate(&neighbours[1]))?.into())
    }
}

async fn publish(author: &mut Client, id: &str, code: &str) -> Result<()> {
    let component = json!({ "code": code }).to_string();
    author.send(Method::PUT, &format!("/resources/components/{id}.hrc"), component).await?;
    let acl = ["mcp/tools/connection/unruly:call"];
    let ingress = json!({ "type": "mcp", "componentId": format!("{id}.hrc"), "acl": acl });
    author.send(Method::PUT, &format!("/resources/ingresses/{id}"), ingress.to_string()).await?;
    Ok(())
}

/// One neighbour calls a server in the hostile party's workspace, and one a component elsewhere.
async fn populate(
    installation: &Installation,
    node: &Subject,
    case: &Case,
) -> Result<([Neighbour; 2], Cast)> {
    let token = |options: &str| installation.run(&format!("token create {options}"));
    let near = token("near --allow mcp/tools/connection/up:call")?;
    let (author, hostile) = (token("author --allow *:*")?, token(case.token)?);
    if let Some(code) = case.component {
        publish(&mut Client::new(node.port, &author)?, "unruly", code).await?;
    }
    installation.run("workspace create Elsewhere")?;
    installation.run("workspace use elsewhere")?;
    let far = token("far --allow *:*")?;
    let echo = include_str!("../../site/echo.hrc");
    publish(&mut Client::new(node.port, &far)?, "echo", echo).await?;
    installation.run("workspace use default")?;
    let load = calls("echo", case.neighbours_bytes, CONNECTIONS);
    Ok(([Neighbour(near, load), Neighbour(far, load)], Cast { port: node.port, token: hostile }))
}
