//! Tests that drive the binary. They are one crate, as each crate costs a link.
#![allow(clippy::unwrap_used)]
#![recursion_limit = "256"]

mod harness;

mod apps;
mod attempts;
mod authority;
mod client_setup;
mod company_sign_in;
mod components;
mod composition;
mod configuration;
mod conformance;
mod connect_routes;
mod connectors;
mod console;
mod credentials;
mod device_login;
mod edits;
mod endpoint;
mod eyes;
mod faults;
mod graph_queries;
mod graph_types;
mod handing_out;
mod history;
mod http_ingresses;
mod ingress_authority;
mod ingresses;
mod instances;
mod jobs;
mod leaks;
mod manual;
mod nango;
mod nodes;
mod official_clients;
mod openapi;
mod operations;
mod overload;
mod pass_through;
mod people;
mod personal;
mod policy;
mod portal;
mod published_servers;
mod receipts;
mod recipes;
mod relay;
mod released;
mod resources;
mod review;
mod revocation;
mod rule_arguments;
mod sandbox;
mod search;
mod upstream_faults;
