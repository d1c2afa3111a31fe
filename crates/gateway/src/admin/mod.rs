//! Administration. Each operation is a method of [`Session`](crate::Session) that checks the
//! permission it needs, and each change takes the path of an `Amendment`.

mod activity;
mod apply;
mod change;
mod data;
mod describe;
mod development;
mod documents;
mod explain;
mod lending;
mod policy;
mod receipts;
mod renames;
mod review;
mod status;
mod survey;
mod tokens;

pub use activity::{Activity, Period, Total};
pub use apply::{Plan, Swing, When};
pub use change::{Action, Step};
pub(crate) use change::{Edit, owned_elsewhere};
pub use development::{Development, Performance, Script};
pub use documents::{Paging, Precondition, Written};
pub use explain::{Check, Explanation, Question};
pub use policy::QuotaStatus;
pub use receipts::{Receipt, Story};
pub use review::{Approval, Pending, Review, Waiting};
pub use status::{ConnectionStatus, Reach, Status};
pub use store::{Filter, Purpose, Rank, Soundness, Stretch, Tally};
pub use survey::Surveyed;
pub use tokens::{Issued, KeptAccount, NewToken, Scope, TokenInfo};

pub use crate::sources::Health;
