//! A second factor for local accounts: the codes of an authenticator app, or a recovery code.

use jiff::Timestamp;
use model::{Error, PrincipalId};
use receipts::{Change, Digest};
use runtime::Author;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use totp_rs::{Builder, Secret, Totp};

use crate::{People, Person, Proof};

const RECOVERY_CODES: usize = 10;
const RECOVERY_CHARS: usize = 16;

#[derive(Serialize, Deserialize)]
struct SecondFactor {
    /// In base 32.
    key: String,
    /// Of the last code that was taken. None that is as old is taken again.
    step: u64,
    /// Those that are left.
    recovery: Vec<Digest>,
}

/// What an authenticator app is given.
pub struct Enrolment {
    pub key: String,
    pub url: String,
}

fn new_key() -> String {
    Secret::generate().to_base32()
}

fn generator(key: &str, email: &str) -> Result<Totp, Error> {
    let unsound = || Error::Invalid("that is no key for an authenticator".into());
    let builder = Builder::new().with_secret(Secret::try_from_base32(key).map_err(|_| unsound())?);
    let named = builder.with_issuer(Some("Counterfoil")).with_account_name(email.replace(':', ""));
    named.build().map_err(|_| unsound())
}

/// Apps show a code in groups, and people type it so.
fn plain(code: &str) -> String {
    code.replace([' ', '-'], "").trim().to_uppercase()
}

fn wrong_code() -> Error {
    Error::Forbidden("the code is wrong, or has been used; take the next one from your app".into())
}

impl Enrolment {
    /// With a new key, unless one is under way.
    pub fn of(person: &Person, key: Option<String>) -> Result<Self, Error> {
        let key = key.unwrap_or_else(new_key);
        let url = generator(&key, &person.email)?.to_url();
        Ok(Self { url: url.map_err(|error| Error::Invalid(error.to_string()))?, key })
    }
}

impl SecondFactor {
    fn spend(&mut self, code: &str) -> Result<(), Error> {
        let code = plain(code);
        if let Some(place) = self.recovery.iter().position(|known| *known == Digest::of(&code)) {
            self.recovery.remove(place);
            return Ok(());
        }
        let step =
            generator(&self.key, "-")?.check(&code, Timestamp::now().as_second().unsigned_abs());
        self.step = step.filter(|step| *step > self.step).ok_or_else(wrong_code)?;
        Ok(())
    }
}

impl People {
    async fn second_factor(
        &self,
        of: &PrincipalId,
    ) -> Result<Option<(SecondFactor, String)>, Error> {
        let Some(sealed) = self.node.store.second_factor(of).await? else { return Ok(None) };
        Ok(Some((self.node.vault.open(of, &sealed)?, sealed)))
    }

    /// `None` if they have no second factor.
    pub async fn recovery_codes_left(&self, of: &PrincipalId) -> Result<Option<usize>, Error> {
        Ok(self.second_factor(of).await?.map(|(factor, _)| factor.recovery.len()))
    }

    /// Uses it up, if they have a second factor. The caller has counted the attempt.
    pub(super) async fn require_code(&self, of: &PrincipalId, code: &str) -> Result<(), Error> {
        let Some((mut factor, old)) = self.second_factor(of).await? else { return Ok(()) };
        if plain(code).is_empty() {
            let needed = "this account also takes a code from your app, or a recovery code";
            return Err(Error::Forbidden(needed.into()));
        }
        factor.spend(code)?;
        let new = self.node.vault.seal(of, &factor);
        self.node
            .store
            .advance_second_factor(of, &old, &new)
            .await?
            .then_some(())
            .ok_or_else(wrong_code)
    }

    /// The code of `proof` is one for `key`. Gives the recovery codes.
    pub async fn add_second_factor(
        &self,
        person: &Person,
        key: String,
        proof: Proof,
    ) -> Result<Vec<String>, Error> {
        let codes = [(); RECOVERY_CODES].map(|()| new_key()[..RECOVERY_CHARS].to_owned());
        let mut factor =
            SecondFactor { key, step: 0, recovery: codes.iter().map(Digest::of).collect() };
        factor.spend(&proof.code)?;
        self.recognise(&person.email, Proof { code: String::new(), ..proof }).await?;
        let mut amendment = self.home.amend_as(|now| Author::person(&person.id, None, now)).await?;
        if !amendment
            .add_second_factor(&person.id, &self.node.vault.seal(&person.id, &factor))
            .await?
        {
            return Err(Error::Conflict("you have a second factor already".into()));
        }
        amendment.commit([Change::new("second_factor.added", &person.email, Value::Null)]).await?;
        Ok(codes.into())
    }

    pub async fn remove_second_factor(&self, person: &Person, proof: Proof) -> Result<(), Error> {
        self.recognise(&person.email, proof).await?;
        let mut amendment = self.home.amend_as(|now| Author::person(&person.id, None, now)).await?;
        amendment.remove_second_factor(&person.id).await?;
        let receipt = Change::new("second_factor.removed", &person.email, Value::Null);
        amendment.commit([receipt]).await.map(drop)
    }
}
