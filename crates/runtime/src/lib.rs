//! Workspaces at run time: the path of a call, and the path of a change.
//!
//! Serves no HTTP, reads no configuration file and has no administrative operation.

mod amendment;
mod approvals;
mod dispatch;
mod following;
mod gateway;
mod housekeeping;
mod http_ingress;
mod instances;
mod jobs;
mod listings;
mod metrics;
mod node;
mod offerings;
mod queries;
mod recovery;
mod registrar;
mod replay;
mod runs;
mod session;
mod siem;
mod signals;
mod snapshot;
mod sources;
mod threads;
mod tickets;
mod uses;
mod webhook;
mod workbench;
mod workspace;

pub use amendment::{Amendment, Author};
pub use approvals::ApprovalSettings;
pub use dispatch::{Call, CallError, Rehearsal, Reply, Task};
pub use gateway::{Gateway, GatewaySettings};
pub use housekeeping::Retention;
pub use http_ingress::{HttpRefusal, HttpRequest};
pub use jobs::job_entry;
pub use node::{Node, off_thread};
pub use offerings::{Notice, Watch, is_own_resource};
pub use replay::Replay;
pub use session::{Claim, Session};
pub use siem::{Siem, SiemFormat};
pub use signals::FileFault;
pub use snapshot::Snapshot;
pub use tickets::Ticket;
pub use webhook::Webhook;
pub use workbench::{Need, Report, Workbench};
pub use workspace::Workspace;
