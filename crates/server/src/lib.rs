//! The HTTP faces of the gateway.
//!
//! Turns requests into the gateway's operations and their results into responses. It decides
//! nothing about who may do what, and never touches the store or an upstream.

mod api;
mod body;
mod connect;
mod console;
mod credentials;
mod endpoint;
mod erased;
mod gate;
mod ingress;
mod jobs;
mod listener;
mod page;
mod people;
mod problem;
mod receipts;
mod resources;
mod table;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::State;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};

use gateway::Gateway;
use gateway::resources::Document;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

pub use api::ApplyRequest;
pub use console::client_lines;
pub use gate::Gate;
pub use people::{DEVICE_PATH, DeviceRequest, invitation_path, pass_path};
pub use receipts::RECORDS_HEADER;
pub use resources::Declaration;
use table::Table;

/// Reads the node's configuration file, provided that it has this digest.
pub type FileReader = Box<dyn Fn(&str) -> Result<Vec<Document>, String> + Send + Sync>;

pub struct Server {
    gateway: Arc<Gateway>,
    gate: Gate,
    read_file: FileReader,
    is_ready: AtomicBool,
    /// In KiB.
    buffers: Arc<Semaphore>,
    sessions: endpoint::Sessions,
    parking: Arc<endpoint::Parking>,
}

/// The body of `/readyz`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Readiness {
    pub ok: bool,
    /// How long a client should be prepared to wait for a call.
    pub call_seconds: u64,
}

impl Server {
    pub fn new(gateway: Arc<Gateway>, gate: Gate, read_file: FileReader) -> Arc<Self> {
        let parking = endpoint::Parking::new(gateway.limits().conversation);
        let (is_ready, sessions) = Default::default();
        let buffers = Arc::new(Semaphore::new(gateway.limits().buffers.0.div_ceil(1024) as usize));
        Arc::new(Self { gateway, gate, read_file, buffers, is_ready, sessions, parking })
    }

    pub fn set_ready(&self, is_ready: bool) {
        self.is_ready.store(is_ready, Ordering::Relaxed);
    }

    /// Messages to MCP go past it, so what every request must pass belongs in `listener`.
    fn router(self: &Arc<Self>) -> Router {
        let tables = [
            endpoint::routes(),
            connect::routes(),
            resources::routes(),
            jobs::routes(),
            api::routes(),
            receipts::routes(),
            people::routes(),
        ];
        (tables.into_iter().fold(Table::default(), Table::merge).into_router())
            .merge(ingress::routes())
            .merge(connect::pages())
            .merge(people::pages())
            .merge(console::routes())
            .route("/healthz", get(async || Json(serde_json::json!({ "ok": true }))))
            .route("/readyz", get(readiness))
            .fallback(problem::no_route)
            .with_state(self.clone())
    }
}

async fn readiness(State(server): State<Arc<Server>>) -> impl IntoResponse {
    let ok = server.is_ready.load(Ordering::Relaxed) && server.gateway.is_ready();
    let status = if ok { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(Readiness { ok, call_seconds: server.gateway.limits().call.as_secs() }))
}
