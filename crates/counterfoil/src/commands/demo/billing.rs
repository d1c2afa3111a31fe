//! The shop's billing API, which `examples/shop/billing.yaml` describes.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::{HeaderMap, StatusCode};
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::{Value, json};

struct Books {
    key: String,
    orders: Mutex<Connection>,
}

#[derive(Deserialize)]
struct Refund {
    invoice: String,
    amount: f64,
}

type Answer = Result<Json<Value>, (StatusCode, &'static str)>;

/// Serves on loopback until the process ends.
pub async fn serve(orders: Connection, key: String) -> anyhow::Result<SocketAddr> {
    orders.execute_batch("CREATE TEMP TABLE refunds (invoice TEXT, amount NUMERIC)")?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let router = Router::new()
        .route("/invoices/{id}", get(invoice))
        .route("/refunds", post(refund))
        .with_state(Arc::new(Books { key, orders: Mutex::new(orders) }))
        .merge(super::forge::routes());
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(address)
}

impl Books {
    /// Refunds `amount` of an invoice, which may be nothing, and gives the invoice.
    fn settle(&self, headers: &HeaderMap, id: &str, amount: f64) -> Answer {
        if headers.get("x-api-key").is_none_or(|key| *key != self.key) {
            return Err((StatusCode::UNAUTHORIZED, "wrong API key"));
        }
        let orders = self.orders.lock().unwrap_or_else(PoisonError::into_inner);
        let found = orders.query_row(
            "SELECT total, currency,
                    (SELECT round(total(amount) + ?2, 2) FROM refunds WHERE invoice = ?1)
             FROM orders WHERE reference = ?1",
            (id, amount),
            |row| <(f64, String, f64)>::try_from(row),
        );
        let (total, currency, refunded) =
            found.map_err(|_| (StatusCode::NOT_FOUND, "no such invoice"))?;
        let is_booked =
            || orders.execute("INSERT INTO refunds VALUES (?1, ?2)", (id, amount)).is_ok();
        if amount < 0.0 || refunded > total || amount > 0.0 && !is_booked() {
            return Err((StatusCode::CONFLICT, "that is more than is left to refund"));
        }
        Ok(Json(json!({ "id": id, "total": total, "currency": currency, "refunded": refunded })))
    }
}

async fn invoice(
    State(books): State<Arc<Books>>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Answer {
    books.settle(&headers, &id, 0.0)
}

async fn refund(
    State(books): State<Arc<Books>>,
    headers: HeaderMap,
    Json(refund): Json<Refund>,
) -> Answer {
    books.settle(&headers, &refund.invoice, refund.amount)
}
