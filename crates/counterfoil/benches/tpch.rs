//! The 22 queries of TPC-H through `system_sql`, against the same run directly:
//! `cargo bench --bench tpch`. With `sqlite` or `postgres` after `--`, only on that.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, unused_imports)]
#[path = "../tests/e2e/harness/mod.rs"]
mod harness;

use std::time::{Duration, Instant};

use harness::*;
use regex::{Captures, regex};
use sqlx::Connection as _;
use tpchgen::generators::*;

const ROUNDS: usize = 3;

/// Each table's prefix, key and columns. A column is text unless a sign says that it is an integer
/// (`#`), a decimal (`$`) or a date (`@`).
#[rustfmt::skip]
const TABLES: [(&str, &str, &str, &str); 8] = [
    ("region", "r", "regionkey", "#regionkey name comment"),
    ("nation", "n", "nationkey", "#nationkey name #regionkey comment"),
    ("part", "p", "partkey", "#partkey name mfgr brand type #size container $retailprice comment"),
    ("supplier", "s", "suppkey", "#suppkey name address #nationkey phone $acctbal comment"),
    ("partsupp", "ps", "partkey suppkey", "#partkey #suppkey #availqty $supplycost comment"),
    ("customer", "c", "custkey",
     "#custkey name address #nationkey phone $acctbal mktsegment comment"),
    ("orders", "o", "orderkey",
     "#orderkey #custkey orderstatus $totalprice @orderdate orderpriority clerk #shippriority \
      comment"),
    ("lineitem", "l", "orderkey linenumber",
     "#orderkey #partkey #suppkey #linenumber $quantity $extendedprice $discount $tax returnflag \
      linestatus @shipdate @commitdate @receiptdate shipinstruct shipmode comment"),
];

const INDEXES: &str = "
    CREATE INDEX by_part ON lineitem (l_partkey, l_suppkey);
    CREATE INDEX by_customer ON orders (o_custkey);
    CREATE INDEX by_supplier ON partsupp (ps_suppkey)";

/// The values that the standard gives for validation.
#[rustfmt::skip]
const PARAMETERS: [&str; 22] = [
    "90", "15|BRASS|EUROPE", "BUILDING|1995-03-15", "1993-07-01", "ASIA|1994-01-01",
    "1994-01-01|0.06|24", "FRANCE|GERMANY", "BRAZIL|AMERICA|ECONOMY ANODIZED STEEL", "green",
    "1993-10-01", "GERMANY|0.0001", "MAIL|SHIP|1994-01-01", "special|requests", "1995-09-01",
    "1996-01-01", "Brand#45|MEDIUM POLISHED|49|14|23|45|19|3|36|9", "Brand#23|MED BOX", "300",
    "Brand#12|Brand#23|Brand#34|1|10|20", "forest|1994-01-01|CANADA", "SAUDI ARABIA",
    "13|31|23|29|30|18|17",
];

fn lines(table: &str, scale: f64) -> Box<dyn Iterator<Item = String>> {
    macro_rules! of {
        ($generator:ident) => {
            Box::new($generator::new(scale, 1, 1).into_iter().map(|row| row.to_string()))
        };
    }
    match table {
        "region" => of!(RegionGenerator),
        "nation" => of!(NationGenerator),
        "part" => of!(PartGenerator),
        "supplier" => of!(SupplierGenerator),
        "partsupp" => of!(PartSuppGenerator),
        "customer" => of!(CustomerGenerator),
        "orders" => of!(OrderGenerator),
        _ => of!(LineItemGenerator),
    }
}

fn fill(url: &str, engine: Engine, table: &str, scale: f64) {
    let mut lines = lines(table, scale).peekable();
    while lines.peek().is_some() {
        let batch = lines.by_ref().take(100_000).map(|line| line.trim_end_matches('|').to_owned());
        if engine == Engine::Sqlite {
            let rows =
                Vec::from_iter(batch.map(|line| format!("('{}')", line.replace('|', "','"))));
            sql(url, &format!("INSERT INTO {table} VALUES {}", rows.join(",")));
            continue;
        }
        let copied = block_on(async {
            let mut connection = sqlx::PgConnection::connect(url).await?;
            let statement = format!("COPY {table} FROM STDIN (DELIMITER '|')");
            let mut copy = connection.copy_in_raw(&statement).await?;
            copy.send(Vec::from_iter(batch).join("\n").into_bytes()).await?;
            copy.finish().await
        });
        copied.unwrap();
    }
}

