//! Who holds what, in few enough lines to be believed.

use std::collections::{BTreeMap, BTreeSet};

use model::Rank;

/// One permission of each kind that the steps use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Right {
    Call,
    Write,
    Mint,
    Manage,
    Schedule,
    EditRoles,
    /// All that only `*:*` gives.
    Rest,
}

pub type Rights = BTreeSet<Right>;

impl Right {
    pub const ALL: [Self; 7] = [
        Self::Call,
        Self::Write,
        Self::Mint,
        Self::Manage,
        Self::Schedule,
        Self::EditRoles,
        Self::Rest,
    ];

    pub fn entry(self) -> &'static str {
        match self {
            Self::Call => "mcp/tools:call",
            Self::Write => "mcp/tools:write",
            Self::Mint => "tokens:create",
            Self::Manage => "connect:manage",
            Self::Schedule => "jobs:*",
            Self::EditRoles => "iam/roles:*",
            Self::Rest => "*:*",
        }
    }
}

pub fn everything() -> Rights {
    Right::ALL.into()
}

pub const OWNER_ROLE: &str = "system:owner";

/// A person or a service account, with the one token that it has.
#[derive(Clone)]
pub struct Holder {
    pub rank: Rank,
    pub role: Option<&'static str>,
    pub grants: Rights,
    /// What its token keeps to, whatever it is given later.
    pub ceiling: Rights,
    pub descent: Descent,
    pub has_ended: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Descent {
    Operator,
    Person,
    /// Made or taken over by the operator.
    Free,
    /// By that person.
    Kept(usize),
    /// From that holder's token.
    Derived(usize),
}

#[derive(Clone, Default)]
pub struct Model {
    pub holders: Vec<Holder>,
    pub roles: BTreeMap<&'static str, Rights>,
    /// Whether a rule stands against large payments.
    pub is_capped: bool,
}

impl Model {
    pub fn is_live(&self, who: usize) -> bool {
        let holder = &self.holders[who];
        !holder.has_ended
            && match holder.descent {
                Descent::Kept(above) | Descent::Derived(above) => self.is_live(above),
                Descent::Operator | Descent::Person | Descent::Free => true,
            }
    }

    pub fn holds(&self, who: usize) -> Rights {
        let holder = &self.holders[who];
        let by_role =
            holder.role.and_then(|role| self.roles.get(role)).cloned().unwrap_or_default();
        let own = match holder.rank {
            _ if !self.is_live(who) => return Rights::new(),
            Rank::Member if holder.role != Some(OWNER_ROLE) => &by_role | &holder.grants,
            _ => everything(),
        };
        let own = &own & &holder.ceiling;
        match holder.descent {
            Descent::Kept(above) | Descent::Derived(above) => &own & &self.holds(above),
            Descent::Operator | Descent::Person | Descent::Free => own,
        }
    }

    /// An owner or admin that holds less than everything, where rank and rights can be confused.
    pub fn outranks_its_token(&self, who: usize) -> bool {
        self.holders[who].rank != Rank::Member && self.holds(who) != everything()
    }

    /// Of a token that `maker` makes or takes over.
    pub fn descent_from(&self, maker: usize) -> Descent {
        match &self.holders[maker] {
            Holder { descent: Descent::Operator, .. } => Descent::Free,
            Holder { descent: Descent::Person, rank: Rank::Owner | Rank::Admin, .. } => {
                Descent::Kept(maker)
            }
            _ => Descent::Derived(maker),
        }
    }

    pub fn delete_role(&mut self, role: &str) {
        self.roles.remove(role);
        for holder in &mut self.holders {
            holder.role.take_if(|own| *own == role);
        }
    }

    pub fn may_pay(&self, who: usize, amount: u32) -> bool {
        self.holds(who).is_superset(&[Right::Call, Right::Write].into())
            && !(self.is_capped && amount > 50)
    }
}
