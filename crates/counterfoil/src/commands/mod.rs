//! One file for each command.

pub mod app;
pub mod apply;
pub mod approvals;
pub mod backup;
pub mod check;
pub mod connect;
pub mod demo;
pub mod doctor;
pub mod explain;
pub mod graph;
pub mod init;
pub mod jobs;
pub mod login;
pub mod people;
pub mod receipts;
pub mod resources;
pub mod review;
pub mod run;
pub mod serve;
pub mod signals;
pub mod status;
pub mod token;
pub mod tools;
pub mod workbench;
pub mod workspace;
