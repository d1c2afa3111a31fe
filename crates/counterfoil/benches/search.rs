//! How often a right tool is among the first five, beside plain BM25, and how long a search takes.
//!
//! Usage: `cargo bench --bench search -- RESTGPT METATOOL`, with checkouts of the two public sets.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use bm25::{EmbedderBuilder, Scorer, Tokenizer};
use catalog::Finder;
use serde_json::{Value, json};

type Outcome<T> = Result<T, Box<dyn Error>>;

struct Set {
    name: String,
    tools: Vec<Value>,
    /// Each with the positions of the tools that are right for it.
    queries: Vec<(String, Vec<usize>)>,
}

/// Words in lower case, and nothing more.
struct Plain;

impl Tokenizer for Plain {
    fn tokenize(&self, text: &str) -> Vec<String> {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect()
    }
}

fn read(path: &Path) -> Outcome<Value> {
    Ok(serde_json::from_slice(&std::fs::read(path)?)?)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn rest_bench(folder: &Path, name: &str) -> Outcome<Set> {
    let document = read(&folder.join(format!("specs/{name}_oas.json")))?;
    let (mut routes, mut tools) = (Vec::new(), Vec::new());
    for (path, item) in document["paths"].as_object().into_iter().flatten() {
        for (method, operation) in item.as_object().into_iter().flatten() {
            if operation["responses"].is_object() {
                let description =
                    ["summary", "description"].map(|key| text(&operation[key])).join(" ");
                routes.push(format!("{} {path}", method.to_uppercase()));
                tools.push(json!({ "name": operation["operationId"], "description": description }));
            }
        }
    }
    let cases = read(&folder.join(format!("datasets/{name}.json")))?;
    let queries = cases.as_array().into_iter().flatten().map(|case| {
        let steps = case["solution"].as_array().into_iter().flatten();
        let right = steps.filter_map(|step| routes.iter().position(|one| one == text(step).trim()));
        (text(&case["query"]).into(), right.collect())
    });
    Ok(Set { name: format!("RestBench {name}"), queries: queries.collect(), tools })
}

fn meta_tool(folder: &Path) -> Outcome<Set> {
    let described = read(&folder.join("dataset/plugin_des.json"))?;
    let described = described.as_object().into_iter().flatten();
    let tools = Vec::from_iter(
        described.map(|(name, about)| json!({ "name": name, "description": about })),
    );
    let mut queries = Vec::new();
    for row in csv::Reader::from_path(folder.join("dataset/data/all_clean_data.csv"))?.deserialize()
    {
        let (query, tool): (String, String) = row?;
        queries.push((query, Vec::from_iter(tools.iter().position(|one| one["name"] == tool))));
    }
    Ok(Set { name: "MetaTool".into(), tools, queries })
}

impl Set {
    fn share_found<I: Iterator<Item = usize>>(&self, find: impl Fn(&str) -> I) -> f64 {
        let hits = self
            .queries
            .iter()
            .filter(|(query, right)| find(query).take(5).any(|one| right.contains(&one)));
        100.0 * hits.count() as f64 / self.queries.len() as f64
    }

    fn report(&self) {
        let finder = Finder::new(self.tools.iter().cloned());
        let texts = Vec::from_iter(
            self.tools
                .iter()
                .map(|one| format!("{} {}", text(&one["name"]), text(&one["description"]))),
        );
        let texts = Vec::from_iter(texts.iter().map(String::as_str));
        let embedder =
            EmbedderBuilder::<u32, _>::with_tokenizer_and_fit_to_corpus(Plain, &texts).build();
        let mut scorer = Scorer::<usize>::new();
        texts
            .iter()
            .enumerate()
            .for_each(|(tool, text)| scorer.upsert(&tool, embedder.embed(text)));

        let ours = self.share_found(|query| finder.find(query));
        let plain = self.share_found(|query| {
            scorer.matches(&embedder.embed(query)).into_iter().map(|one| one.id)
        });
        let (name, tools, queries) = (&self.name, self.tools.len(), self.queries.len());
        println!("| {name} | {tools} | {queries} | {ours:.1}% | {plain:.1}% |");
    }
}

fn main() -> Outcome<()> {
    let folders = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let [rest, meta] = &folders[..] else {
        return Err("name the folders of RestGPT and MetaTool".into());
    };
    let sets = [
        rest_bench(rest.as_ref(), "tmdb")?,
        rest_bench(rest.as_ref(), "spotify")?,
        meta_tool(meta.as_ref())?,
    ];
    println!("| | tools | queries | ours | plain BM25 |\n|---|--:|--:|--:|--:|");
    sets.iter().for_each(Set::report);

    let began = Instant::now();
    let finder = Finder::new(sets.iter().flat_map(|set| &set.tools).cycle().take(10_000).cloned());
    let built = began.elapsed();
    let mut times = Vec::from_iter(sets.iter().flat_map(|set| &set.queries).map(|(query, _)| {
        let began = Instant::now();
        std::hint::black_box(finder.find(query).next());
        began.elapsed()
    }));
    times.sort();
    let [median, p99] = [50, 99].map(|percent| times[times.len() * percent / 100]);
    println!("\n10,000 tools: indexed in {built:.0?}; a search takes {median:.2?}, p99 {p99:.2?}");
    Ok(())
}
