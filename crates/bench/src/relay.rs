//! A proxy on the gateway's HTTP libraries that reads no message. What it costs is the floor under
//! the gateway's own cost, with the record of each call or without.

use anyhow::Result;
use http_body_util::{BodyExt as _, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, Uri};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioIo};

use crate::recorder::Recorder;

pub async fn serve(port: u16, upstream: Uri, records: bool) -> Result<()> {
    let recorder = if records { Some(Recorder::start().await?) } else { None };
    let mut tcp = HttpConnector::new();
    tcp.set_nodelay(true);
    let client = Client::builder(TokioExecutor::new()).build(tcp);
    let service = service_fn(move |request: Request<Incoming>| {
        let (client, recorder) = (client.clone(), recorder.clone());
        let (mut head, body) = request.into_parts();
        head.uri = upstream.clone();
        async move {
            let body = body.collect().await?.to_bytes();
            let opening = match &recorder {
                Some(recorder) => Some(recorder.open(&body).await?),
                None => None,
            };
            let request = Request::from_parts(head, Full::new(body));
            let (head, body) = client.request(request).await?.into_parts();
            let body = body.collect().await?.to_bytes();
            if let Some((recorder, opening)) = recorder.zip(opening) {
                recorder.close(opening, &body).await;
            }
            anyhow::Ok(Response::from_parts(head, Full::new(body)))
        }
    });
    let listener = tokio::net::TcpListener::bind(("127.0.0.1", port)).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()));
    }
}
