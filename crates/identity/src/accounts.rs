//! Passwords.

use std::sync::LazyLock;

use argon2::{Argon2, PasswordHasher as _, PasswordVerifier as _};
use budget::{Budget, tab};
use jiff::SignedDuration;
use model::Error;
use receipts::{Change, Digest};
use runtime::{Amendment, Author, off_thread};
use serde_json::Value;
use store::Account;

use super::Person;
use crate::People;

const PASSWORD_CHARS: std::ops::RangeInclusive<usize> = 12..=1024;
const ATTEMPTS_MAX: i64 = 10;
const ATTEMPTS_WINDOW: SignedDuration = SignedDuration::from_mins(15);

/// What a person shows to be known by.
pub struct Proof {
    pub password: String,
    /// Empty if they have no second factor.
    pub code: String,
}

/// A hash takes 19 MiB and tens of milliseconds, and strangers can ask for one.
async fn hashing<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    static TURNS: LazyLock<Budget> = LazyLock::new(|| Budget::new(4));
    let turn = TURNS.turn(tab::party(), 1).await;
    off_thread(move || (work(), turn).0).await
}

pub(super) async fn hash(password: String) -> Result<String, Error> {
    if !PASSWORD_CHARS.contains(&password.chars().count()) {
        let (least, most) = PASSWORD_CHARS.into_inner();
        return Err(Error::Invalid(format!("a password has {least} to {most} characters")));
    }
    let hashed = hashing(move || Argon2::default().hash_password(password.as_bytes())).await;
    hashed.map(|hash| hash.to_string()).map_err(|error| Error::Invalid(error.to_string()))
}

pub fn normal_email(email: &str) -> Result<String, Error> {
    let email = email.trim().to_lowercase();
    let has_parts =
        email.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty());
    let is_sound = has_parts && email.len() <= 254 && email.chars().all(|c| c.is_ascii_graphic());
    is_sound.then_some(email).ok_or_else(|| Error::Invalid("that is not an e-mail address".into()))
}

impl People {
    /// Gives the secret of a new session.
    pub async fn sign_in(&self, email: &str, proof: Proof) -> Result<String, Error> {
        self.open_session(&self.recognise(email, proof).await?).await
    }

    /// Ends all of the person's sessions and tokens, and gives the secret of a new session.
    pub async fn change_password(
        &self,
        person: &Person,
        old: Proof,
        new: String,
    ) -> Result<String, Error> {
        let account = self.recognise(&person.email, old).await?;
        let account = Account { password: Some(hash(new).await?), ..account };
        let amendment =
            self.home.amend_as(|now| Author::person(&account.principal, None, now)).await?;
        self.begin_anew(amendment, &account, "password.changed").await
    }

    /// Stores a new password, and ends all that the old one has opened.
    pub(super) async fn begin_anew(
        &self,
        mut amendment: Amendment<'_>,
        account: &Account,
        action: &str,
    ) -> Result<String, Error> {
        amendment.put_account(account).await?;
        amendment.shut_out(&account.principal).await?;
        amendment.commit([Change::new(action, &account.email, Value::Null)]).await?;
        self.node.store.forget_attempts(Digest::of(&account.email)).await?;
        self.open_session(account).await
    }

    /// Before what was typed is looked at, so that guesses in parallel gain nothing.
    pub(super) async fn count_attempt(&self, subject: &str) -> Result<(), Error> {
        if self.node.store.attempt(Digest::of(subject), ATTEMPTS_WINDOW).await? > ATTEMPTS_MAX {
            let minutes = ATTEMPTS_WINDOW.as_mins();
            return Err(Error::Forbidden(format!("too many attempts; wait {minutes} minutes")));
        }
        Ok(())
    }

    pub(super) async fn recognise(
        &self,
        email: &str,
        Proof { password, code }: Proof,
    ) -> Result<Account, Error> {
        self.sign_in.require_local()?;
        let (store, email) = (&self.node.store, normal_email(email)?);
        self.count_attempt(&email).await?;
        let account = store.account(&email).await?;
        let stored = account.as_ref().and_then(|account| account.password.clone());
        let is_right = hashing(move || match stored {
            Some(hash) => Argon2::default().verify_password(password.as_bytes(), &*hash).is_ok(),
            // As much work as for a real account, so that the time does not tell which exist.
            None => (Argon2::default().hash_password(password.as_bytes()), false).1,
        });
        let account = is_right.await.then_some(account).flatten();
        let wrong = || Error::Forbidden("the address or the password is wrong".into());
        let account = account.ok_or_else(wrong)?;
        self.require_code(&account.principal, &code).await?;
        store.forget_attempts(Digest::of(&email)).await?;
        Ok(account)
    }
}
