//! Reading a call's arguments and holding them to its tool, away from the serving threads if that
//! turns out to be much work.

use std::sync::Arc;

use budget::tab;
use catalog::Tool;
use catalog::sources::Objection;
use mcp::Arguments;
use mcp::tool::Effort;
use model::{Limits, Via};
use policy::Examination;
use tokio::time::{Instant, timeout};

use crate::Node;

/// More take over a millisecond just to read.
const VALUES_IN_PLACE: usize = 4096;

fn are_few(arguments: &str) -> bool {
    arguments.len() <= VALUES_IN_PLACE || mcp::values_in(arguments.as_bytes()) <= VALUES_IN_PLACE
}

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
    ) -> Result<Arguments<'a>, Objection> {
        if are_few(text) {
            match read(tool, text, via, &self.limits, Effort::Brief) {
                Err(Objection::Unchecked) => {}
                decided => return decided,
            }
        }
        let (tool, copy, limits) = (tool.clone(), text.to_owned(), self.limits);
        let check = move || read(&tool, &copy, via, &limits, Effort::Full).map(|read| read.tree);
        let checked = Box::pin(timeout(limits.call, self.compute(check))).await;
        Ok(Arguments { text, tree: checked.ok().flatten().ok_or(Objection::Unchecked)?? })
    }

    pub(crate) async fn examine(
        &self,
        tool: &Arc<Tool>,
        arguments: &Arguments<'_>,
        walk: Examination,
    ) -> Result<Option<String>, String> {
        if are_few(arguments.text) {
            return walk(arguments, tool.input());
        }
        self.go_through(tool, arguments, move |tool, given| walk(given, tool.input())).await?
    }

    /// On a thread, and so on a copy.
    pub(crate) async fn go_through<T: Send + 'static>(
        &self,
        tool: &Arc<Tool>,
        arguments: &Arguments<'_>,
        walk: impl FnOnce(&Tool, &Arguments) -> T + Send + 'static,
    ) -> Result<T, String> {
        let (tool, copy, nesting) =
            (tool.clone(), arguments.text.to_owned(), self.limits.json_nesting);
        let work = move || Arguments::parse(&copy, nesting.into()).map(|given| walk(&tool, &given));
        self.compute(work).await.ok_or("its thread failed")?
    }

    /// Its time counts as the serving threads' does.
    pub(crate) async fn compute<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (commons, party) = (self.commons.clone(), tab::party());
        let timed = move |_| {
            let (began, done) = (Instant::now(), work());
            commons.charge_since(party, began);
            done
        };
        tab::give_way().await;
        self.check_threads.run(party, timed).await
    }
}
