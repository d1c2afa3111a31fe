mod acts;
mod behaviour;
mod cases;
mod greed;
mod messages;
mod queries;
mod rules;

use serde_json::Value as Json;

use crate::{Diagnostics, Environment, Failure, Isolated, Limits, Program, Source};

fn compile(source: &str) -> Result<Program, Diagnostics> {
    Program::compile(Source::new("test.hrc", source), &Environment::default())
}

fn run(source: &str, arguments: &str) -> Result<Json, Failure> {
    let program = compile(source).unwrap_or_else(|diagnostics| panic!("{diagnostics}"));
    let output = program.run(arguments, &Isolated::default(), Limits::default())?;
    Ok(serde_json::from_str(&output.json).unwrap())
}
