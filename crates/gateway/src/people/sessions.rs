//! A browser's session, and the tokens through which a person acts in person.

use std::sync::Arc;

use authority::Acl;
use jiff::{SignedDuration, Timestamp};
use receipts::Change;
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::{Account, Purpose, Token};

use crate::access::{browser_digest, mint, random_secret};
use crate::amendment::Author;
use crate::tickets::Ticket;
use crate::workspace::{Snapshot, Workspace};
use crate::{Error, Gateway, Session};

/// Someone who has signed in with a browser.
#[derive(Serialize, Deserialize)]
pub struct Person {
    pub id: String,
    pub email: String,
    /// What this session's forms must send back, which a page of another site cannot know.
    pub form_token: String,
    pub has_password: bool,
    /// The id of its token in the default workspace, with which it ends.
    pub(super) token: String,
    until: Timestamp,
}

impl Ticket for Person {
    const PURPOSE: &str = "session";
    const LIFETIME: SignedDuration = SignedDuration::from_hours(12);
}

/// Another workspace that a session has entered. Once its token is gone, so is the session.
#[derive(Serialize, Deserialize)]
struct Entered;

impl Ticket for Entered {
    const PURPOSE: &str = "entered";
    const LIFETIME: SignedDuration = Person::LIFETIME;
}

/// A link that opens a session with no password asked.
#[derive(Serialize, Deserialize)]
struct Pass {
    principal: String,
}

impl Ticket for Pass {
    const PURPOSE: &str = "pass";
    const LIFETIME: SignedDuration = Person::LIFETIME;
}

impl Gateway {
    pub(super) async fn open_session(&self, account: &Account) -> Result<String, Error> {
        let (secret, form_token) = (random_secret(), random_secret());
        let (id, email) = (account.principal.clone(), account.email.clone());
        let (has_password, until) =
            (account.password.is_some(), Timestamp::now() + Person::LIFETIME);
        let token = browser_token(self.default.id(), &id, &secret, until);
        let token = self.default.admit_in_person(token).await?.identity.token.id.clone();
        self.node
            .issue(&secret, &Person { id, email, form_token, has_password, token, until })
            .await?;
        Ok(secret)
    }

    /// For a demonstration: makes the first account, and gives the secret of a pass to it. No
    /// route leads here.
    pub async fn found_with_pass(&self, email: &str) -> Result<String, Error> {
        let taken = || Error::Conflict("there are accounts already".into());
        let invitation = self.invite_founder().await?.ok_or_else(taken)?;
        let session = self.accept(&invitation, email, random_secret()).await?;
        let (principal, secret) =
            (self.person(&session).await?.ok_or_else(taken)?.id, random_secret());
        self.node.issue(&secret, &Pass { principal }).await.map(|_| secret)
    }

    /// Gives the secret of a new session.
    pub async fn honour_pass(&self, secret: &str) -> Result<String, Error> {
        let gone = || Error::NotFound("this link has expired".into());
        let Pass { principal } = self.node.ticket(secret).await?.ok_or_else(gone)?;
        self.open_session(&self.node.store.account(&principal).await?.ok_or_else(gone)?).await
    }

    pub async fn person(&self, session: &str) -> Result<Option<Person>, Error> {
        let Some(person) = self.node.ticket::<Person>(session).await? else { return Ok(None) };
        let account = self.node.store.account(&person.id).await?;
        let is_live = self.browser_session(self.default.id(), session).await?.1.is_some();
        Ok(account.is_some_and(|account| is_live && self.recognises(&account)).then_some(person))
    }

    pub async fn sign_out(&self, session: &str) -> Result<(), Error> {
        if let Some(own) = self.browser_session(self.default.id(), session).await?.1 {
            own.revoke_own_token().await?;
        }
        Ok(())
    }

    async fn browser_session(
        &self,
        id: &str,
        session: &str,
    ) -> Result<(Arc<Workspace>, Option<Session>), Error> {
        let workspace = self.workspace(id).await?.ok_or(Error::NotMember)?;
        let own =
            Session::on(workspace.clone(), workspace.current().await?, browser_digest(id, session));
        Ok((workspace, own.ok()))
    }

    /// The person as a caller in one of their workspaces, with all that their roles give there.
    pub async fn enter(
        self: &Arc<Self>,
        person: &Person,
        session: &str,
        id: &str,
    ) -> Result<Session, Error> {
        // Asked first: a token is stored before this is, so one that is then missing was revoked.
        let entered = format!("{id}\n{session}");
        let has_entered = self.node.ticket::<Entered>(&entered).await?.is_some();
        let (workspace, own) = self.browser_session(id, session).await?;

        if let Some(own) = own {
            return Ok(own);
        }
        workspace.snapshot().member(&person.id).ok_or(Error::NotMember)?;
        if has_entered || workspace.is_default() {
            self.sign_out(session).await?;
            return Err(Error::Unauthenticated);
        }
        let token = browser_token(id, &person.id, session, person.until);
        let own = workspace
            .admit_in_person(Token { parent: Some(person.token.clone()), ..token })
            .await?;
        match self.node.issue(&entered, &Entered).await {
            Ok(_) | Err(Error::Conflict(_)) => Ok(own),
            Err(error) => Err(error),
        }
    }
}

fn browser_token(workspace: &str, principal: &str, session: &str, until: Timestamp) -> Token {
    let (_, token) = mint(workspace, principal, Acl::everything(), Purpose::Browser);
    Token { digest: browser_digest(workspace, session), expires_at: Some(until), ..token }
}

impl Workspace {
    pub(super) async fn admit_in_person(self: &Arc<Self>, token: Token) -> Result<Session, Error> {
        let author = |now: &Arc<Snapshot>| {
            Ok(Author::person(&token.principal, None, now)?.with_token(&token.id))
        };
        let mut amendment = self.amend_as(author).await?;
        let snapshot = amendment.before.clone();
        // Another tab may have come first.
        if let Ok(own) = Session::on(self.clone(), snapshot.clone(), token.digest) {
            return Ok(own);
        }
        let name = &snapshot.member(&token.principal).ok_or(Error::NotMember)?.name;
        amendment.add_token(&token).await?;
        let receipt = Change::new("person.signed_in", name, json!(token.purpose));
        Session::on(self.clone(), amendment.commit([receipt]).await?, token.digest)
    }
}
