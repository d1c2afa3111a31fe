//! What servers have added or changed, with the differences.

use askama::Template;
use gateway::admin::{Approval, Pending, Review, Waiting};

use super::{Acted, Done, Screen, Shown, Visit};

#[derive(Template)]
#[template(path = "console/review.html")]
struct Page<'a> {
    v: &'a Visit,
    reviews: Vec<Review>,
}

enum Fate {
    Kept,
    Removed,
    Added,
}

/// Each line of the definition, and what has become of it.
fn difference(pending: &Pending) -> Vec<(Fate, String)> {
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
    let mut reviews = v.session.review(None).await?;
    reviews.retain(|review| review.is_stale || !review.pending.is_empty());
    Ok(Screen::new("Review", Page { v: &v, reviews }))
}

pub async fn approve(v: Visit) -> Acted {
    let (tools, expect) = (v.form.all("tool"), Some(v.form.get("digest").into()));
    let approval = Approval { all: v.form.has("do", "all"), tools, expect };
    let approved = v.session.approve(v.form.get("connection"), approval).await?;
    Ok(Done::Stay(format!("Published {}.", approved.join(", "))))
}
