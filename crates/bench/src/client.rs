//! One MCP session over one keep-alive HTTP/1.1 connection to loopback.

use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt as _, Full};
use hyper::client::conn::http1;
use hyper::{HeaderMap, Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::json;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tokio_rustls::TlsConnector;

use crate::PROTOCOL;

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
struct Reply<T> {
    id: u64,
    result: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    tools: Vec<Tool>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
pub struct Tool {
    pub name: String,
}

pub struct Client {
    port: u16,
    tls: Option<TlsConnector>,
    headers: HeaderMap,
    sender: Option<http1::SendRequest<Full<Bytes>>>,
    id: u64,
}

impl Client {
    pub fn new(port: u16, token: &str) -> Result<Self> {
        let mut headers = HeaderMap::new();
        headers.insert("host", format!("127.0.0.1:{port}").parse()?);
        headers.insert("content-type", "application/json".parse()?);
        headers.insert("accept", "application/json, text/event-stream".parse()?);
        headers.insert("if-match", "*".parse()?);
        headers.insert("authorization", format!("Bearer {token}").parse()?);
        Ok(Self { port, tls: None, headers, sender: None, id: 0 })
    }

    pub fn over(self, tls: Option<TlsConnector>) -> Self {
        Self { tls, ..self }
    }

    pub async fn initialized(mut self) -> Result<Self> {
        let hello = json!({
            "protocolVersion": PROTOCOL,
            "capabilities": {},
            "clientInfo": { "name": "bench", "version": "1" },
        });
        self.request::<IgnoredAny>("initialize", &hello.to_string()).await?;
        self.headers.insert("mcp-protocol-version", PROTOCOL.parse()?);
        let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        self.send(Method::POST, "/mcp", ready.to_string()).await?;
        Ok(self)
    }

    /// Every page of `tools/list`.
    pub async fn tools(&mut self) -> Result<Vec<Tool>> {
        let (mut tools, mut params) = (Vec::new(), json!({}));
        loop {
            let page: Page = self.request("tools/list", &params.to_string()).await?;
            tools.extend(page.tools);
            match page.next_cursor {
                Some(cursor) => params["cursor"] = cursor.into(),
                None => return Ok(tools),
            }
        }
    }

    /// Gives the result of the reply that has the request's id, be it JSON or an event stream.
    pub async fn request<T: DeserializeOwned>(&mut self, method: &str, params: &str) -> Result<T> {
        self.id += 1;
        let id = self.id;
        let body =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#);
        let body = self.send(Method::POST, "/mcp", body).await?;
        let body = str::from_utf8(&body)?;
        let parse = |text| serde_json::from_str(text).ok().filter(|one: &Reply<T>| one.id == id);
        let events = || body.lines().filter_map(|line| line.strip_prefix("data:")).find_map(parse);
        Ok(parse(body).or_else(events).with_context(|| format!("bad reply: {body:.200}"))?.result)
    }

    pub async fn send(&mut self, method: Method, path: &str, body: String) -> Result<Bytes> {
        let (status, body) = self.exchange(method, path, body.into()).await?;
        ensure!(status.is_success(), "{status}: {:.200}", body.escape_ascii());
        Ok(body)
    }

    pub fn session(&self) -> Option<String> {
        Some(self.headers.get("mcp-session-id")?.to_str().ok()?.into())
    }

    pub async fn exchange(
        &mut self,
        method: Method,
        path: &str,
        body: Bytes,
    ) -> Result<(StatusCode, Bytes)> {
        let mut sender = match self.sender.take() {
            Some(sender) => sender,
            None => self.dial().await?,
        };
        if sender.ready().await.is_err() {
            sender = self.dial().await?;
        }
        let mut request = Request::builder().method(method).uri(path).body(body.into())?;
        *request.headers_mut() = self.headers.clone();
        let (head, body) = timeout(PATIENCE, sender.send_request(request)).await??.into_parts();
        let body = timeout(PATIENCE, body.collect()).await??.to_bytes();
        self.sender = Some(sender);

        if let Some(session) = head.headers.get("mcp-session-id") {
            self.headers.insert("mcp-session-id", session.clone());
        }
        Ok((head.status, body))
    }

    async fn dial(&self) -> Result<http1::SendRequest<Full<Bytes>>> {
        let stream = tokio::net::TcpStream::connect(("127.0.0.1", self.port)).await?;
        stream.set_nodelay(true)?;
        match &self.tls {
            Some(tls) => speak_http(tls.connect("127.0.0.1".try_into()?, stream).await?).await,
            None => speak_http(stream).await,
        }
    }
}

async fn speak_http(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> Result<http1::SendRequest<Full<Bytes>>> {
    let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender)
}
