//! Calls over time as stacked bars. Every measure is a percentage, so text keeps its size.

use api::history::{Activity, Lately};

const LINES: u64 = 4;

pub struct Chart {
    /// From the top: how far down, and the count there.
    pub lines: Vec<(f64, u64)>,
    pub bars: Vec<Bar>,
    pub bar_width: f64,
}

pub struct Bar {
    pub left: f64,
    pub label: Option<String>,
    pub caption: String,
    /// Outcome, top and height.
    pub parts: Vec<(&'static str, f64, f64)>,
}

/// The least of 1, 2, 5, 10, 20 … that is at least `count`.
fn round_up(count: u64) -> u64 {
    let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    steps.find(|step| *step >= count).unwrap_or(count)
}

impl Chart {
    pub fn of(activity: &Activity, period: Lately) -> Self {
        let most = activity.steps.iter().map(|step| step.calls).max().unwrap_or_default();
        let (gap, (length, count)) = (round_up(most.div_ceil(LINES)), period.steps());
        let slot = 100.0 / f64::from(count);
        let share = |calls: u64| calls as f64 * 100.0 / (gap * LINES) as f64;

        let bars = activity.steps.iter().zip(0..).map(|(step, index)| {
            let (start, mut top) = (activity.since + length * index, 100.0);
            let unknown = step.calls - step.ok - step.failed - step.denied;
            let counts = [
                ("ok", step.ok),
                ("failed", step.failed),
                ("denied", step.denied),
                ("unknown", unknown),
            ];
            let counts = Vec::from_iter(counts.into_iter().filter(|(_, calls)| *calls > 0));
            let said =
                String::from_iter(counts.iter().map(|(name, calls)| format!(", {calls} {name}")));
            let parts = counts.into_iter().map(|(outcome, calls)| {
                top -= share(calls);
                (outcome, top, share(calls))
            });
            let hours = start.as_second() / 3600;
            let (format, every) = match period {
                Lately::Day => ("%H:%M", 6),
                Lately::Week => ("%b %-d", 24),
                Lately::Month => ("%b %-d", 7 * 24),
            };
            Bar {
                left: slot * (f64::from(index) + 0.15),
                label: (hours % every == 0).then(|| start.strftime(format).to_string()),
                caption: format!("{}{said}", start.strftime("%b %-d, %H:%M UTC")),
                parts: parts.collect(),
            }
        });
        let lines = (0..=LINES).rev().map(|line| (100.0 - share(gap * line), gap * line));
        Self { bars: bars.collect(), lines: lines.collect(), bar_width: slot * 0.7 }
    }
}
