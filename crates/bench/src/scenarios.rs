//! What is measured, and the tables of it.

use std::io::Write as _;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use hyper::Method;
use serde_json::{Value, json};
use url::Url;

use crate::load::{Figures, Load, Work};
use crate::procfs::Usage;
use crate::subject::{BOTH_CORES, Installation, ONE_CORE, Subject, new_folder};
use crate::{Options, chart, instances};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// Small calls, beside nginx and the peers
    Small,
    /// Large calls, likewise, on one connection and on four
    Large,
    /// Listings, likewise
    Listing,
    /// A call under a rule, a quota, the flow guard, masking and TLS
    Governed,
    /// The disk that a call takes, and the time to verify a million records
    Record,
    /// A component, a REST tool, a stdio server, and both cores
    Sources,
    /// A command with its sandbox and without, and for 200 callers
    Sandbox,
    /// One call at a time, and a slow disk
    Latency,
    /// Memory when idle, and the time to start
    Start,
    /// A large installation beside a small one
    Scale,
    /// One and two nodes on the database of --postgres
    Nodes,
    /// Two callers beside a hostile one, in 1 GiB
    Neighbours,
    /// Ten minutes of full load
    Soak,
}

pub const fn calls(tool: &'static str, bytes: usize, connections: usize) -> Load {
    Load { work: Work::Call { tool, bytes }, connections }
}

pub const SMALL_TITLE: &str = "64-byte call, 64 connections";
pub const SMALL: Load = calls("echo", 64, 64);
const LARGE: [(&str, Load); 2] = [
    ("1 MiB each way, 1 connection", calls("echo", 1 << 20, 1)),
    ("1 MiB each way, 4 connections", calls("echo", 1 << 20, 4)),
];
const LISTING_TITLE: &str = "Listing 1,000 tools, 4 connections";
const LISTING: Load = Load { work: Work::List { at_least: 1000 }, connections: 4 };

pub struct Bench<'a> {
    pub options: &'a Options,
    pub upstream: Subject,
}

pub async fn run(options: &Options) -> Result<()> {
    let bench = Bench { options, upstream: Subject::upstream(10)? };
    let usual = Part::value_variants().iter().filter(|part| **part != Part::Soak);
    let parts =
        if options.parts.is_empty() { usual.copied().collect() } else { options.parts.clone() };
    let mut compared = Vec::new();
    for part in parts {
        match part {
            Part::Small => compared.push(bench.compare(SMALL_TITLE, SMALL, 10).await?),
            Part::Large => {
                for (title, load) in LARGE {
                    compared.push(bench.compare(title, load, 10).await?);
                }
            }
            Part::Listing => compared.push(bench.compare(LISTING_TITLE, LISTING, 1000).await?),
            Part::Governed => bench.governed().await?,
            Part::Record => bench.record().await?,
            Part::Sources => bench.sources().await?,
            Part::Sandbox => bench.sandbox().await?,
            Part::Latency => bench.latency().await?,
            Part::Start => bench.start().await?,
            Part::Scale => bench.scale().await?,
            Part::Nodes => bench.nodes().await?,
            Part::Neighbours => bench.revocations().await.and(bench.neighbours().await)?,
            Part::Soak => bench.soak().await?,
        }
    }
    if let Some(path) = &options.chart {
        std::fs::write(path, chart::draw(&compared)?)?;
    }
    Ok(())
}

/// Gives the ratio of its CPU time to that of `first`.
fn row(name: &str, figures: &Figures, first: &Figures) -> f64 {
    let Figures { per_second, cpu_micros, median, p99, after, .. } = figures;
    let [median, p99] = [median, p99].map(|time| time.as_secs_f64() * 1e3);
    let (ratio, memory) = (cpu_micros / first.cpu_micros, after.resident_mib);
    print!("| {name} | {per_second:.0} | {cpu_micros:.0} | {ratio:.2} ");
    println!("| {median:.2} | {p99:.2} | {memory:.0} |");
    ratio
}

