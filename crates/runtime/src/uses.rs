//! When each token was last used. No call waits for that to be stored.

use std::collections::HashMap;

use catalog::Principal;
use jiff::Timestamp;
use model::{Error, TokenId};
use parking_lot::Mutex;
use store::{Ledger, Store};

/// Those that the store has not been told of.
#[derive(Default)]
pub struct Uses(Mutex<HashMap<TokenId, Timestamp>>);

impl Uses {
    /// It counts for the token that is listed, which a short-lived one is not.
    pub fn note(&self, principal: &Principal) {
        let Some(token) = &principal.warrant else { return };
        let (now, mut uses) = (Timestamp::now(), self.0.lock());
        match uses.get_mut(&token.id) {
            Some(last) => *last = now,
            None => drop(uses.insert(token.id.clone(), now)),
        }
    }

    pub(crate) async fn save(&self, store: &Store) -> Result<(), Error> {
        let saved = Vec::from_iter(self.0.lock().clone());
        store.note_uses(&saved).await?;
        let mut uses = self.0.lock();
        for (id, at) in saved {
            if uses.get(&id) == Some(&at) {
                uses.remove(&id);
            }
        }
        Ok(())
    }

    /// Those on other nodes show within a minute.
    pub async fn last_in(&self, ledger: &Ledger) -> Result<HashMap<TokenId, Timestamp>, Error> {
        let unsaved = self.0.lock().clone();
        let mut all = ledger.last_uses().await?;
        for (id, at) in unsaved {
            all.entry(id).and_modify(|stored| *stored = at.max(*stored)).or_insert(at);
        }
        Ok(all)
    }
}
