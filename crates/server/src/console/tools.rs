//! Who sees which tools and why, and trying one.

use api::connections::BeginConnecting;
use api::tools::{Explain, Explanation, ListViewpoints, Question, Survey, SurveyTools, Surveyed};
use askama::Template;
use model::{Error, Namespace, Via};
use runtime::{Call, Session};
use serde_json::Value;
use serde_json::value::RawValue;

use super::arguments::Input;
use super::cell::{self, Cell, badge, brief, code, prose};
use super::fields::Fields;
use super::outcome::Outcome;
use super::{Acted, Done, Screen, Shown, Table, Visit, words};
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "console/tools.html")]
struct ToolsPage<'a> {
    v: &'a Visit,
    viewpoints: Vec<String>,
    seen: Option<Table<'a>>,
    hidden: Option<Table<'a>>,
}

#[derive(Template)]
#[template(path = "console/tool.html")]
struct ToolPage<'a> {
    v: &'a Visit,
    access: Cell,
    tool: Surveyed,
    editor: Editor,
    /// With each permission that it takes.
    explanation: Option<(Explanation, Table<'a>)>,
    outcome: Option<Outcome>,
}

enum Editor {
    Form(Input),
    Json(String),
}

impl Editor {
    /// As it was sent, with room for one more item if that is asked for.
    fn of(schema: &Value, form: &Fields) -> Self {
        if form.has("editor", "json") {
            return Self::Json(form.get("json").into());
        }
        let count = format!("count:{}", form.get("more"));
        let items: usize = form.get(&count).parse().unwrap_or(0);
        Input::of(schema, &form.with(&count, items.saturating_add(1)))
            .map_or(Self::Json("{}".into()), Self::Form)
    }

    fn arguments(&self) -> Result<Box<RawValue>, Problem> {
        let json = match self {
            Self::Form(input) => &input.arguments()?,
            Self::Json(json) => json,
        };
        serde_json::from_str(json)
            .map_err(|why| Problem::invalid(format!("that is not JSON: {why}")))
    }

    fn switched(&self, schema: &Value) -> Result<Self, Problem> {
        let (json, unfit) =
            (self.arguments()?, "the form has no place for some of that, so go on in JSON");
        Ok(match self {
            Self::Form(_) => Self::Json(words::indented(json.get())),
            Self::Json(_) => {
                Self::Form(Input::holding(schema, &json).ok_or_else(|| Problem::invalid(unfit))?)
            }
        })
    }
}

impl Visit {
    /// `None` unless they can open it.
    pub fn page_of_tool(&self, name: &str) -> Option<String> {
        let Session { snapshot, identity, .. } = self.session();
        let decided = snapshot.catalog.decide(Namespace::Listed, name, &identity.authority);
        decided.is_ok().then(|| format!("tools/{}", words::encoded(name)))
    }
}

fn description(tool: &Surveyed) -> &str {
    tool.listing["description"].as_str().unwrap_or_default()
}

/// Empty for a tool that is withheld from everyone.
fn access(tool: &Surveyed) -> Cell {
    tool.listing["annotations"]["readOnlyHint"]
        .as_bool()
        .map(|is_read| cell::access(!is_read))
        .into()
}

async fn named(v: &Visit, caller: Option<String>) -> Result<Surveyed, Error> {
    let alike = v.ask(SurveyTools { survey: Survey { caller, phrase: v.path.id.clone() } }).await?;
    let found = alike.into_iter().find(|tool| tool.name == v.path.id);
    found.ok_or_else(|| Error::NotFound("there is no such tool that you may use".into()))
}

pub async fn list(v: Visit) -> Shown {
    let survey = Survey { caller: v.query.given("as"), phrase: String::new() };
    let (all, viewpoints) = (v.ask(SurveyTools { survey }).await?, v.ask(ListViewpoints {}).await?);
    let viewpoint = v
        .query
        .given("as")
        .map(|name| format!("?as={}", words::encoded(&name)))
        .unwrap_or_default();
    let table = |name, title, is_hidden| {
        let tools = all.iter().filter(|tool| tool.hidden.is_some() == is_hidden);
        let rows = Vec::from_iter(tools.map(|tool| {
            let page = format!("tools/{}{viewpoint}", words::encoded(&tool.name));
            let why = tool.hidden.as_ref().map(|why| prose(words::sentence(why).0));
            [
                code(&tool.name).to(page),
                access(tool),
                why.unwrap_or_else(|| brief(description(tool))),
            ]
        }));
        (!rows.is_empty()).then(|| v.list(name, &["Tool", "Access", title], rows).or_say(""))
    };
    let (seen, hidden) = (table("", "Description", false), table("hidden", "Why", true));
    Ok(Screen::new("Tools", ToolsPage { v: &v, viewpoints, seen, hidden }))
}

async fn page(v: &Visit, tool: Surveyed, editor: Editor, outcome: Option<Outcome>) -> Shown {
    let question = Question { tool: v.path.id.clone(), caller: v.query.given("as") };
    let explanation = v.ask(Explain { question }).await.ok().map(|explanation| {
        let rows = explanation.checks.iter().map(|check| {
            let held = if check.held { badge("ok", "yes") } else { badge("failed", "no") };
            [code(&check.needs), held, check.granted_by.as_ref().map(prose).into()]
        });
        let table = Table::whole(v, &["It needs", "Held", "Through"], rows, "");
        (explanation, table)
    });
    Ok(Screen::new(
        &v.path.id,
        ToolPage { v, access: access(&tool), tool, editor, explanation, outcome },
    ))
}

pub async fn show(v: Visit) -> Shown {
    let tool = named(&v, v.query.given("as")).await?;
    let editor = Editor::of(&tool.listing["inputSchema"], &v.form);
    page(&v, tool, editor, None).await
}

pub async fn call(v: Visit) -> Acted {
    let tool = named(&v, None).await?;
    let schema = &tool.listing["inputSchema"];
    let (mut editor, mut outcome) = (Editor::of(schema, &v.form), None);
    if v.form.has("do", "switch") {
        editor = editor.switched(schema)?;
    } else if v.form.given("more").is_none() {
        let call = Call::new(Via::Console, v.path.id.clone(), editor.arguments()?.get());
        outcome = Some(v.session().claim().call(call).await.map_err(Error::from)?.into());
    }
    Ok(Done::Show(page(&v, tool, editor, outcome).await?))
}
