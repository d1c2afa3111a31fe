//! A terminal signs in by showing a code, which its person confirms in a browser.

use std::net::IpAddr;
use std::sync::Arc;

use api::login::{DEVICE_PATH, DEVICE_PATIENCE, DeviceCodes, Login};
use authority::Acl;
use clock::Moment;
use jiff::SignedDuration;
use model::{DEFAULT_ORGANIZATION, Error, Purpose, Token, TokenId, WorkspaceId, random_secret};
use receipts::Digest;
use runtime::Ticket;
use serde::{Deserialize, Serialize};
use store::WorkspaceRow;
use url::Url;

use super::Person;
use crate::People;
use crate::sessions::admit_in_person;

const CODE_LIFETIME: SignedDuration = SignedDuration::from_mins(10);
const TOKEN_LIFETIME: SignedDuration = SignedDuration::from_hours(12);
/// Without `I`, `O`, `0` and `1`, which are taken for each other.
const ALPHABET: &[u8] = b"ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
const MINUTE: SignedDuration = SignedDuration::from_mins(1);
const STARTS_A_MINUTE: i64 = 10;
const PENDING_MAX: usize = 3;
const LOOKS_A_MINUTE: i64 = 20;

fn limited() -> Error {
    Error::Limited { what: "there have been too many tries".into(), seconds: 60 }
}

/// A terminal that waits, under its user code.
#[derive(Serialize, Deserialize)]
pub struct Device {
    pub address: IpAddr,
    /// As it was typed there.
    workspace: Option<String>,
    /// The digest of its device code.
    handle: Digest,
    slot: String,
}

/// One of the few that an address has. It lapses soon after its terminal has stopped asking.
#[derive(Serialize, Deserialize)]
struct Slot;

impl Ticket for Slot {
    const PURPOSE: &str = "device slot";
    const LIFETIME: SignedDuration =
        SignedDuration::from_secs(DEVICE_PATIENCE.as_secs().cast_signed());
}

/// Under its handle, a terminal that has not collected its answer.
#[derive(Serialize, Deserialize)]
struct Uncollected {
    slot: String,
}

/// Under the handle.
#[derive(Serialize, Deserialize)]
enum Decision {
    /// By the browser with this token.
    Allowed(TokenId, WorkspaceId),
    Refused,
    NoWorkspace,
}

macro_rules! tickets {
    ($($kind:ident $purpose:literal),*) => {$(
        impl Ticket for $kind {
            const PURPOSE: &str = $purpose;
            const LIFETIME: SignedDuration = CODE_LIFETIME;
        }
    )*};
}
tickets!(Device "device",  Uncollected "device wait", Decision "device verdict");

pub enum Poll {
    Pending,
    Expired,
    Denied,
    /// Its person has none of the name that was typed.
    NoWorkspace,
    Granted(Box<Login>),
}

/// However it was typed or read out.
fn normal(code: &str) -> String {
    code.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_ascii_uppercase()
}

impl People {
    pub async fn start_device(
        &self,
        address: IpAddr,
        workspace: Option<String>,
        origin: &Url,
    ) -> Result<DeviceCodes, Error> {
        self.count_try(&address.to_string(), STARTS_A_MINUTE).await?;
        let (slot, device_code) = (self.free_slot(address).await?, random_secret());
        let letter = || char::from(ALPHABET[rand::random_range(..ALPHABET.len())]);
        let code = String::from_iter(std::iter::repeat_with(letter).take(8));
        let handle = Digest::of(&device_code);
        let workspace = workspace.map(|name| format!("{name:.200}"));
        self.node.issue(&code, &Device { address, workspace, handle, slot: slot.clone() }).await?;
        self.node.issue(&handle.to_string(), &Uncollected { slot }).await?;
        let user_code = format!("{}-{}", &code[..4], &code[4..]);
        let expires_in = CODE_LIFETIME.as_secs();
        let page = origin.join(&format!("{DEVICE_PATH}?user_code={user_code}"));
        let verification_url = page.expect("the code is plain");
        Ok(DeviceCodes { device_code, user_code, expires_in, interval: 2, verification_url })
    }

    async fn count_try(&self, who: &str, most_a_minute: i64) -> Result<(), Error> {
        let tries = self.node.store.attempt(Digest::of(who), MINUTE).await?;
        if tries > most_a_minute { Err(limited()) } else { Ok(()) }
    }

