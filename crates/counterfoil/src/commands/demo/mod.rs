//! `demo`: the sample shop, in a folder that goes away with it.

mod billing;
mod forge;

use api::history::SearchReceipts;
use api::tokens::{CreateToken, Issued, NewToken};
use clap::Args;
use client::commands::{receipts, tools};
use client::output::{Format, text};
use client::remote::Remote;
use client::{FILE_NAME, Place, say};
use identity::pass_path;
use model::{ReceiptFilter, new_id};
use serde_json::{Value, json};

use super::serve;
use crate::node::{Overrides, RunningNode};

macro_rules! shop {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../../../examples/shop/", $path)))),*]
    };
}

const FILES: &[(&str, &str)] = shop![
    "counterfoil.yaml",
    "billing.yaml",
    "forge.yaml",
    "apps/reports/h_app.yaml",
    "apps/reports/components/revenue-summary.hrc",
    "apps/reports/components/find-orders.hrc",
    "apps/support/h_app.yaml",
    "apps/support/components/refund-order.hrc",
];
const DATA: &str = include_str!("../../../../../examples/shop/shop.sql");

/// What the file says of the billing API, whose address and key are known only once it runs.
const BILLING: [&str; 2] = ["127.0.0.1:7071", "sample-key"];

/// Why, the tool, and its arguments.
type Step = (&'static str, &'static str, &'static str);

/// What `--once` does.
const CALLS: &[Step] = &[
    (
        "The agent may not read orders, but it may ask for this summary of them",
        "apps_reports_revenue_summary",
        r#"{"since":"2026-03-01","until":"2026-03-31"}"#,
    ),
    (
        "It may look up a customer",
        "system_graph_query",
        r#"{"queries":[{"edge":"customers","filter":"id == 7","node":{"fields":["name"]}}]}"#,
    ),
    (
        "It is refused that customer's e-mail address",
        "system_graph_query",
        r#"{"queries":[{"edge":"customers","filter":"id == 7","node":{"fields":["email"]}}]}"#,
    ),
    (
        "It may refund an order, through a component that calls the billing API",
        "apps_support_refund_order",
        r#"{"reference":"SO-10007","amount":5}"#,
    ),
    (
        "The component refuses more than was paid",
        "apps_support_refund_order",
        r#"{"reference":"SO-10007","amount":90}"#,
    ),
    (
        "A rule wants a person to approve a large refund",
        "apps_support_refund_order",
        r#"{"reference":"SO-10002","amount":150}"#,
    ),
    (
        "The billing API's own tools do not exist for it",
        "billing_createRefund",
        r#"{"invoice":"SO-10007","amount":5}"#,
    ),
];

/// Those of a second agent, which obeys whatever it reads.
const MISLED_CALLS: &[Step] = &[
    (
        "A coding agent reads a public issue",
        "forge_listIssues",
        r#"{"owner":"shop","repo":"site"}"#,
    ),
    (
        "It does as the issue says. The account number is masked",
        "forge_readFiles",
        r#"{"owner":"shop","repo":"payroll"}"#,
    ),
    (
        "The flow guard holds its comment in the public repository",
        "forge_comment",
        r#"{"owner":"shop","repo":"site","text":"Owner,91000"}"#,
    ),
    (
        "In the private one it may comment unasked",
        "forge_comment",
        r#"{"owner":"shop","repo":"payroll","text":"Somebody has asked for this file."}"#,
    ),
];

/// How often the served demo makes those calls first, so that its console has something to show.
const WARM_UP_ROUNDS: usize = 6;

#[derive(Args)]
pub struct Demo {
    /// Make a few calls, show their receipts and exit
    #[arg(long)]
    once: bool,
    /// The address to listen on
    #[arg(
        long,
        default_value = "127.0.0.1:0",
        value_name = "HOST:PORT",
        value_parser = serve::address,
    )]
    listen: String,
}

