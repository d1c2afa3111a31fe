//! `docs/recipes.md`.

use crate::harness::*;

#[test]
fn each_recipe_does_what_it_says() {
    let recipes = sections("docs/recipes.md");
    assert_eq!(recipes.len(), 9);
    for blocks in recipes {
        let site = Site::new();
        let (mut config, _billing) = site.sample_shop();
        let (transcript, files) = blocks.split_last().unwrap();
        for (_, text) in files {
            match text.lines().next().unwrap().trim_start_matches(['#', '/', ' ']) {
                "counterfoil.yaml" => {
                    let added: serde_json::Map<_, _> = serde_saphyr::from_str(text).unwrap();
                    for (key, value) in added {
                        match (&mut config[&key], value) {
                            (Value::Array(all), Value::Array(more)) => all.extend(more),
                            (slot, value) => *slot = value,
                        }
                    }
                }
                path => site.write(path, text),
            }
        }
        let _gateway = site.serve(config);
        assert!(site.signals().is_empty(), "{}", site.json("signals"));
        site.follow(&transcript.1);
    }
}
