//! What has been called lately.

use api::history::{Activity, ActivityWindow, GetActivity, Lately, Receipt, SearchReceipts, Total};
use askama::Template;
use model::ReceiptFilter;

use super::chart::Chart;
use super::{Screen, Shown, Visit, words};

const CHANGES_SHOWN: u32 = 50;

#[derive(Template)]
#[template(path = "console/activity.html")]
struct ActivityPage {
    period: String,
    /// Each with what it was in the period before.
    figures: [(&'static str, String, String); 4],
    chart: Chart,
    activity: Activity,
    changes: Vec<Receipt>,
}

/// Of the calls that went out and whose outcome is known.
fn success_rate(tally: &Total) -> String {
    match tally.ok + tally.failed {
        0 => words::DASH.into(),
        // Rounded down, so that one failure in many does not pass for none.
        settled => format!("{:.1}%", (tally.ok * 1000 / settled) as f64 / 10.0),
    }
}

pub async fn show(v: Visit) -> Shown {
    let period: Lately = v.query.parsed("period")?.unwrap_or_default();
    let activity = v.ask(GetActivity { window: ActivityWindow { period } }).await?;
    let figure = |name, of: fn(&Total) -> String| (name, of(&activity.total), of(&activity.before));
    let changes =
        ReceiptFilter { changes: true, limit: Some(CHANGES_SHOWN), ..ReceiptFilter::default() };
    let page = ActivityPage {
        period: v.query.given("period").unwrap_or("24h".into()),
        figures: [
            figure("Calls", |tally| words::count(tally.calls)),
            figure("Success rate", success_rate),
            figure("Mean duration", |tally| words::duration(&tally.mean_micros)),
            figure("Callers", |tally| words::count(tally.callers)),
        ],
        chart: Chart::of(&activity, period),
        changes: v.ask(SearchReceipts { filter: changes }).await?,
        activity,
    };
    Ok(Screen::new("Activity", page))
}
