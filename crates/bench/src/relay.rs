//! A proxy on the gateway's HTTP libraries that reads no message and records nothing. What it costs
//! is the floor under the gateway's own cost.

use anyhow::Result;
use http_body_util::{BodyExt as _, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, Uri};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioIo};

pub async fn serve(port: u16, upstream: Uri) -> Result<()> {
    let mut tcp = HttpConnector::new();
    tcp.set_nodelay(true);
    let client = Client::builder(TokioExecutor::new()).build(tcp);
    let service = service_fn(move |request: Request<Incoming>| {
        let (client, (mut head, body)) = (client.clone(), request.into_parts());
        head.uri = upstream.clone();
        async move {
            let body = Full::new(body.collect().await?.to_bytes());
            let (head, body) = client.request(Request::from_parts(head, body)).await?.into_parts();
            anyhow::Ok(Response::from_parts(head, Full::new(body.collect().await?.to_bytes())))
        }
    });
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()));
    }
}
