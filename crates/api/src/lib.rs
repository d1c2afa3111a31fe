//! Each administrative operation as a type, with its route, permission, request and answer.
//!
//! Does not know how one is carried out. The server's routes, `/openapi.json`, the command line's
//! requests and the console's menu all follow from these declarations.

#[macro_use]
mod operation;

mod answer;
pub mod approvals;
pub mod calls;
pub mod connections;
pub mod credentials;
pub mod development;
mod failure;
pub mod flow;
pub mod governing;
pub mod history;
pub mod jobs;
pub mod login;
mod openapi;
pub mod part;
pub mod people;
pub mod resources;
mod specs;
pub mod status;
pub mod tokens;
pub mod tools;
pub mod workspaces;

pub use answer::{Affirmed, Answer, Content, JsonLines, NoContent, PlainText, Tagged};
pub use failure::{ErrorAnswer, ErrorCause, RefusalAnswer};
pub use openapi::Description;
pub use operation::{Needs, Operation, Visitor};
pub use part::Wire;
