//! Reading a call's arguments and holding them to its tool, away from the serving threads if that
//! turns out to be much work.

use std::sync::Arc;

use budget::Party;
use catalog::Tool;
use catalog::sources::Objection;
use mcp::Arguments;
use mcp::tool::Effort;
use model::{Limits, Via};
use tokio::time::timeout;

use crate::Node;

/// More take over a millisecond just to read.
const VALUES_IN_PLACE: usize = 4096;

fn read<'a>(
    tool: &Tool,
    text: &'a str,
    via: Via,
    limits: &Limits,
    effort: Effort,
) -> Result<Arguments<'a>, Objection> {
    let arguments = Arguments::parse(text, limits.json_nesting.into())?;
    tool.source.check(&arguments, via, limits, effort).map(|()| arguments)
}

impl Node {
    pub(crate) async fn arguments_for<'a>(
        &self,
        tool: &Arc<Tool>,
        text: &'a str,
        via: Via,
        party: Party,
    ) -> Result<Arguments<'a>, Objection> {
        if text.len() <= VALUES_IN_PLACE || mcp::values_in(text.as_bytes()) <= VALUES_IN_PLACE {
            match read(tool, text, via, &self.limits, Effort::Brief) {
                Err(Objection::Unchecked) => {}
                decided => return decided,
            }
        }
        let (tool, copy, limits) = (tool.clone(), text.to_owned(), self.limits);
        let check = move |_| read(&tool, &copy, via, &limits, Effort::Full).map(|read| read.tree);
        let checked = Box::pin(timeout(limits.call, self.check_threads.run(party, check))).await;
        Ok(Arguments { text, tree: checked.ok().flatten().ok_or(Objection::Unchecked)?? })
    }
}
