//! One file for each command that reads the configuration, or runs a gateway or its parts.

pub mod app;
pub mod apply;
pub mod backup;
pub mod check;
pub mod demo;
pub mod graph;
pub mod init;
pub mod lock;
pub mod login;
pub mod replay;
pub mod run;
pub mod serve;
pub mod workbench;
