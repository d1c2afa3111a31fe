//! The HTTP faces of the gateway.
//!
//! Turns requests into the gateway's operations and their results into responses. It decides
//! nothing about who may do what, and never touches the store or an upstream.

mod body;
mod connect;
mod console;
mod credentials;
mod delivery;
mod endpoint;
mod erased;
mod gate;
mod guests;
mod ingress;
mod listener;
mod operations;
mod page;
mod people;
mod problem;
mod table;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use admin::Administration;
use api::status::Readiness;
use axum::extract::State;
use axum::middleware::map_response_with_state;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use budget::Budget;
pub use gate::Gate;
use guests::Guests;
use http::StatusCode;
use runtime::Gateway;
use table::Table;

pub struct Server {
    administration: Arc<Administration>,
    gateway: Arc<Gateway>,
    gate: Gate,
    is_ready: AtomicBool,
    buffers: Budget,
    guests: Arc<Guests>,
    sessions: endpoint::Sessions,
    parking: Arc<endpoint::Parking>,
    submissions: people::Submissions,
}

impl Server {
    pub fn new(administration: Arc<Administration>, gate: Gate) -> Arc<Self> {
        let gateway = administration.gateway.clone();
        let parking = endpoint::Parking::new(gateway.limits().conversation);
        let (is_ready, sessions, submissions) = Default::default();
        // The rest is for their replies, which would otherwise wait for them for ever.
        let half = gateway.node.commons.memory.total() / 2;
        let buffers = Budget::new(half.min(gateway.limits().buffers.0 as usize));
        let guests = Guests::new(gateway.limits().connections.get());
        Arc::new(Self {
            administration,
            gateway,
            gate,
            buffers,
            guests,
            is_ready,
            sessions,
            parking,
            submissions,
        })
    }

    pub fn set_ready(&self, is_ready: bool) {
        self.is_ready.store(is_ready, Ordering::Relaxed);
    }

    /// Messages to MCP go past it, so what every request must pass belongs in `listener`.
    fn router(self: &Arc<Self>) -> Router {
        let tables = [endpoint::routes(), operations::routes(), connect::routes()];
        Table::into_router(tables.into_iter().chain(people::routes()))
            .merge(ingress::routes())
            .merge(connect::pages())
            .merge(people::pages())
            .merge(console::routes())
            .route("/healthz", get(async || Json(serde_json::json!({ "ok": true }))))
            .route("/readyz", get(readiness))
            .fallback(problem::no_route)
            .layer(map_response_with_state(self.clone(), page::apologise))
            .with_state(self.clone())
    }
}

async fn readiness(State(server): State<Arc<Server>>) -> impl IntoResponse {
    let ok = server.is_ready.load(Ordering::Relaxed) && server.gateway.is_ready();
    let status = if ok { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(Readiness { ok, call_seconds: server.gateway.limits().call.as_secs() }))
}
