//! What servers have added or changed, with the differences.

use api::tools::{ApproveTools, GetReview, ListReviews, PendingTool, Review, ToolChoice, Waiting};
use askama::Template;

use super::{Acted, Done, Screen, Shown, Visit};

#[derive(Template)]
#[template(path = "console/review.html")]
struct ReviewPage<'a> {
    v: &'a Visit,
    reviews: Vec<Review>,
}

enum Fate {
    Kept,
    Removed,
    Added,
}

/// Each line of the definition, and what has become of it.
fn difference(pending: &PendingTool) -> Vec<(Fate, String)> {
    let (old, new) = pending.texts();
    let whole = diffy::DiffOptions::new().set_context_len(old.len()).create_patch(&old, &new);
    let lines = whole.hunks().iter().flat_map(|hunk| hunk.lines()).map(|line| match line {
        diffy::Line::Context(text) => (Fate::Kept, text),
        diffy::Line::Delete(text) => (Fate::Removed, text),
        diffy::Line::Insert(text) => (Fate::Added, text),
    });
    lines.map(|(fate, text)| (fate, mcp::visible(text).into())).collect()
}

pub async fn show(v: Visit) -> Shown {
    let mut reviews = v.ask(ListReviews {}).await?;
    reviews.retain(|review| review.is_stale || !review.pending.is_empty());
    Ok(Screen::new("Review", ReviewPage { v: &v, reviews }))
}

pub async fn approve(v: Visit) -> Acted {
    let (tools, expect) = (v.form.all("tool"), Some(v.form.get("digest").into()));
    let choice = ToolChoice { all: v.form.has("do", "all"), tools, expect };
    let approved =
        v.ask(ApproveTools { connection: v.form.get("connection").into(), choice }).await?;
    let reviews = v.ask(GetReview { connection: v.form.get("connection").into() }).await?;
    Ok(Done::Stay(match reviews.iter().any(|review| review.is_locked) {
        true => format!("Approved {}. Run `counterfoil lock` to publish.", approved.join(", ")),
        false => format!("Published {}.", approved.join(", ")),
    }))
}