    async fn free_slot(&self, address: IpAddr) -> Result<String, Error> {
        for slot in (0..PENDING_MAX).map(|number| format!("{address} {number}")) {
            match self.node.issue(&slot, &Slot).await {
                Err(Error::Conflict(_)) => {}
                taken => return taken.map(|_| slot),
            }
        }
        Err(limited())
    }

    /// The terminal that shows `code`, and the workspace that it would act in for `person`.
    pub async fn device(
        &self,
        person: &Person,
        code: &str,
    ) -> Result<(Device, WorkspaceRow), Error> {
        self.count_try(&person.id, LOOKS_A_MINUTE).await?;
        let device = self.node.ticket::<Device>(&normal(code)).await?.ok_or_else(unknown_code)?;
        let wanted = device.workspace.as_deref().map(str::to_lowercase);
        let row = self.workspaces_of(&person.id).await?.into_iter().find(|row| {
            wanted
                .as_deref()
                .is_none_or(|name| [&*row.id, &row.slug, &row.name.to_lowercase()].contains(&name))
        });
        let Some(row) = row else {
            self.tell_device(code, &device, Decision::NoWorkspace).await?;
            return Err(Error::NotFound(format!(
                "you have no workspace `{}`",
                wanted.unwrap_or_default()
            )));
        };
        Ok((device, row))
    }

    pub async fn answer_device(
        &self,
        person: &Person,
        code: &str,
        is_allowed: bool,
    ) -> Result<(), Error> {
        let (device, workspace) = self.device(person, code).await?;
        let verdict = if is_allowed {
            Decision::Allowed(person.token.clone(), workspace.id)
        } else {
            Decision::Refused
        };
        self.tell_device(code, &device, verdict).await
    }

    async fn tell_device(
        &self,
        code: &str,
        device: &Device,
        verdict: Decision,
    ) -> Result<(), Error> {
        self.node.spend::<Device>(&normal(code)).await?.then_some(()).ok_or_else(unknown_code)?;
        self.node.issue(&device.handle.to_string(), &verdict).await?;
        self.node.spend::<Slot>(&device.slot).await.map(drop)
    }

    pub async fn poll_device(self: &Arc<Self>, device_code: &str) -> Result<Poll, Error> {
        let handle = Digest::of(device_code).to_string();
        let Some(verdict) = self.node.ticket(&handle).await? else {
            let Some(Uncollected { slot }) = self.node.ticket(&handle).await? else {
                return Ok(Poll::Expired);
            };
            if self.node.ticket::<Slot>(&slot).await?.is_none() {
                // Another terminal may have been quicker.
                let _ = self.node.issue(&slot, &Slot).await;
            }
            return Ok(Poll::Pending);
        };
        if !self.node.spend::<Uncollected>(&handle).await? {
            return Ok(Poll::Expired);
        }
        let (browser, workspace_id) = match verdict {
            Decision::Allowed(browser, workspace) => (browser, workspace),
            Decision::Refused => return Ok(Poll::Denied),
            Decision::NoWorkspace => return Ok(Poll::NoWorkspace),
        };
        let snapshot = self.home.current().await?;
        let Some(holder) = snapshot.access.live_by_id(&browser) else { return Ok(Poll::Denied) };
        let user_id = holder.member.id.clone();
        let row = self.node.store.workspace(&workspace_id, Some(&user_id)).await?;
        let (row, workspace) =
            row.zip(self.gateway.workspace(&workspace_id).await?).ok_or(Error::NotMember)?;
        let (token, mut stored) =
            Token::mint(&workspace_id, &user_id, Acl::everything(), Purpose::Terminal);
        let expires_at = stored.expires_at.insert(Moment::now() + TOKEN_LIFETIME).on_the_wall();
        let user_email = admit_in_person(&workspace, stored).await?.identity.member.name.clone();
        Ok(Poll::Granted(Box::new(Login {
            token,
            expires_at,
            user_id,
            user_email,
            organization_id: DEFAULT_ORGANIZATION.into(),
            workspace_id,
            workspace_name: row.name,
        })))
    }
}

fn unknown_code() -> Error {
    Error::NotFound("this code is unknown, used or expired; run `counterfoil login` again".into())
}
