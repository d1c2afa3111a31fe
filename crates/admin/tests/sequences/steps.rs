//! What can happen next, and what the model makes of it if the gateway agrees.

use model::Rank;
use rand::RngExt as _;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom as _;

use crate::reference::{Descent, Holder, Model, OWNER_ROLE, Right, Rights, everything};

const ROLES: [&str; 2] = ["clerk", "deputy"];
pub const PREFIXES: [&str; 2] = ["old_", "new_"];

/// Holders are known by their place in the model.
#[derive(Clone, Debug)]
pub enum Step {
    MakeToken {
        grants: Rights,
        role: Option<&'static str>,
    },
    Invite {
        rank: Rank,
    },
    SetMember {
        whom: usize,
        rank: Rank,
        role: Option<&'static str>,
    },
    Revoke {
        whom: usize,
    },
    Adopt {
        whom: usize,
    },
    PutRole {
        role: &'static str,
        rights: Rights,
    },
    DeleteRole {
        role: &'static str,
    },
    /// Stores a rule against large payments, by the tool's name of the moment.
    Cap,
    Uncap,
    /// In the file.
    Rename {
        prefix: &'static str,
    },
    Pay {
        amount: u32,
    },
    /// A payment, for later.
    Schedule,
    /// The time comes for all that were scheduled.
    RunJobs,
}

fn some_rights(random: &mut StdRng) -> Rights {
    let often = Right::ALL.into_iter().filter(|right| *right != Right::Rest);
    let mut rights = Rights::from_iter(often.filter(|_| random.random_bool(0.6)));
    // A token that names nothing would be given the usual.
    rights.insert(*[Right::Manage, Right::Schedule].choose(random).unwrap());
    rights
}

impl Step {
    /// With who takes it. Small sets, so that steps often meet.
    pub fn random(model: &Model, random: &mut StdRng) -> (usize, Self) {
        let live = Vec::from_iter((0..model.holders.len()).filter(|who| model.is_live(*who)));
        let author = match random.random_range(0..10) {
            0..3 => 0,
            3 => random.random_range(0..model.holders.len()),
            4..7 if let Some(who) = live.iter().find(|who| model.outranks_its_token(**who)) => *who,
            _ => *live.choose(random).unwrap(),
        };
        let whom = *live[1..].choose(random).unwrap_or(&0);
        let rank = *[Rank::Owner, Rank::Admin, Rank::Admin, Rank::Member].choose(random).unwrap();
        let role = *ROLES.choose(random).unwrap();
        let any_role = *[None, Some(role), Some(OWNER_ROLE)].choose(random).unwrap();
        let step = match random.random_range(0..30) {
            _ if whom == 0 => {
                return (0, Self::MakeToken { grants: some_rights(random), role: None });
            }
            0..4 => Self::MakeToken { grants: some_rights(random), role: any_role },
            4 => Self::Invite { rank },
            5..10 => Self::SetMember { whom, rank, role: model.holders[whom].role },
            10..12 => Self::SetMember { whom, rank: model.holders[whom].rank, role: any_role },
            12..14 => Self::Revoke { whom },
            14 => Self::Adopt { whom },
            15..18 => Self::PutRole { role, rights: some_rights(random) },
            18 => Self::DeleteRole { role },
            19 => return (0, Self::Cap),
            20 => Self::Uncap,
            21 => return (0, Self::Rename { prefix: PREFIXES.choose(random).unwrap() }),
            22..26 => Self::Pay { amount: *[1, 99].choose(random).unwrap() },
            26..29 => Self::Schedule,
            _ => return (0, Self::RunJobs),
        };
        (author, step)
    }

    pub fn apply(&self, author: usize, model: &mut Model) {
        let newcomer = Holder {
            rank: Rank::Member,
            role: None,
            grants: Rights::new(),
            ceiling: everything(),
            descent: Descent::Person,
            has_ended: false,
        };
        match self.clone() {
            Self::MakeToken { grants, role } => {
                let ceiling = if role.is_some() { everything() } else { grants.clone() };
                let descent = model.descent_from(author);
                model.holders.push(Holder { role, grants, ceiling, descent, ..newcomer });
            }
            Self::Invite { rank } => model.holders.push(Holder { rank, ..newcomer }),
            Self::SetMember { whom, rank, role } => {
                model.holders[whom].rank = rank;
                model.holders[whom].role = role;
            }
            Self::Revoke { whom } => model.holders[whom].has_ended = true,
            Self::Adopt { whom } => model.holders[whom].descent = model.descent_from(author),
            Self::PutRole { role, rights } => drop(model.roles.insert(role, rights)),
            Self::DeleteRole { role } => model.delete_role(role),
            Self::Cap => model.is_capped = true,
            Self::Uncap => model.is_capped = false,
            Self::Rename { .. } | Self::Pay { .. } | Self::Schedule | Self::RunJobs => {}
        }
    }
}
