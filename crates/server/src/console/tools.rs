//! Who sees which tools and why, and trying one.

use askama::Template;
use gateway::admin::{Explanation, Question, Surveyed};
use gateway::{Call, Error, Route};
use mcp::{Era, Members};

use super::arguments::{Control, Input, arguments};
use super::{Acted, Done, Screen, Shown, Visit, words};

const ROWS_MAX: usize = 300;

#[derive(Template)]
#[template(path = "console/tools.html")]
struct List<'a> {
    v: &'a Visit,
    viewpoints: Vec<String>,
    seen: Vec<Tool>,
    hidden: Vec<Tool>,
}

#[derive(Template)]
#[template(path = "console/tool.html")]
struct One<'a> {
    v: &'a Visit,
    tool: Tool,
    inputs: Vec<Input>,
    explanation: Option<Explanation>,
    /// Whether it failed, and what it said.
    outcome: Option<(bool, Vec<String>)>,
}

struct Tool(Surveyed);

impl Tool {
    fn description(&self) -> &str {
        self.0.listing["description"].as_str().unwrap_or_default()
    }

    /// Empty for a tool that is withheld from everyone.
    fn access(&self) -> &str {
        let is_read = self.0.listing["annotations"]["readOnlyHint"].as_bool();
        is_read.map_or("", |is_read| if is_read { "read" } else { "write" })
    }

    fn named(v: &Visit, caller: Option<&str>) -> Result<Self, Error> {
        let found = v.session.survey(caller, |name| name == v.path.id)?.pop();
        found
            .map(Self)
            .ok_or_else(|| Error::NotFound("there is no such tool that you may use".into()))
    }
}

pub async fn list(v: Visit) -> Shown {
    let phrase = v.query.get("phrase").trim().to_lowercase();
    let all = v
        .session
        .survey(v.query.given("as").as_deref(), |name| name.to_lowercase().contains(&phrase))?;
    let (seen, hidden) = all.into_iter().map(Tool).partition(|tool| tool.0.hidden.is_none());
    Ok(Screen::new("Tools", List { v: &v, viewpoints: v.session.viewpoints(), seen, hidden }))
}

fn page(v: &Visit, outcome: Option<(bool, Vec<String>)>) -> Shown {
    let caller = v.query.given("as");
    let tool = Tool::named(v, caller.as_deref())?;
    let explanation = v.session.explain(&Question { tool: v.path.id.clone(), caller }).ok();
    let inputs = Input::all(&tool.0.listing["inputSchema"]);
    Ok(Screen::new(&v.path.id, One { v, tool, inputs, explanation, outcome }))
}

pub async fn show(v: Visit) -> Shown {
    page(&v, None)
}

pub async fn call(v: Visit) -> Acted {
    let inputs = Input::all(&Tool::named(&v, None)?.0.listing["inputSchema"]);
    let call = Call::new(Route::Console, v.path.id.clone(), arguments(&inputs, &v.form)?);
    let reply = v.session.claim().call(call).await.map_err(Error::from)?;
    let (is_error, result) = (reply.is_error(), reply.into_mcp(Era::Legacy));
    let blocks = Members::of(&result).and_then(|result| result.get::<Vec<Members>>("content"));
    let texts: Option<Vec<String>> =
        blocks.iter().flatten().map(|block| block.get("text")).collect();
    let texts = texts.filter(|texts| !texts.is_empty()).unwrap_or_else(|| vec![result.clone()]);
    Ok(Done::Show(page(&v, Some((is_error, texts)))?))
}
