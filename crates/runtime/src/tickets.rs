//! Secrets that stand for something for a while, on every node: links and browser sessions.

use clock::Moment;
use jiff::{SignedDuration, Timestamp};
use model::Error;
use receipts::Digest;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Node;

pub trait Ticket: Serialize + DeserializeOwned {
    /// Keeps a secret for one purpose from passing for another.
    const PURPOSE: &str;
    const LIFETIME: SignedDuration;
}

impl Node {
    fn digest<T: Ticket>(&self, secret: &str) -> Digest {
        self.vault.digest(&format!("{}\n{secret}", T::PURPOSE))
    }

    /// Gives when it expires, or a conflict if the secret stands for something already.
    pub async fn issue<T: Ticket>(&self, secret: &str, ticket: &T) -> Result<Timestamp, Error> {
        let (digest, until) = (self.digest::<T>(secret), Moment::now() + T::LIFETIME);
        let sealed = self.vault.seal(&digest.to_string(), ticket);
        let is_new = self.store.add_link(digest, until, &sealed).await?;
        is_new
            .then(|| until.on_the_wall())
            .ok_or_else(|| Error::Conflict("it is taken; try again".into()))
    }

    pub async fn ticket<T: Ticket>(&self, secret: &str) -> Result<Option<T>, Error> {
        let digest = self.digest::<T>(secret);
        let sealed = self.store.link(digest).await?;
        Ok(sealed.map(|sealed| self.vault.open(&digest.to_string(), &sealed)).transpose()?)
    }

    /// True for exactly one of all who try.
    pub async fn spend<T: Ticket>(&self, secret: &str) -> Result<bool, Error> {
        Ok(self.store.spend_link(self.digest::<T>(secret)).await?)
    }
}
