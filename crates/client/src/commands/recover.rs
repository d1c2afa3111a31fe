//! `recover`.

use api::history::{Gap, Recover};

use crate::output::Format;
use crate::remote::Remote;

pub async fn run(format: Format, remote: &Remote) -> anyhow::Result<()> {
    format.print(&remote.ask(Recover {}).await?, |gaps| {
        for Gap { workspace, lost, found } in gaps {
            let what = match *found < lost.seq {
                true => format!("the store ended at {found}"),
                false => "the store has another in its place".into(),
            };
            say!(
                "{workspace}: the gap is recorded; record {} had been seen, and {what}",
                lost.seq
            )?;
        }
        match gaps.is_empty() {
            true => note!("The store has not been found to have gone back, so nothing was done."),
            false => note!(
                "Calls go out again. Under `store.went_back`, `counterfoil receipts list --changes \
                 --json` has what nodes have revoked again, and the other changes that are undone."
            ),
        }
        Ok(())
    })
}
