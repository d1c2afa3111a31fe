//! What servers have added or changed, with the differences.

use api::status::GetStatus;
use api::tools::{ApproveTools, GetReview, ListReviews, PendingTool, Review, ToolChoice, Waiting};
use askama::Template;
use model::Error;

use super::cell::{Cell, access, badge, button, code, html, plain, prose};
use super::difference::Difference;
use super::{Acted, Done, Screen, Shown, Table, Visit, words};

const PAGE_ROWS: usize = 20;

#[derive(Template)]
#[template(path = "console/review.html")]
struct ReviewPage<'a> {
    v: &'a Visit,
    /// Each with its name, why it is down if it is, and what is pending.
    reviews: Vec<(&'a Review, Cell, Option<String>, Table<'a>)>,
}

fn verb(review: &Review) -> &str {
    if review.is_locked { "Approve" } else { "Publish" }
}

fn row(review: &Review, pending: &PendingTool) -> [Cell; 3] {
    let state = match pending.state {
        Waiting::New => badge("denied", "new, withheld"),
        Waiting::Changed => badge("failed", "changed, withheld"),
        Waiting::Drifted => badge("", "changed a little, served as reviewed"),
    };
    let fields =
        [("connection", &*review.connection), ("digest", &review.digest), ("tool", &pending.tool)];
    let action = match pending.is_accepted {
        true => prose("Approved. It waits for `counterfoil lock`."),
        false => button(verb(review), fields),
    };
    [
        code(&pending.tool) + state + access(pending.is_write),
        html(Difference(pending.clone())),
        action,
    ]
}

pub async fn show(v: Visit) -> Shown {
    let reviews = v.ask(ListReviews {}).await?;
    let statuses =
        if v.may::<GetStatus>() { v.ask(GetStatus {}).await?.connections } else { Vec::new() };
    let open = reviews.iter().filter(|review| review.is_stale || !review.pending.is_empty());
    let reviews = open.map(|review| {
        let key = &review.connection;
        let rows = review.pending.iter().map(|pending| row(review, pending));
        let list = v.list(key, &["Tool", "What is new", ""], rows).in_pages_of(PAGE_ROWS);
        (
            review,
            plain(key).to(format!("connections/{key}")),
            statuses.iter().find(|one| one.key == *key).and_then(|one| one.outage.clone()),
            list.or_say("Nothing of it was waiting before."),
        )
    });
    Ok(Screen::new("Review", ReviewPage { v: &v, reviews: reviews.collect() }))
}

pub async fn approve(v: Visit) -> Acted {
    let (connection, all) = (v.form.get("connection"), v.form.has("do", "all"));
    let waiting = v.form.get("waiting").parse().unwrap_or(0);
    if all && waiting > PAGE_ROWS {
        let unseen = format!("that is {waiting} tools, of which a page shows only {PAGE_ROWS}");
        v.confirm("Approve them all", [unseen])?;
    }
    let choice =
        ToolChoice { all, tools: v.form.all("tool"), expect: Some(v.form.get("digest").into()) };
    let approved = v.ask(ApproveTools { connection: connection.into(), choice }).await?;
    let review = v.ask(GetReview { connection: connection.into() }).await?.pop();
    let Review { is_locked, unusable, .. } =
        review.ok_or_else(|| Error::NotFound("the connection has been deleted".into()))?;
    let said = match approved.iter().find_map(|tool| unusable.get_key_value(tool)) {
        Some((tool, why)) => Some(format!("Approved, but {tool} stays withheld: {why}")),
        None if is_locked => words::naming("Run `counterfoil lock` to publish", approved),
        None => words::naming("Published", approved),
    };
    Ok(Done::Stay(said.unwrap_or("Nothing of that was waiting".into()) + "."))
}
