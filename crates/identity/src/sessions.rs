//! A browser's session, and the tokens through which a person acts in person.

use std::sync::Arc;

use authority::Acl;
use clock::Moment;
use jiff::SignedDuration;
use model::{
    Error, PrincipalId, Purpose, Token, TokenId, WorkspaceId, browser_digest, random_secret,
};
use receipts::Change;
use runtime::{Author, Session, Snapshot, Ticket, Workspace};
use serde::{Deserialize, Serialize};
use serde_json::json;
use store::Account;

use crate::People;

/// Someone who has signed in with a browser.
#[derive(Serialize, Deserialize)]
pub struct Person {
    pub id: PrincipalId,
    pub email: String,
    /// What this session's forms must send back, which a page of another site cannot know.
    pub form_token: String,
    pub has_password: bool,
    /// The id of its token in the default workspace, with which it ends.
    pub token: TokenId,
    until: Moment,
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
    principal: PrincipalId,
}

impl Ticket for Pass {
    const PURPOSE: &str = "pass";
    const LIFETIME: SignedDuration = Person::LIFETIME;
}

impl People {
    pub(super) async fn open_session(&self, account: &Account) -> Result<String, Error> {
        let (secret, form_token) = (random_secret(), random_secret());
        let (id, email) = (account.principal.clone(), account.email.clone());
        let has_password = account.password.is_some();
        let until = Moment::now() + Person::LIFETIME;
        let token = browser_token(self.home.id(), &id, &secret, until);
        let token = admit_in_person(&self.home, token).await?.identity.token.id.clone();
        let person = Person { id, email, form_token, has_password, token, until };
        self.node.issue(&secret, &person).await.map(|_| secret)
    }

    /// For a demonstration: makes the first account, and gives the secret of a pass to it. No
    /// route leads here.
    pub async fn found_with_pass(&self, email: &str) -> Result<String, Error> {
        let taken = || Error::Conflict("there are accounts already".into());
        let invitation = self.invite_founder().await?.ok_or_else(taken)?;
        let session = self.accept(&invitation, email, random_secret()).await?;
        let principal = self.person(&session).await?.ok_or_else(taken)?.id;
        let secret = random_secret();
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
        let is_live = self.browser_session(self.home.id(), session).await?.1.is_some();
        Ok(account.is_some_and(|account| is_live && self.recognises(&account)).then_some(person))
    }

    pub async fn sign_out(&self, session: &str) -> Result<(), Error> {
        if let Some(own) = self.browser_session(self.home.id(), session).await?.1 {
            end_session(&own).await?;
        }
        Ok(())
    }

    async fn browser_session(
        &self,
        id: &WorkspaceId,
        session: &str,
    ) -> Result<(Arc<Workspace>, Option<Session>), Error> {
        let workspace = self.gateway.workspace(id).await?.ok_or(Error::NotMember)?;
        let own =
            Session::on(workspace.clone(), workspace.current().await?, browser_digest(id, session));
        Ok((workspace, own.ok()))
    }

    /// The person as a caller in one of their workspaces, with all that their roles give there.
    pub async fn enter(
        self: &Arc<Self>,
        person: &Person,
        session: &str,
        id: &WorkspaceId,
    ) -> Result<Session, Error> {
        // Asked first: a token is stored before this is, so one that is then missing was revoked.
        let entered = format!("{id}\n{session}");
        let has_entered = self.node.ticket::<Entered>(&entered).await?.is_some();
        let (workspace, own) = self.browser_session(id, session).await?;

        if let Some(own) = own {
            self.node.uses.note(&own.identity);
            return Ok(own);
        }
        workspace.snapshot().member(&person.id).ok_or(Error::NotMember)?;
        if has_entered || workspace.is_default() {
            self.sign_out(session).await?;
            return Err(Error::Unauthenticated);
        }
        let token = browser_token(id, &person.id, session, person.until);
        let own =
            admit_in_person(&workspace, Token { parent: Some(person.token.clone()), ..token })
                .await?;
        match self.node.issue(&entered, &Entered).await {
            Ok(_) | Err(Error::Conflict(_)) => Ok(own),
            Err(error) => Err(error),
        }
    }
}

fn browser_token(
    workspace: &WorkspaceId,
    principal: &PrincipalId,
    session: &str,
    until: Moment,
) -> Token {
    let (_, token) = Token::mint(workspace, principal, Acl::everything(), Purpose::Browser);
    Token { digest: browser_digest(workspace, session), expires_at: Some(until), ..token }
}

pub async fn admit_in_person(workspace: &Arc<Workspace>, token: Token) -> Result<Session, Error> {
    let author = |now: &Arc<Snapshot>| {
        Ok(Author::person(&token.principal, None, now)?.with_token(&token.id))
    };
    let mut amendment = workspace.amend_as(author).await?;
    let snapshot = amendment.before.clone();
    // Another tab may have come first.
    if let Ok(own) = Session::on(workspace.clone(), snapshot.clone(), token.digest) {
        return Ok(own);
    }
    let name = &snapshot.member(&token.principal).ok_or(Error::NotMember)?.name;
    amendment.add_token(&token).await?;
    let receipt = Change::new("person.signed_in", name, json!(token.purpose));
    Session::on(workspace.clone(), amendment.commit([receipt]).await?, token.digest)
}

/// Revokes its token, and gives the ids of all that have ended with that.
pub async fn end_session(session: &Session) -> Result<Vec<TokenId>, Error> {
    let mut amendment = session.workspace.amend_as(|now| Ok(session.as_of(now)?.author())).await?;
    let id = &session.identity.token.id;
    let revoked = amendment.revoke_token(id).await?;
    amendment.commit([Change::new("token.revoked", id, json!({ "ids": revoked }))]).await?;
    Ok(revoked)
}

pub fn pass_path(secret: &str) -> String {
    format!("auth/pass/{secret}")
}
