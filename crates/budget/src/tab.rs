//! Whom the work of this task is for, and the memory that it holds for them.
//!
//! A reply is read far below where its caller is known, so this goes with the task. Outside
//! [`Commons::on_tab`], as in a command of the terminal, everything is free.

use std::cell::{Cell, RefCell};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::Either;
use tokio::time::Instant;

use crate::{Budget, Commons, Party, Share};

/// Anything up to this is paid for by the connection or the seat that it needs.
pub const FREE_BYTES: usize = 64 << 10;
const SURCHARGE: Duration = Duration::from_micros(300);

tokio::task_local! {
    static TAB: Tab;
}

struct Tab {
    commons: Arc<Commons>,
    party: Cell<Party>,
    held: RefCell<Option<Share>>,
}

impl Commons {
    pub fn on_tab<F: Future>(
        self: &Arc<Self>,
        party: Party,
        work: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        TAB.scope(Tab { commons: self.clone(), party: party.into(), held: None.into() }, work)
    }
}

/// For a task that this one starts: a tab of its own, for the same party.
pub fn for_the_same<F: Future>(work: F) -> impl Future<Output = F::Output> {
    match account() {
        Some((commons, party)) => Either::Left(commons.on_tab(party, work)),
        None => Either::Right(work),
    }
}

/// Charges the time that `work` takes on its thread to whoever the tab is then for.
pub async fn timed<F: Future>(work: F) -> F::Output {
    let mut work = pin!(work);
    std::future::poll_fn(|context| {
        let (began, polled) = (Instant::now(), work.as_mut().poll(context));
        charge_since(began);
        polled
    })
    .await
}

pub fn charge_lock_since(began: Instant) {
    let _ = TAB.try_with(|tab| tab.commons.charge_lock_since(tab.party.get(), began));
}

fn charge_since(began: Instant) {
    let _ = TAB.try_with(|tab| tab.commons.charge_since(tab.party.get(), began));
}

/// For a refusal or a thread, which cost more than their own task shows, and come in floods.
pub fn surcharge() {
    charge_since(Instant::now() - SURCHARGE);
}

pub fn party() -> Party {
    TAB.try_with(|tab| tab.party.get()).unwrap_or(Party::NODE)
}

pub fn pass_to(party: Party) {
    let _ = TAB.try_with(|tab| tab.party.set(party));
}

fn account() -> Option<(Arc<Commons>, Party)> {
    TAB.try_with(|tab| (tab.commons.clone(), tab.party.get())).ok()
}

/// A share of memory, of nothing as yet, for what outlasts the task.
pub fn open() -> Share {
    match account() {
        Some((commons, party)) => commons.memory.open(party),
        None => Budget::new(usize::MAX).open(Party::NODE),
    }
}

/// Waits while the party has had more than its turn. It must hold no lock that others need.
pub async fn give_way() {
    if let Some((commons, party)) = account() {
        commons.rota.give_way(party).await;
    }
}

/// Waits until it holds at least `bytes`. Meanwhile it holds none of them.
pub async fn reserve(bytes: usize) {
    let held = take().filter(|share| share.amount() >= bytes);
    match (held, account()) {
        (None, Some((commons, party))) => put(Some(commons.memory.turn(party, bytes).await)),
        (held, _) => put(held),
    }
}

/// Holds just `bytes`, which are in memory already. False if they are more than the party may have.
pub fn cover(bytes: usize) -> bool {
    let covering = |tab: &Tab| {
        let mut held = tab.held.borrow_mut();
        if bytes <= FREE_BYTES {
            *held = None;
            return true;
        }
        held.get_or_insert_with(|| tab.commons.memory.open(tab.party.get())).resize(bytes)
    };
    TAB.try_with(covering).unwrap_or(true)
}

/// What it holds, to go along with the bytes that it was for.
pub fn take() -> Option<Share> {
    TAB.try_with(|tab| tab.held.take()).ok().flatten()
}

pub fn put(share: Option<Share>) {
    let _ = TAB.try_with(|tab| tab.held.replace(share));
}