pub fn in_front_of(upstream: &Subject) -> Value {
    json!({ "connections": { "up": connection(upstream) } })
}

pub fn connection(upstream: &Subject) -> Value {
    json!({ "mcp": { "url": upstream.url() + "/mcp" }, "allow": "all" })
}

/// The median time that it takes to put a page on the disk.
fn sync_time() -> Result<Duration> {
    let folder = new_folder()?;
    let (mut file, mut times) = (std::fs::File::create(folder.path().join("probe"))?, Vec::new());
    for _ in 0..500 {
        let began = Instant::now();
        std::io::Seek::rewind(&mut file)?;
        file.write_all(&[1; 4096])?;
        file.sync_data()?;
        times.push(began.elapsed());
    }
    times.sort_unstable();
    Ok(times[times.len() / 2])
}

impl Bench<'_> {
    pub fn install(&self, config: &Value) -> Result<Installation> {
        Installation::new(&self.options.binary, config)
    }

    /// A shared machine's speed drifts, so the entries take turns, and each is given the round in
    /// which its CPU time was the median. Prints their table, and gives their ratios to the first.
    pub async fn table(
        &self,
        title: &str,
        entries: &[(&str, Load, &[&Subject])],
    ) -> Result<Vec<f64>> {
        let mut rounds = Vec::from_iter(entries.iter().map(|_| Vec::new()));
        for _ in 0..self.options.rounds.get() {
            for ((_, load, nodes), measured) in entries.iter().zip(&mut rounds) {
                measured.push(load.measure(nodes, self.length()).await?);
            }
        }
        let medians = Vec::from_iter(rounds.into_iter().map(|mut all: Vec<Figures>| {
            all.sort_by(|a, b| a.cpu_micros.total_cmp(&b.cpu_micros));
            all.swap_remove(all.len() / 2)
        }));
        println!("\n| {title} | per second | CPU, µs | × the first | p50, ms | p99, ms | MiB |");
        println!("|---|--:|--:|--:|--:|--:|--:|");
        let rows = entries.iter().zip(&medians);
        Ok(rows.map(|((name, ..), figures)| row(name, figures, &medians[0])).collect())
    }

    pub fn length(&self) -> Duration {
        Duration::from_secs(self.options.seconds)
    }

    async fn compare(&self, title: &'static str, load: Load, tools: usize) -> Result<chart::Group> {
        let upstream = Subject::upstream(tools)?;
        let own = self.install(&in_front_of(&upstream))?.serve()?;
        let [bare, recording] = Subject::relays(&upstream)?;
        let mut subjects = vec![Subject::nginx(&upstream)?, bare, recording, own];
        for peer in &self.options.peers {
            subjects.push(Subject::peer(peer, &upstream)?);
        }
        let alone = Vec::from_iter(subjects.iter().map(|subject| [subject]));
        let entries = Vec::from_iter(alone.iter().map(|one| (&*one[0].name, load, &one[..])));
        let ratios = self.table(title, &entries).await?;
        Ok((title, subjects.iter().map(|one| one.name.clone()).zip(ratios).collect()))
    }

    async fn sources(&self) -> Result<()> {
        let mut config = in_front_of(&self.upstream);
        config["connections"]["local"] = instances::command()?;
        config["connections"]["rest"] =
            json!({ "openapi": "api.yaml", "base_url": self.upstream.url(), "allow": "all" });
        config["apps"] = json!(["."]);
        let installation = self.install(&config)?;
        installation.write("api.yaml", include_str!("../site/api.yaml"))?;
        installation.write("h_app.yaml", include_str!("../site/h_app.yaml"))?;
        installation.write("echo.hrc", include_str!("../site/echo.hrc"))?;

        let (nginx, node) = (Subject::nginx(&self.upstream)?, installation.serve()?);
        let unpinned = self.install(&in_front_of(&self.upstream))?.serve_under(BOTH_CORES, "")?;
        let entries: [(_, _, &[_]); _] = [
            ("nginx", SMALL, &[&nginx]),
            ("a component", calls("apps_bench_echo", 64, 64), &[&node]),
            ("a REST tool", calls("rest_echo", 64, 64), &[&node]),
            ("a stdio server, its own CPU included", calls("local_echo", 64, 64), &[&node]),
            ("an HTTP server, on both cores with the load", SMALL, &[&unpinned]),
        ];
        self.table(SMALL_TITLE, &entries).await.map(drop)
    }

    async fn latency(&self) -> Result<()> {
        let (alone, installation) =
            (calls("echo", 64, 1), self.install(&in_front_of(&self.upstream))?);
        let (nginx, node) = (Subject::nginx(&self.upstream)?, installation.serve()?);
        let [_, recording] = Subject::relays(&self.upstream)?;
        let entries: [(_, _, &[_]); _] = [
            ("nginx", alone, &[&nginx]),
            (&*recording.name, alone, &[&recording]),
            ("Counterfoil", alone, &[&node]),
        ];
        self.table("One call at a time", &entries).await?;
        drop(node);
        println!("\nOne sync takes {:.2?}.\n", sync_time()?);

        // A thread is stopped at every system call until it has made a traced one. Each names
        // itself with `prctl` as it starts.
        let slow = "strace -f --seccomp-bpf -o /dev/null -e trace=fsync,fdatasync,prctl \
            -e inject=fsync,fdatasync:delay_exit=5000 taskset -c 0";
        let node = installation.serve_under(slow, "")?;
        for connections in [1, 16, 64, 256] {
            let rate =
                calls("echo", 64, connections).measure(&[&node], self.length()).await?.per_second;
            println!("With 5 ms more to each sync, {connections} at once: {rate:.0} per second.");
        }
        Ok(())
    }

    async fn start(&self) -> Result<()> {
        let installation = self.install(&in_front_of(&self.upstream))?;
        println!();
        for which in ["first", "second"] {
            let node = installation.serve()?;
            tokio::time::sleep(Duration::from_secs(2)).await;
            let Usage { resident_mib, own_mib, .. } = Usage::of([node.pid()].into_iter());
            print!("At its {which} start: ready in {:.0?}; ", node.took);
            println!("idle, {resident_mib:.0} MiB, of which {own_mib:.0} are not of files.");
        }
        Ok(())
    }

    async fn scale(&self) -> Result<()> {
        let (wide, mut config) = (Subject::upstream(1000)?, in_front_of(&self.upstream));
        let small = self.install(&config)?;
        for index in 0..10 {
            config["connections"][format!("wide{index}")] = connection(&wide);
        }
        for index in 1..=100 {
            config["rules"][format!("rule{index}")] =
                json!({ "tool": format!("wide0_search_records_{index:04}"), "deny": "limit > 50" });
        }
        let large = self.install(&config)?;
        let node = large.serve()?;
        let mut operator = large.operator(&node)?;
        for index in 0..1000 {
            let workspace = json!({ "name": format!("team {index}") }).to_string();
            operator.send(Method::POST, "/connect/workspaces", workspace).await?;
        }
        drop(node);
        large.add_tokens(10_000)?;

        let (load, few, node) = (calls("up_echo", 64, 64), small.serve()?, large.serve()?);
        let entries: [(_, _, &[_]); _] = [
            ("10 tools, 1 token", load, &[&few]),
            ("10,000 tools and tokens, 100 rules, 1,000 workspaces", load, &[&node]),
        ];
        self.table(SMALL_TITLE, &entries).await?;

        let (mut operator, mut agent) =
            (large.operator(&node)?, node.client()?.initialized().await?);

        config["connections"]["up"]["allow"] = json!(["search_records_0001"]);

        large.write("counterfoil.yaml", &config.to_string())?;
        let (began, call) = (Instant::now(), r#"{"name":"up_echo","arguments":{"text":""}}"#);
        node.hang_up()?;
        while agent.request::<Value>("tools/call", call).await.is_ok() {
            ensure!(began.elapsed().as_secs() < 60, "the change did not take effect");
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        println!("\nThere, a change to one connection takes effect in {:.0?}.", began.elapsed());
        let began = Instant::now();
        operator.send(Method::POST, "/api/tokens", json!({ "name": "new" }).to_string()).await?;
        println!("Making a token takes {:.0?}, and starting {:.1?}.", began.elapsed(), node.took);
        Ok(())
    }

    async fn nodes(&self) -> Result<()> {
        let Some(url) = &self.options.postgres else {
            println!("\nPostgreSQL was not measured: that takes --postgres.");
            return Ok(());
        };
        let (nginx, [one], [other]) = (
            Subject::nginx(&self.upstream)?,
            self.nodes_in(url, "one")?,
            self.nodes_in(url, "other")?,
        );
        let [first, second] = self.nodes_in(url, "pair")?;
        let entries: [(_, _, &[_]); _] = [
            ("one node on PostgreSQL", SMALL, &[&one]),
            ("two nodes that share nothing", SMALL, &[&one, &other]),
            ("two nodes, one workspace", SMALL, &[&first, &second]),
            ("nginx", SMALL, &[&nginx]),
        ];
        self.table(SMALL_TITLE, &entries).await.map(drop)
    }

    /// Of an installation with a schema to itself.
    fn nodes_in<const NODES: usize>(&self, url: &str, schema: &str) -> Result<[Subject; NODES]> {
        let made =
            Command::new("psql").args([url, "-c", &format!("CREATE SCHEMA {schema}")]).output()?;
        ensure!(made.status.success(), "psql: {}", made.stderr.escape_ascii());
        let mut url = Url::parse(url)?;
        url.query_pairs_mut().append_pair("options", &format!("-csearch_path={schema}"));
        let mut config = in_front_of(&self.upstream);
        config["database"] = url.as_str().into();
        let installation = self.install(&config)?;
        let wrapper = format!("env COUNTERFOIL_KEY={} {ONE_CORE}", installation.run("key new")?);
        let mut nodes = vec![installation.serve_under(&wrapper, "")?];
        for index in 1..NODES {
            nodes.push(installation.serve_under(&wrapper, &format!("--data node{index}"))?);
        }
        nodes.try_into().map_err(|_| anyhow!("there is to be a node"))
    }

    async fn soak(&self) -> Result<()> {
        let installation = self.install(&in_front_of(&self.upstream))?;
        let node = installation.serve()?;
        println!(
            "\n| Minute | per second | MiB | descriptors | processes |\n|--:|--:|--:|--:|--:|"
        );
        for minute in 1..=10 {
            let figures = SMALL.measure(&[&node], Duration::from_mins(1)).await?;
            let Usage { resident_mib, descriptors, processes, .. } = figures.after;
            let rate = figures.per_second;
            println!("| {minute} | {rate:.0} | {resident_mib:.0} | {descriptors} | {processes} |");
        }
        let mut operator = installation.operator(&node)?;
        for path in
            ["/api/activity?period=30d", "/api/receipts?limit=50", "/api/receipts?outcome=denied"]
        {
            let began = Instant::now();
            operator.send(Method::GET, path, String::new()).await?;
            println!("\n`{path}` answers in {:.0?}.", began.elapsed());
        }
        let began = Instant::now();
        let verdict = installation.run("receipts verify --json")?;
        let memory = Usage::of([node.pid()].into_iter()).resident_mib;
        println!(
            "Verified in {:.0?}, with the gateway at {memory:.0} MiB: {verdict}",
            began.elapsed()
        );
        Ok(())
    }
}