/// Makes the tables, and gives their nodes.
fn load(url: &str, engine: Engine, scale: f64) -> Value {
    let mut nodes = json!({});
    for (table, prefix, key, columns) in TABLES {
        let key = Vec::from_iter(key.split(' ').map(|name| format!("{prefix}_{name}")));
        let mut node = json!({ "table": table, "key": key });
        let columns = columns.split(' ').map(|column| {
            let (stored, kind) = match &column[..1] {
                "#" => ("INTEGER", "number"),
                "$" => ("NUMERIC(15, 2)", "number"),
                "@" => ("DATE", "date"),
                _ => ("TEXT", "text"),
            };
            let name = format!("{prefix}_{}", column.trim_start_matches(['#', '$', '@']));
            node["fields"][&name] = json!({ "type": kind });
            format!("{name} {stored} NOT NULL")
        });
        let (columns, key) = (Vec::from_iter(columns).join(", "), key.join(", "));
        sql(url, &format!("CREATE TABLE {table} ({columns}, PRIMARY KEY ({key}))"));
        fill(url, engine, table, scale);
        nodes[table] = node;
    }
    sql(url, INDEXES);
    sql(url, if engine == Engine::Sqlite { "ANALYZE" } else { "VACUUM ANALYZE" });
    nodes
}

fn query(number: usize, engine: Engine) -> String {
    let values = Vec::from_iter(PARAMETERS[number - 1].split('|'));
    let template = tpchgen::q_and_a::queries::query(number as i32).unwrap();
    let mut text = regex!(r":(\d+)")
        .replace_all(template, |found: &Captures| values[found[1].parse::<usize>().unwrap() - 1])
        .replace("day (3)", "day")
        .replace("revenue:s", "revenue");
    let mut rewrite =
        |pattern: &regex::Regex, with: &str| text = pattern.replace_all(&text, with).into();
    rewrite(regex!(r"(?s)create view (.*?) as(.*?);(.*?);.*"), "with $1 as ($2) $3");
    if engine == Engine::Sqlite {
        rewrite(regex!(r"date ('\S+') ([-+]) interval '(\d+)' (\w+)"), "date($1, '$2$3 $4')");
        rewrite(regex!(r"\bdate '"), "'");
        rewrite(regex!(r"extract\(year from (\w+)\)"), "cast(strftime('%Y', $1) as integer)");
        rewrite(regex!(r"substring\((\w+) from 1 for 2\)"), "substr($1, 1, 2)");
        rewrite(regex!(r"(?s)(count\(o_orderkey\))(.*) \(c_custkey, c_count\)"), "$1 as c_count$2");
    }
    // The specification gives these beside the queries' texts.
    let limit = match number {
        3 => " limit 10",
        10 => " limit 20",
        2 | 18 | 21 => " limit 100",
        _ => "",
    };
    text.trim().trim_end_matches(';').to_owned() + limit
}

fn timed(work: impl FnOnce() -> Value) -> (f64, Value) {
    let began = Instant::now();
    let rows = work();
    (began.elapsed().as_secs_f64(), rounded(&rows))
}

fn main() {
    let engines = [(Engine::Sqlite, "sqlite", 0.1), (Engine::Postgres, "postgres", 1.0)];
    let is_asked = |name: &str| std::env::args().any(|argument| argument == name);
    let wants_all = !engines.iter().any(|(_, name, _)| is_asked(name));
    for (engine, name, scale) in engines.into_iter().filter(|one| wants_all || is_asked(one.1)) {
        let site = Site::on_sqlite();
        let url = site.database(engine, "SELECT 1");
        let mut nodes = load(&url, engine, scale);
        // They let every row through, so there is as much to do, and the answers are the same.
        nodes["orders"]["rows"] = "o_orderstatus != caller.barred".into();
        nodes["lineitem"]["rows"] = "l_linestatus != caller.barred".into();
        let limits = json!({ "query": "5m", "call": "5m" });
        let gateway =
            site.serve(json!({ "graph": { "database": url, "nodes": nodes }, "limits": limits }));
        let reader = "--allow mcp/tools:call --allow graph:query --allow graph:field";
        let agents = [gateway.operator(), gateway.agent(&format!("held {reader} --attr barred=X"))];

        println!(
            "{name} at scale {scale}, in seconds: directly, with all permissions, with `rows`"
        );
        // Just after a write to SQLite's file, each query looks at its columns' spellings anew.
        std::thread::sleep(Duration::from_secs(3));
        let mut totals = [0.0; 3];
        for number in 1..=22 {
            let (text, mut times) = (query(number, engine), [(); 3].map(|()| Vec::new()));
            let arguments = json!({ "query": text, "limit": 100_000 });
            for _ in 0..ROUNDS {
                let (took, expected) = timed(|| fetch(&url, &text));
                times[0].push(took);
                for (agent, times) in agents.iter().zip(&mut times[1..]) {
                    let (took, rows) =
                        timed(|| agent.gets("system_sql", &arguments)["rows"].take());
                    assert!(rows == expected, "Q{number} has another answer");
                    times.push(took);
                }
            }
            let medians = times.map(|mut times| {
                times.sort_by(f64::total_cmp);
                times[ROUNDS / 2]
            });
            println!("  Q{number:<2} {medians:6.2?}");
            totals.iter_mut().zip(medians).for_each(|(total, median)| *total += median);
        }
        println!("  all {totals:6.2?}, as multiples {:.2?}", totals.map(|total| total / totals[0]));
    }
}
