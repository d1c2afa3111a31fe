//! The manual, the schemas and the deployment files say what the binary does.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use crate::harness::*;

fn pages() -> Vec<String> {
    let docs = fs::read_dir(repository().join("docs")).unwrap();
    let docs = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let all = docs.chain(["README.md", "CONTRIBUTING.md"].map(String::from));
    all.filter(|page| page.ends_with(".md")).collect()
}

fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error}"))
}

fn schema(site: &Site, name: &str) -> Value {
    serde_json::from_str(&site.ok(&format!("schema {name}")).out).unwrap()
}

/// Each object that allows no other keys, inside a document that reaches it with a wrong one.
fn closed_objects(schema: &Value, wrap: &dyn Fn(Value) -> Value, all: &mut Vec<(Value, Value)>) {
    if schema["additionalProperties"] == false {
        all.push((wrap(json!({ "wrong": 1 })), schema["properties"].clone()));
    } else if schema["additionalProperties"].is_object() {
        closed_objects(&schema["additionalProperties"], &|one| wrap(json!({ "a": one })), all);
    }
    for alternative in schema["anyOf"].as_array().into_iter().flatten() {
        closed_objects(alternative, wrap, all);
    }
    if schema["items"].is_object() {
        closed_objects(&schema["items"], &|one| wrap(json!([one])), all);
    }
    for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
        closed_objects(inner, &|one| wrap(json!({ key: one })), all);
    }
}

#[test]
fn the_schemas_have_exactly_the_keys_that_the_parser_takes() {
    let site = Site::on_sqlite();
    for (name, file, line) in
        [("config", "counterfoil.yaml", "check"), ("app", "app/h_app.yaml", "check app")]
    {
        let mut objects = Vec::new();
        closed_objects(&schema(&site, name), &|whole| whole, &mut objects);
        assert!(objects.len() > 8);
        for (document, properties) in objects {
            site.write(file, format!("{document:#}"));
            let said = site.fails(line);
            let keys = said.split_once("can be one of: ").unwrap_or_else(|| panic!("{said}")).1;
            let taken = keys.trim().split(", ");
            let listed = properties.as_object().unwrap().keys().map(String::as_str);
            assert_eq!(BTreeSet::from_iter(taken), BTreeSet::from_iter(listed), "{document}");
        }
        site.write("counterfoil.yaml", "{}");
    }
}

#[test]
fn every_example_file_fits_its_schema() {
    let site = Site::on_sqlite();
    site.ok("init");
    site.ok("app new fresh");
    assert_has(site.read("fresh/h_app.yaml"), "$schema=h_app.schema.json");
    let schemas = ["counterfoil.schema.json", "fresh/h_app.schema.json"]
        .map(|path| serde_json::from_str::<Value>(&site.read(path)).unwrap());
    let [config, app] = schemas.each_ref().map(|one| jsonschema::validator_for(one).unwrap());
    assert!(!config.is_valid(&json!({ "connections": { "a": { "alow": "all" } } })));

    let written = [site.read("counterfoil.yaml"), site.read("fresh/h_app.yaml")];
    let files = ["examples/shop/counterfoil.yaml", "deploy/counterfoil.yaml"].map(shipped);
    let shown = pages().into_iter().flat_map(|page| blocks(&page));
    let shown = shown.filter(|(info, _)| info.starts_with("yaml")).map(|(_, text)| text);
    let mut checked = 0;
    for text in shown.chain(written).chain(files) {
        let mut file = yaml(text.split("\n---").next().unwrap());
        let has = |key: &str| file.get(key).is_some();
        let is_app = ["components", "ingresses", "views", "jobDefinitions"].into_iter().any(has);
        // Connectors, resources and tests are files of other kinds.
        if !is_app && (has("id") || has("uri") || !file.is_object()) {
            continue;
        }
        if is_app {
            file["id"] = "shop".into();
        }
        if let Err(error) = if is_app { &app } else { &config }.validate(&file) {
            panic!("{error}, in\n{text}");
        }
        checked += 1;
    }
    assert!(checked > 20);
}

