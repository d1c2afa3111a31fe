//! One file for each command.

pub mod approvals;
pub mod connect;
pub mod doctor;
pub mod explain;
pub mod flow;
pub mod jobs;
pub mod people;
pub mod receipts;
pub mod recover;
pub mod resources;
pub mod review;
pub mod roles;
pub mod signals;
pub mod sql;
pub mod status;
pub mod suspend;
pub mod token;
pub mod tools;
pub mod workspace;
