//! Compiling a condition, a sum or a rule's component for one tool.

use std::collections::{HashMap, HashSet};
use std::fmt::Write as _;
use std::sync::Arc;

use catalog::{Catalog, Tool};
use filtrera::{Diagnostics, Program, Source, Verb};
use indexmap::IndexMap;
use model::ToolPath;
use receipts::Digest;
use regex::regex;
use serde_json::{Map, Value, json};

use super::Compiled;

pub const BEFORE: &str = "OnToolCall";
pub const AFTER: &str = "OnToolResult";

/// Among the first lines of a formula that needs them.
pub const ARGUMENTS_GIVEN: &str = "let arguments = input.arguments\n";
const TOO_EARLY: &str = "only a rule on results calls tools";

/// No argument takes these names, or a caller could say who it is.
const RESERVED: [&str; 8] =
    ["input", "arguments", "tool", "outcome", "caller", "now", "newid", "registry"];

/// By their text, and by the tool's definition if they depend on that.
#[derive(Default)]
pub struct Formulas(HashMap<(String, Option<Digest>), Compiled>);

pub struct Compiler<'a> {
    catalog: &'a Catalog,
    earlier: Option<&'a Formulas>,
    formulas: Formulas,
    /// All the tools of the rule or quota at hand, or none while some of them are not known.
    covered: Vec<Arc<Tool>>,
    /// Those of its tools that a pattern stands for. They need not all have the same arguments.
    matched: IndexMap<ToolPath, Arc<Tool>>,
    /// For each of its formulas, whether the values that it tests for are possible for some tool.
    verdicts: HashMap<String, Result<(), String>>,
    /// For each of its formulas, the arguments that it names and any of `matched` has.
    lenders: HashMap<String, Map<String, Value>>,
}

/// A schema's references point from its own root, which a hook has under `arguments`.
fn rebase(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(rebase),
        Value::Object(members) => {
            if let Some(Value::String(target)) = members.get_mut("$ref")
                && target.starts_with('#')
            {
                target.insert_str(1, "/properties/arguments");
            }
            members.values_mut().for_each(rebase);
        }
        _ => {}
    }
}

fn compile_judge(
    catalog: &Catalog,
    source: Source,
    arguments: &Value,
) -> Result<Arc<Program>, Diagnostics> {
    let components = &catalog.applications.components;
    let program =
        components.compile_rule(source, (&hooks(arguments), &[]), &catalog.connections)?;
    Ok(Arc::new(program.judging("input")))
}

fn hooks(arguments: &Value) -> [(&'static str, Value); 2] {
    let text = json!({ "type": "string" });
    let (truth, both) = (json!({ "type": "boolean" }), ["exposed", "private"]);
    let properties = json!({ "exposed": truth, "private": truth });
    let flow = json!({ "type": "object", "properties": properties, "required": both });
    let hook = |name: &'static str, mut properties: Value| {
        (properties["hook"], properties["tool"]) = (json!({ "const": name }), text.clone());
        properties["arguments"] = arguments.clone();
        properties["flow"] = flow.clone();
        rebase(&mut properties["arguments"]);
        let required =
            Vec::from_iter(properties.as_object().into_iter().flatten().map(|(key, _)| key));
        (name, json!({ "type": "object", "properties": properties, "required": required }))
    };
    [hook(BEFORE, json!({})), hook(AFTER, json!({ "outcome": text, "result": {}, "text": text }))]
}

fn words_of(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_')
}

/// `None` unless it is a rule's component. No tool is at hand, so any use of an argument passes.
pub fn compile_for_any_tool(
    catalog: &Catalog,
    source: &Source,
) -> Option<Result<Program, Diagnostics>> {
    words_of(&source.text).find(|word| [BEFORE, AFTER].contains(word))?;
    let hooks = hooks(&json!({ "type": "object" }));
    Some(catalog.applications.components.compile_rule(
        source.clone(),
        (&hooks, &["arguments"]),
        &catalog.connections,
    ))
}

fn calls(program: &Program) -> bool {
    program.effects.targets(Verb::Call).next().is_some()
}

