//! The console: pages rendered here, over the operations that the API calls.
//!
//! A page is a function that shows it and, if it has forms, one that acts on them. `places` says
//! who may open each, `form` is the way of every form, and `list` that of every list.

mod accounts;
mod activity;
mod approvals;
mod apps;
mod arguments;
mod cell;
mod chart;
mod connecting;
mod connection;
mod connections;
mod csv;
mod difference;
mod fields;
mod flow;
mod form;
mod frame;
mod governing;
mod jobs;
mod list;
mod members;
mod outcome;
mod places;
mod portal;
mod receipts;
mod review;
mod roles;
mod rules;
mod second_factor;
mod setup;
mod sql;
mod tools;
mod visit;
mod words;
mod workspaces;

use form::{Acted, Done};
use frame::Screen;
use list::Table;
pub use places::routes;
use visit::Visit;

type Shown = Result<Screen, crate::problem::Problem>;
