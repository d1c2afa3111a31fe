//! Handlers behind one type, which saves most of this crate's build time.
//!
//! Each of axum's layers is otherwise compiled anew around each handler, and the compiler proves
//! again at each that the handler's whole future is `Send`.

use std::sync::Arc;

use axum::extract::Request;
use axum::handler::Handler;
use axum::response::Response;
use futures_util::future::BoxFuture;

use crate::Server;

type Answering = BoxFuture<'static, Response>;

#[derive(Clone)]
pub struct Erased(Arc<dyn Fn(Request, Arc<Server>) -> Answering + Send + Sync>);

pub fn erased<T>(handler: impl Handler<T, Arc<Server>>) -> Erased {
    Erased(Arc::new(move |request, server| Box::pin(handler.clone().call(request, server))))
}

impl Handler<(), Arc<Server>> for Erased {
    type Future = Answering;

    fn call(self, request: Request, server: Arc<Server>) -> Answering {
        self.0(request, server)
    }
}