#[test]
fn every_command_and_link_in_the_manual_exists() {
    let (site, mut commands) = (Site::on_sqlite(), BTreeSet::new());
    let command = regex::Regex::new(r"(?:^|[`|$] ?|\n)counterfoil ([a-z][^`#>|\n\\]*)").unwrap();
    let link = regex::Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    for page in pages() {
        let text = shipped(&page);
        // These are the first words of signed statements.
        let is_statement = |line: &str| {
            ["chain", "head", "records", "no records"].iter().any(|w| line.starts_with(w))
        };
        let lines = command.captures_iter(&text).map(|found| found[1].trim().to_owned());
        commands.extend(lines.filter(|line| !is_statement(line)));
        for found in link.captures_iter(&text) {
            let here = repository().join(&page);
            let target = if found[1].is_empty() { here } else { here.with_file_name(&found[1]) };
            assert!(target.exists(), "{page}: {}", &found[0]);
            let Some(anchor) = found.get(2) else { continue };
            let headings = fs::read_to_string(target).unwrap().to_lowercase();
            let headings = headings.replace(['`', ',', '\''], "").replace(' ', "-");
            assert!(
                headings.contains(&format!("#-{}\n", anchor.as_str())),
                "{page}: {}",
                &found[0]
            );
        }
    }
    assert!(commands.len() > 60);
    site.write("key.txt", format!("01{}", "0".repeat(62)));
    let is_wrong = |line: &String| {
        let words = Vec::from_iter(line.split(' ').take_while(|word| *word != "…"));
        let line =
            words.join(" ").replace("SEQ", "1").replace("CLIENT", "cursor").replace("JSON", "{}");
        site.run(&format!("{line} --help")).code != 0
    };
    assert_eq!(Vec::from_iter(commands.into_iter().filter(is_wrong)), [""; 0]);
}

#[test]
fn the_shell_examples_that_need_no_provider_run_as_they_are_written() {
    let site = Site::on_sqlite();
    let up = Fixture::http(&site, "docs", &["read_text_file"]);
    let roles = json!({ "reader": ["mcp/tools:call"] });
    let gateway = site.serve(json!({ "connections": { "docs": up.connection() }, "roles": roles }));
    gateway.operator().says("docs_read_text_file", "{}");
    site.write("home/.local/share/bash-completion/completions/other", "");

    let own = std::path::Path::new(env!("CARGO_BIN_EXE_counterfoil")).with_file_name("");
    let path = format!("{}:{}", own.display(), std::env::var("PATH").unwrap());
    for page in ["receipts", "operations", "install", "authority"] {
        let blocks = blocks(&format!("docs/{page}.md")).into_iter();
        for (_, script) in blocks.filter(|(info, text)| info == "sh" && !text.contains("cargo ")) {
            let mut shell = Command::new("sh");
            shell.args(["-ec", &script]).current_dir(site.path("")).env_clear();
            let ran = shell.env("PATH", &path).env("HOME", site.path("home")).output().unwrap();
            assert!(ran.status.success(), "{script}\n{}", ran.stderr.escape_ascii());
        }
    }
    let completions = site.read("home/.local/share/bash-completion/completions/counterfoil");
    assert_has(completions, "--log-requests");
}

#[test]
fn the_deployment_files_name_a_gateway_that_starts_and_answers_its_probes() {
    let site = Site::on_sqlite();
    site.write("counterfoil.yaml", shipped("deploy/counterfoil.yaml"));
    site.ok("check");

    let objects = Vec::from_iter(shipped("deploy/kubernetes.yaml").split("\n---\n").map(yaml));
    site.write("counterfoil.yaml", objects[0]["data"]["counterfoil.yaml"].as_str().unwrap());
    let gateway = site.start("serve --listen 127.0.0.1:0");
    let kubelet = Agent::new(&gateway.url, "").with("host", "10.1.2.3:7070");
    let container = &objects[2]["spec"]["template"]["spec"]["containers"][0];
    for probe in ["readinessProbe", "livenessProbe"] {
        assert_eq!(kubelet.get(container[probe]["httpGet"]["path"].as_str().unwrap()).status, 200);
    }
    assert_eq!(kubelet.get("/mcp").status, 403);
}
