//! What has been called lately.

use api::history::{Activity, ActivityWindow, GetActivity, Lately, SearchReceipts, Total};
use askama::Template;
use jiff::Timestamp;
use model::{ReceiptFilter, Tally};

use super::cell::{count, duration, plain, time_or};
use super::chart::Chart;
use super::fields::Fields;
use super::{Screen, Shown, Table, Visit, receipts, words};

const CHANGES_SHOWN: u32 = 10;

#[derive(Template)]
#[template(path = "console/activity.html")]
struct ActivityPage<'a> {
    v: &'a Visit,
    period: String,
    /// Each with what it was in the period before.
    figures: [(&'static str, String, String); 4],
    chart: Chart,
    /// Each with what it is by, and how many there are of those.
    rankings: [(&'static str, u64, Table<'a>); 2],
    activity: Activity,
    changes: Table<'a>,
}

/// `by` is the parameter of the search that has each row's calls.
fn ranking<'a>(v: &'a Visit, by: &str, tallies: &[Tally], since: Timestamp) -> Table<'a> {
    let row = |tally: &Tally| {
        let search = Fields::default().with(by, &tally.name).with("from", format!("{since:.0}"));
        [
            plain(&tally.name).to(format!("calls?{search}")),
            count(tally.calls),
            count(tally.failed),
            count(tally.denied),
            duration(tally.mean_micros),
            duration(tally.max_micros),
            time_or(tally.last_at, ""),
        ]
    };
    let titles = ["Name", "Calls", "Failed", "Denied", "Mean", "Slowest", "Last"];
    v.list(by, &titles, tallies.iter().map(row)).in_pages_of(20).or_say("")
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
    let changes =
        ReceiptFilter { changes: true, limit: Some(CHANGES_SHOWN), ..ReceiptFilter::default() };
    let changes = v.ask(SearchReceipts { filter: changes }).await?;
    let figure = |name, of: fn(&Total) -> String| (name, of(&activity.total), of(&activity.before));
    let page = ActivityPage {
        period: v.query.given("period").unwrap_or("24h".into()),
        figures: [
            figure("Calls", |tally| words::count(tally.calls)),
            figure("Success rate", success_rate),
            figure("Mean duration", |tally| words::duration(&tally.mean_micros)),
            figure("Callers", |tally| words::count(tally.callers)),
        ],
        chart: Chart::of(&activity, period),
        changes: receipts::changes(&v, &changes)
            .found_by(v.query.clone())
            .or_say("Nothing has changed."),
        rankings: [
            ("tool", activity.total.tools, ranking(&v, "tool", &activity.tools, activity.since)),
            (
                "caller",
                activity.total.callers,
                ranking(&v, "caller", &activity.callers, activity.since),
            ),
        ],
        v: &v,
        activity,
    };
    Ok(Screen::new("Activity", page))
}
