//! Who sees which tools and why, and trying one.

use api::connections::BeginConnecting;
use api::tools::{Explain, Explanation, ListViewpoints, Question, Survey, SurveyTools, Surveyed};
use askama::Template;
use mcp::{Era, Members};
use model::{Error, Via};
use runtime::Call;

use super::arguments::{Control, Input, arguments};
use super::{Acted, Done, Screen, Shown, Visit, words};

const ROWS_MAX: usize = 300;

#[derive(Template)]
#[template(path = "console/tools.html")]
struct ToolsPage<'a> {
    v: &'a Visit,
    viewpoints: Vec<String>,
    seen: Vec<Surveyed>,
    hidden: Vec<Surveyed>,
}

#[derive(Template)]
#[template(path = "console/tool.html")]
struct ToolPage<'a> {
    v: &'a Visit,
    tool: Surveyed,
    inputs: Vec<Input>,
    explanation: Option<Explanation>,
    /// Whether it failed, and what it said.
    outcome: Option<(bool, Vec<String>)>,
}

fn description(tool: &Surveyed) -> &str {
    tool.listing["description"].as_str().unwrap_or_default()
}

/// `None` for a tool that is withheld from everyone.
fn access(tool: &Surveyed) -> Option<&'static str> {
    let is_read = tool.listing["annotations"]["readOnlyHint"].as_bool()?;
    Some(if is_read { "read" } else { "write" })
}

async fn named(v: &Visit, caller: Option<String>) -> Result<Surveyed, Error> {
    let alike = v.ask(SurveyTools { survey: Survey { caller, phrase: v.path.id.clone() } }).await?;
    let found = alike.into_iter().find(|tool| tool.name == v.path.id);
    found.ok_or_else(|| Error::NotFound("there is no such tool that you may use".into()))
}

pub async fn list(v: Visit) -> Shown {
    let survey = Survey { caller: v.query.given("as"), phrase: v.query.get("phrase").into() };
    let all = v.ask(SurveyTools { survey }).await?;
    let (seen, hidden) = all.into_iter().partition(|tool| tool.hidden.is_none());
    let viewpoints = v.ask(ListViewpoints {}).await?;
    Ok(Screen::new("Tools", ToolsPage { v: &v, viewpoints, seen, hidden }))
}

async fn page(v: &Visit, outcome: Option<(bool, Vec<String>)>) -> Shown {
    let caller = v.query.given("as");
    let tool = named(v, caller.clone()).await?;
    let explanation =
        v.ask(Explain { question: Question { tool: v.path.id.clone(), caller } }).await.ok();
    let inputs = Input::all(&tool.listing["inputSchema"]);
    Ok(Screen::new(&v.path.id, ToolPage { v, tool, inputs, explanation, outcome }))
}

pub async fn show(v: Visit) -> Shown {
    page(&v, None).await
}

pub async fn call(v: Visit) -> Acted {
    let inputs = Input::all(&named(&v, None).await?.listing["inputSchema"]);
    let call = Call::new(Via::Console, v.path.id.clone(), arguments(&inputs, &v.form)?);
    let reply = v.session().claim().call(call).await.map_err(Error::from)?;
    let (is_error, result) = (reply.is_error(), reply.into_mcp(Era::Legacy));
    let blocks = Members::of(&result).and_then(|result| result.get::<Vec<Members>>("content"));
    let texts: Option<Vec<String>> =
        blocks.iter().flatten().map(|block| block.get("text")).collect();
    let texts = texts.filter(|texts| !texts.is_empty()).unwrap_or_else(|| vec![result.clone()]);
    Ok(Done::Show(page(&v, Some((is_error, texts))).await?))
}
