//! `run`, the limits on a run, and the manual's examples.

use crate::harness::*;

#[test]
fn run_prints_the_result_and_finds_modules_beside_the_file() {
    let site = Site::new();
    site.write("lib/twice.module.hrc", "\u{feff}export twice (n: number) |> n * 2\r\n");
    site.write(
        "src/a.hrc",
        "import { twice } from '../lib/twice.module.hrc'\nparam n: number\nfrom n twice",
    );
    assert_eq!(
        site.ok(r#"run src/a.hrc --args '{"n":9007199254740993}'"#).out,
        "18014398509481986\n"
    );
    assert_has(site.fails("run src/a.hrc"), "`n` is required");
    site.write("src/no.hrc", "from { error = { code = 'NO' } }");
    assert_has(site.fails("run src/no.hrc"), "error record");

    assert_has(site.ok("check src/a.hrc").out, "needs no permission");
    site.write("src/a.hrc", "let a = b\nfrom c");
    assert_eq!(site.fails("run src/a.hrc").matches("--> src/a.hrc:").count(), 2);
}

#[test]
fn a_greedy_program_is_stopped_while_other_calls_go_on() {
    let site = Site::new();
    let endless = "let xs = 1 repeat 100000 buffer\nfrom xs select (x => xs sum) sum";
    let hungry = "from 1 repeat 100 reduce 'x' using (s, n) => s + s";
    site.app("a", &[("endless", endless), ("hungry", hungry), ("quick", "from 1")]);
    let serve = |limits: Value| site.serve(json!({ "apps": ["a"], "limits": limits }));

    let gateway = serve(json!({ "fuel": 500_000, "memory": "16 MiB" }));
    assert_has(gateway.operator().complains("apps_a_endless", "{}"), "limits.fuel");
    gateway.stop();
    let gateway = serve(json!({ "fuel": u64::MAX, "memory": "16 MiB", "call": "5s" }));
    let agent = gateway.operator();
    assert_has(agent.complains("apps_a_hungry", "{}"), "limits.memory");
    let unfinished = || {
        site.json("receipts list --outcome unknown")
            .as_array()
            .unwrap()
            .iter()
            .filter(|r| r["micros"].is_null())
            .count()
    };
    at_once(5, |thread| match thread {
        0 => {
            eventually("all are running", || unfinished() == 4);
            (0..20).for_each(|_| drop(agent.says("apps_a_quick", "{}")));
            assert_eq!(unfinished(), 4);
        }
        _ => assert_has(agent.complains("apps_a_endless", "{}"), "limits.call"),
    });
    let threads = || std::fs::read_dir(format!("/proc/{}/task", gateway.child.id())).unwrap();
    let is_component = |task: std::fs::DirEntry| {
        std::fs::read_to_string(task.path().join("comm")).is_ok_and(|name| name == "component\n")
    };
    eventually("their threads have ended", || !threads().flatten().any(is_component));
}

#[test]
fn each_example_in_the_language_reference_gives_what_it_says() {
    let site = Site::new();
    let examples = Vec::from_iter(
        blocks("docs/language.md").into_iter().filter(|(info, _)| info == "filtrera"),
    );
    assert!(examples.len() >= 10);
    for (_, code) in examples {
        let (_, expected) =
            code.rsplit_once("// gives ").unwrap_or_else(|| panic!("no result for {code}"));
        site.write("example.hrc", &code);
        assert_eq!(site.ok("run example.hrc").out, expected, "{code}");
    }
}

#[test]
fn the_tutorial_works_as_it_is_written() {
    let site = Site::new();
    site.database(Engine::Sqlite, &shipped("examples/shop/shop.sql"));
    std::fs::rename(site.path("user.db"), site.path("shop.db")).unwrap();
    let (mut gateway, mut said) = (None, String::new());
    for (info, body) in blocks("docs/tutorial.md") {
        match info.split_once(' ') {
            Some((_, "counterfoil.yaml")) => {
                site.write("counterfoil.yaml", site.read("counterfoil.yaml") + &body)
            }
            Some((_, file)) => site.write(file, body),
            None if info == "text" => assert_has(&said, body.trim_end().trim_end_matches('…')),
            None => {
                for line in body
                    .replace("\\\n", "")
                    .lines()
                    .map(|line| line.strip_prefix("counterfoil ").unwrap())
                {
                    match line.split(" #").next().unwrap().trim() {
                        "serve" => gateway = Some(site.start("serve --listen 127.0.0.1:0")),
                        line => said = site.ok(line).out,
                    }
                }
            }
        }
    }
    assert!(gateway.is_some());
}
