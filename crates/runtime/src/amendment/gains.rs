//! Nobody hands out what they lack: by role, rank, attribute, token or code.

use authority::{Acl, Authority, Entry};
use model::{Error, Member, Rank, Token};
use store::Gift;

use super::Means;
use crate::Snapshot;

fn lacking(entry: &Entry) -> Error {
    Error::Forbidden(format!("`{entry}` can be handed out only by someone who holds it"))
}

impl Means {
    pub(super) fn require_to_lend(&self, entries: &[Entry]) -> Result<(), Error> {
        self.authority.lacks(entries).map_or(Ok(()), |entry| Err(lacking(entry)))
    }

    pub(super) fn require_to_give(&self, gifts: &[Gift], before: &Snapshot) -> Result<(), Error> {
        let roles = &before.catalog.roles;
        gifts.iter().try_for_each(|gift| match gift {
            Gift::Membership(member) => self.require_to_appoint(member, before),
            Gift::Invitation { rank, roles: names } => {
                self.require_to_rank(*rank)?;
                self.require_to_lend(roles.of_names(names).entries())
            }
            Gift::Attributes(attributes) => {
                let own = &self.member.attributes;
                let has_them = attributes.iter().all(|(key, value)| own.get(key) == Some(value));
                let refusal = "only an owner can give an attribute that it lacks";
                (has_them || self.holds_everything())
                    .then_some(())
                    .ok_or_else(|| Error::Forbidden(refusal.into()))
            }
            Gift::Token(token) => {
                let newcomer = gifts.iter().find_map(|gift| match gift {
                    Gift::Membership(member) if member.id == token.principal => Some(member),
                    _ => None,
                });
                let holder =
                    newcomer.or(before.member(&token.principal)).ok_or(Error::NotMember)?;
                self.require_to_issue(token, roles.held_by(holder), before)
            }
            Gift::Independence => self.require_to_rank(Rank::Admin),
        })
    }

    fn holds_everything(&self) -> bool {
        self.authority.lacks(Acl::everything().entries()).is_none()
    }

    /// An owner and an admin hold everything.
    fn require_to_rank(&self, rank: Rank) -> Result<(), Error> {
        if rank == Rank::Member {
            return Ok(());
        }
        if rank < self.member.rank {
            let who = if rank == Rank::Owner { "an owner" } else { "an owner or admin" };
            return Err(Error::Forbidden(format!("this needs {who}")));
        }
        self.require_to_lend(Acl::everything().entries())
    }

    /// Rank and roles are judged apart, as a role that adds nothing to a rank outlasts it.
    fn require_to_appoint(&self, member: &Member, before: &Snapshot) -> Result<(), Error> {
        let (roles, earlier) = (&before.catalog.roles, before.member(&member.id));
        if earlier.is_none_or(|earlier| member.rank < earlier.rank) {
            self.require_to_rank(member.rank)?;
        }
        let had = earlier.map(|earlier| roles.assigned_to(earlier)).unwrap_or_default();
        let mut gained = roles.assigned_to(member).entries().to_vec();
        gained.retain(|entry| had.grant(entry).is_none());
        self.require_to_lend(&gained)
    }

    fn require_to_issue(&self, token: &Token, held: Acl, before: &Snapshot) -> Result<(), Error> {
        let mut authority = Authority::new(token.acl.clone()).narrow(&Authority::new(held));
        let parent = token.parent.as_ref();
        if let Some(parent) = parent.and_then(|id| before.access.live_by_id(id)) {
            authority = authority.narrow(&parent.authority);
        }
        authority.exceeding(&self.authority).map_or(Ok(()), |entry| Err(lacking(entry)))
    }
}
