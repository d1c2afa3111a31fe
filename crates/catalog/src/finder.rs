//! Finding tools by words, for a caller who has more of them than a model can hold.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use bm25::{Embedder, EmbedderBuilder, Scorer, Tokenizer};
use rust_stemmers::{Algorithm, Stemmer};
use serde_json::Value;

/// A word of a tool's name says more about it than one of its description.
const NAME_WEIGHT: usize = 2;
const QUERY_WORDS_MAX: usize = 48;
const STOP_WORDS: &str = "a about am an and any are as at be been but by can could did do does \
    for from give had has have he help her his how i if in into is it its like looking me my need \
    of on or our please provide s she should so some that the their them there these they this \
    those to us want was we were what when where which who will with would you your";

/// Splits `listOpenIssues` and `list_open_issues` alike, and takes words by their stems.
struct Words;

impl Tokenizer for Words {
    fn tokenize(&self, text: &str) -> Vec<String> {
        static STOP: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());
        let stemmer = Stemmer::create(Algorithm::English);
        let words = text.split(|c: char| !c.is_alphanumeric()).flat_map(|word| {
            let humps = word.char_indices().zip(word.chars().skip(1));
            let humps = humps.filter(|((_, one), next)| one.is_lowercase() && next.is_uppercase());
            let inner = humps.map(|((at, one), _)| at + one.len_utf8());
            let cuts = Vec::from_iter([0].into_iter().chain(inner).chain([word.len()]));
            Vec::from_iter(cuts.windows(2).map(|cut| word[cut[0]..cut[1]].to_lowercase()))
        });
        let telling = words.filter(|word| !word.is_empty() && !STOP.contains(&**word));
        telling.map(|word| stemmer.stem(&word).into()).collect()
    }
}

/// BM25 over names, titles, descriptions and the names of parameters.
pub struct Finder {
    embedder: Embedder<u32, Words>,
    /// For each word, the tools that have it and what it adds to their scores.
    postings: HashMap<u32, Vec<(usize, f32)>>,
    tools: usize,
}

impl Finder {
    /// `tools` are entries of `tools/list`.
    pub fn new(tools: impl Iterator<Item = Value>) -> Self {
        let texts = Vec::from_iter(tools.map(|tool| {
            let text = |key: &str| tool[key].as_str().unwrap_or_default();
            let parameters = tool["inputSchema"]["properties"].as_object().into_iter().flatten();
            let parts =
                [text("name"); NAME_WEIGHT].into_iter().chain([text("title"), text("description")]);
            Vec::from_iter(parts.chain(parameters.map(|(name, _)| &**name))).join(" ")
        }));
        let corpus = Vec::from_iter(texts.iter().map(String::as_str));
        let embedder =
            EmbedderBuilder::<u32, _>::with_tokenizer_and_fit_to_corpus(Words, &corpus).build();
        let embeddings = Vec::from_iter(corpus.iter().map(|text| embedder.embed(text)));
        let mut scorer = Scorer::<usize, u32>::new();
        embeddings.iter().enumerate().for_each(|(tool, one)| scorer.upsert(&tool, one.clone()));
        // Scores are sums over words, so each word's part is worked out here, once.
        let mut postings = HashMap::<_, Vec<_>>::new();
        for (tool, embedding) in embeddings.iter().enumerate() {
            let words = HashMap::<_, _>::from_iter(embedding.iter().map(|word| (word.index, word)));
            for word in words.into_values() {
                let score = scorer.score(&tool, &bm25::Embedding(vec![word.clone()]));
                postings.entry(word.index).or_default().extend(score.map(|score| (tool, score)));
            }
        }
        Self { embedder, postings, tools: texts.len() }
    }

    /// The positions of the tools that match, the best first.
    pub fn find(&self, query: &str) -> impl Iterator<Item = usize> + use<> {
        let mut scores = vec![0.0_f32; self.tools];
        let words = self.embedder.embed(&format!("{query:.2000}"));
        let words = indexmap::IndexSet::<_>::from_iter(words.indices().take(QUERY_WORDS_MAX));
        for (tool, score) in words.into_iter().filter_map(|word| self.postings.get(word)).flatten()
        {
            scores[*tool] += score;
        }
        let mut found = Vec::from_iter((0..self.tools).filter(|tool| scores[*tool] > 0.0));
        found.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
        found.into_iter()
    }
}