fn first_error(diagnostics: Diagnostics) -> String {
    let error = diagnostics.0.into_iter().find(|one| one.severity == filtrera::Severity::Error);
    let parts = error.into_iter().flat_map(|error| [error.message].into_iter().chain(error.hint));
    Vec::from_iter(parts).join("; ")
}

fn all_errors(diagnostics: Diagnostics) -> String {
    format!("it does not compile:\n{diagnostics}")
}

impl<'a> Compiler<'a> {
    pub fn new(catalog: &'a Catalog, earlier: Option<&'a Formulas>) -> Self {
        Self {
            catalog,
            earlier,
            formulas: Formulas::default(),
            covered: Vec::new(),
            matched: IndexMap::new(),
            verdicts: HashMap::new(),
            lenders: HashMap::new(),
        }
    }

    /// Begins a rule or quota on these tools. A value that one tool lacks may be another's, so
    /// none is refused unless these are all of them.
    pub fn cover<'t>(
        &mut self,
        tools: impl Iterator<Item = &'t Arc<Tool>>,
        matched: Vec<Arc<Tool>>,
        is_complete: bool,
    ) {
        self.matched = matched.into_iter().map(|tool| (tool.path.clone(), tool)).collect();
        self.lenders.clear();
        self.covered = tools.filter(|_| is_complete).cloned().collect();
        self.verdicts.clear();
    }

    pub fn finish(self) -> Formulas {
        self.formulas
    }

    fn once(
        &mut self,
        key: (String, Option<Digest>),
        compile: impl FnOnce(&Catalog) -> Compiled,
    ) -> Compiled {
        let earlier = || self.earlier.and_then(|formulas| formulas.0.get(&key)).cloned();
        if let Some(known) = self.formulas.0.get(&key) {
            return known.clone();
        }
        // A tool that it calls, or could not find, may have changed.
        let stands =
            |known: &Compiled| known.as_ref().is_ok_and(|one| !calls(one)) || key.1.is_none();
        let compiled = earlier().filter(stands).unwrap_or_else(|| compile(self.catalog));
        self.formulas.0.entry(key).or_insert(compiled).clone()
    }

    /// The arguments that `code` names, and that only other tools of the same pattern have.
    fn lacking(&mut self, code: &str, tool: &Tool) -> Map<String, Value> {
        if !self.matched.contains_key(&tool.path) {
            return Map::new();
        }
        let named = self.lenders.entry(code.into()).or_insert_with(|| {
            let words = HashSet::<&str>::from_iter(words_of(code));
            let all = self.matched.values().filter_map(|one| one.input()["properties"].as_object());
            let named = all
                .flatten()
                .filter(|(name, _)| words.contains(&***name) && !RESERVED.contains(&&***name));
            // A reference would lead nowhere in another schema.
            let whole = |schema: &Value| {
                if schema.to_string().contains("\"$ref\"") { json!({}) } else { schema.clone() }
            };
            named
                .filter(|(name, _)| *name != "flow")
                .map(|(name, schema)| (name.clone(), whole(schema)))
                .collect()
        });
        let own = &tool.input()["properties"];
        named.clone().into_iter().filter(|(name, _)| own.get(name).is_none()).collect()
    }

    /// Compiles against the tool's schema or, failing that, as if what it lacks were optional.
    fn for_tool(
        &mut self,
        (key, code): (&str, &str),
        tool: &Tool,
        compile: impl Fn(&Catalog, &Value) -> Compiled,
    ) -> Compiled {
        self.once((key.into(), Some(tool.digest)), |all| compile(all, tool.input())).or_else(
            |fault| {
                let lacking = self.lacking(code, tool);
                if lacking.is_empty() {
                    return Err(fault);
                }
                self.once((format!("{key} {}", json!(lacking)), Some(tool.digest)), |all| {
                    let mut schema = tool.input().clone();
                    lacking.into_iter().for_each(|(name, one)| schema["properties"][name] = one);
                    compile(all, &schema)
                })
            },
        )
    }

    /// Whether a condition needs an argument that `tool` lacks, and has no other way to hold.
    pub fn cannot_hold(&mut self, text: &str, tool: &Tool) -> bool {
        let has_a_way = words_of(text).any(|word| ["or", "not", "match"].contains(&word));
        let names = regex!(r#"'[^']*'|"[^"]*"|\.\w+"#)
            .replace_all(&text.replace("arguments.", ""), " ")
            .into_owned();
        !has_a_way && !self.lacking(&names, tool).is_empty()
    }

    /// An expression of the type `wanted`, in which each argument goes by its name.
    pub fn formula(&mut self, text: &str, wanted: &str, tool: &Tool) -> Compiled {
        let compile = |compiler: &mut Self, tool: &Tool| compiler.one_formula(text, wanted, tool);
        self.among_covered(format!("{wanted} {text}"), tool, compile, first_error)
    }

    pub fn component(&mut self, id: &str, tool: &Tool) -> Compiled {
        let compile = |compiler: &mut Self, tool: &Tool| compiler.one_component(id, tool);
        self.among_covered(id.into(), tool, compile, all_errors)
    }

    /// Compiles for `tool`, unless the code tests for a value that no covered tool takes.
    fn among_covered(
        &mut self,
        key: String,
        tool: &Tool,
        compile: impl Fn(&mut Self, &Tool) -> Compiled,
        explain: fn(Diagnostics) -> String,
    ) -> Compiled {
        let program = compile(self, tool)?;
        if !self.verdicts.contains_key(&key) {
            // A tool that it does not compile for is a fault already, and says nothing of values.
            let variants = self.covered.clone().into_iter().map(|tool| compile(self, &tool));
            let variants = variants.collect::<Result<Vec<_>, _>>().unwrap_or_default();
            let verdict =
                Program::check_choices(&Vec::from_iter(variants.iter().map(|one| &**one)));
            self.verdicts.insert(key.clone(), verdict.map_err(explain));
        }
        self.verdicts[&key].clone().map(|()| program)
    }

    fn one_formula(&mut self, text: &str, wanted: &str, tool: &Tool) -> Compiled {
        let compile = |catalog: &Catalog, schema: &Value| {
            let mut code =
                String::from("import 'text'\nimport 'math'\nimport 'dates'\nimport 'maps'\n");
            let _ = writeln!(code, "param input: {BEFORE}\nlet tool = input.tool");
            code.extend(schema.is_object().then_some(ARGUMENTS_GIVEN));
            let is_free = schema["properties"].get("flow").is_none();
            code.extend(is_free.then_some("let flow = input.flow\n"));
            let names =
                schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name);
            for name in
                names.filter(|name| filtrera::is_name(name) && !RESERVED.contains(&&***name))
            {
                let _ = writeln!(code, "let {name} = arguments.{name}");
            }
            let indented = text.trim().replace('\n', "\n  ");
            let _ = write!(code, "let outcome: {wanted} =\n  {indented}\nfrom outcome");
            let program = compile_judge(catalog, Source::new("rule", &code), schema);
            Some(program.map_err(first_error)?)
                .filter(|one| !calls(one))
                .ok_or_else(|| TOO_EARLY.into())
        };
        let mut words = text.split(|c: char| !c.is_alphanumeric() && !"._".contains(c));
        let is_both =
            |word: &&str| RESERVED.contains(word) && tool.input()["properties"].get(word).is_some();
        if let Some(word) = words.find(is_both) {
            return Err(format!(
                "`{word}` is built in, and is an argument too; write `arguments.{word}` for that"
            ));
        }
        // One that reads no argument serves every tool.
        let key = format!("{wanted} {text}");
        let general = self.once((key.clone(), None), |all| compile(all, &Value::Null));
        general.or_else(|_| self.for_tool((&key, text), tool, compile))
    }

    fn one_component(&mut self, id: &str, tool: &Tool) -> Compiled {
        let source = self.catalog.applications.components.source(id);
        let source = source.ok_or_else(|| format!("there is no component `{id}`"))?;
        self.for_tool((id, &source.text), tool, |catalog, schema| {
            let program = compile_judge(catalog, source.clone(), schema).map_err(all_errors)?;
            match program.tag("input", "hook") {
                Some(BEFORE) if calls(&program) => Err(TOO_EARLY.into()),
                Some(BEFORE | AFTER) => Ok(program),
                _ => Err(format!("`{id}` needs `param input: {BEFORE}`, or `{AFTER}`")),
            }
        })
    }
}
