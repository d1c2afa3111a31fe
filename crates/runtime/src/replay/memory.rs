//! What the calls so far would have left behind: meters, readings, and components that still run.

use std::collections::HashMap;
use std::sync::Arc;

use catalog::Tool;
use clock::Moment;
use documents::Oversight;
use model::Charge;
use model::flow::{Reading, Taint};
use receipts::{Event, Record};
use store::Meter;
use uuid::Uuid;

pub struct Memory {
    pub oversight: Arc<Oversight>,
    meters: HashMap<(String, String), Meter>,
    /// By holder: when each taint ends.
    readings: HashMap<String, Vec<(Taint, Moment)>>,
    /// The components that would have been let run, each with whether it had been approved.
    pub running: HashMap<Uuid, (Arc<Tool>, bool)>,
}

impl Memory {
    pub fn new(oversight: Arc<Oversight>) -> Self {
        let (meters, readings, running) = Default::default();
        Self { oversight, meters, readings, running }
    }

    /// Half of all records are outcomes, which matter only for a component.
    pub fn has_no_use_for(&self, line: &str) -> bool {
        self.running.is_empty() && Record::is_of_type(line, "tool.observed")
    }

    /// Of a record that is no decision.
    pub fn hear(&mut self, event: &Event) {
        match event {
            Event::Changed { change, .. } if change.action == "flow.cleared" => {
                let tokens = change.detail["tokens"].as_array().into_iter().flatten();
                tokens.filter_map(|id| id.as_str()).for_each(|id| drop(self.readings.remove(id)));
            }
            Event::Observed { subject, .. } | Event::Failed { subject, .. } => {
                self.running.remove(&subject.call);
            }
            _ => {}
        }
    }

    pub fn meter(&mut self, charge: &Charge) -> &mut Meter {
        self.meters.entry((charge.quota.clone(), charge.subject.clone())).or_default()
    }

    pub fn readings(&self, holder: &str, now: Moment) -> Vec<Reading> {
        let lasting = self.readings.get(holder).into_iter().flatten().filter(|(_, end)| *end > now);
        lasting.map(|&(taint, _)| Reading { taint, tool: String::new(), at: now.0 }).collect()
    }

    pub fn mark(&mut self, holder: &str, taint: Taint, now: Moment) {
        let own = self.readings.entry(holder.into()).or_default();
        own.retain(|(other, _)| *other != taint);
        own.push((taint, now + self.oversight.flow.memory));
    }
}
