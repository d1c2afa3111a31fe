//! Doing what a page of the manual says.

use super::*;

/// A fenced block's language and its text.
type Block = (String, String);

fn fenced(text: &str) -> Vec<Block> {
    let split = text.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    split.map(|(language, text)| (language.into(), text.into())).collect()
}

pub fn shipped(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

pub fn blocks(page: &str) -> Vec<Block> {
    fenced(&shipped(page))
}

/// The blocks of each `##` section.
pub fn sections(page: &str) -> Vec<Vec<Block>> {
    shipped(page).split("\n## ").skip(1).map(fenced).collect()
}

impl Site {
    /// Runs each `$ counterfoil …` line, and looks for the lines below it in what it prints.
    pub fn follow(&self, transcript: &str) {
        for step in transcript.split("$ counterfoil ").skip(1) {
            let (line, expected) = step.split_once('\n').unwrap();
            let run = if expected.is_empty() { self.ok(line) } else { self.run(line) };
            let printed = (run.out + &run.err).replace("\\\"", "\"");
            expected.lines().for_each(|part| assert_has(&printed, part));
        }
    }

    /// Copies the sample shop here, and gives its configuration and its billing API.
    pub fn sample_shop(&self) -> (Value, Provider) {
        let mut copy = std::process::Command::new("cp");
        copy.arg("-R").arg(repository().join("examples/shop/.")).arg(self.path(""));
        assert!(copy.status().unwrap().success());
        sql(&format!("sqlite:{}?mode=rwc", self.path("shop.db").display()), &self.read("shop.sql"));

        let billing = Provider::start(|seen| {
            let refund = serde_json::from_str(&seen.body).unwrap_or(json!({ "amount": 0 }));
            reply(200, json!({ "refunded": refund["amount"] }))
        });
        let mut config: Value = serde_saphyr::from_str(&self.read("counterfoil.yaml")).unwrap();
        config["connections"]["billing"]["base_url"] = billing.url.clone().into();
        (config, billing)
    }

    /// Makes `config` use this kind of store.
    pub fn stored_in(&self, engine: Engine, mut config: Value) -> Value {
        if engine == Engine::Postgres {
            config["database"] = Database::create().into();
        }
        config
    }
}