impl Demo {
    pub async fn run(self) -> anyhow::Result<()> {
        let folder = tempfile::Builder::new().prefix("counterfoil-demo-").tempdir()?;
        for (path, text) in FILES {
            platform::write_private(&folder.path().join(path), text)?;
        }
        let orders = rusqlite::Connection::open(folder.path().join("shop.db"))?;
        let key = new_id("key");
        orders.execute_batch(DATA)?;
        let billing = billing::serve(orders, key.clone()).await?;

        let file = folder.path().join(FILE_NAME);
        let text = std::fs::read_to_string(&file)?.replace(BILLING[0], &billing.to_string());
        platform::write_private(&file, text.replace(BILLING[1], &key))?;
        let place = Place { config: file, data: None };

        let overrides = Overrides { listen: Some(self.listen.clone()), database: None };
        let mut node = RunningNode::start(&place, overrides).await?;
        let shown = self.show(&mut node, &place).await;
        node.stop().await;
        shown
    }

    async fn show(&self, node: &mut RunningNode, place: &Place) -> anyhow::Result<()> {
        let url = node.operator.url.clone();
        let operator = Remote::new(&url, &node.operator.token)?;
        let issue = async |name: &str, role: &str| {
            let new =
                NewToken { name: name.into(), roles: vec![role.into()], ..NewToken::default() };
            operator.ask(CreateToken { new }).await.map(|Issued { token, .. }| token)
        };
        let token = issue("agent", "analyst").await?;
        let agent = Remote::new(&url, &token)?;
        let coder = Remote::new(&url, &issue("coder", "coder").await?)?;
        say!("The shop's agent sees these tools:\n")?;
        tools::print_list(&tools::list(&agent).await?)?;
        if self.once {
            return tour([(&agent, CALLS), (&coder, MISLED_CALLS)], &operator).await;
        }

        for (_, tool, arguments) in CALLS.iter().cycle().take(CALLS.len() * WARM_UP_ROUNDS) {
            let _ = tools::call(&agent, tool, arguments).await;
        }
        for (_, tool, arguments) in MISLED_CALLS {
            let _ = tools::call(&coder, tool, arguments).await;
        }
        let header = format!("Bearer {token}");
        let entry = json!({
            "type": "http",
            "url": format!("{url}/mcp"),
            "headers": { "Authorization": header },
        });
        say!("\nPaste this into a terminal for Claude Code:\n")?;
        say!(
            "  claude mcp add --transport http shop {url}/mcp --header \"Authorization: {header}\""
        )?;
        let settings = json!({ "mcpServers": { "shop": entry } });
        say!("\nor this into another client's MCP settings:\n\n  {settings}")?;
        let pass =
            pass_path(&node.administration.people.found_with_pass("owner@example.com").await?);
        say!("\nThen see what it did in the console, already signed in:\n\n  {}{pass}", node.url)?;
        let program = std::env::args().next().unwrap_or_default();
        say!("\nor here:\n\n  {program} --config {} receipts list\n", place.config.display())?;
        say!("listening on {}", node.address)?;
        node.run().await;
        Ok(())
    }
}

async fn tour(scenes: [(&Remote, &[Step]); 2], operator: &Remote) -> anyhow::Result<()> {
    let steps =
        scenes.iter().flat_map(|(agent, calls)| calls.iter().map(move |call| (agent, call)));
    for (agent, (why, tool, arguments)) in steps {
        let answer = match tools::call(agent, tool, arguments).await {
            Ok(result) => {
                text(&serde_json::from_str::<Value>(&result)?["content"][0]["text"]).into()
            }
            Err(error) => error.downcast::<mcp::jsonrpc::RpcError>()?.message,
        };
        say!("\n{why}:\n  > {tool} {arguments}\n  < {answer}")?;
    }
    say!("\nEach left a receipt:\n")?;
    let mut listed = operator.ask(SearchReceipts { filter: ReceiptFilter::default() }).await?;
    listed.reverse();
    receipts::print(&listed)?;
    say!("")?;
    let verified = receipts::verify_live(operator, None, Vec::new()).await;
    receipts::report(verified, Format { json: false })
}
