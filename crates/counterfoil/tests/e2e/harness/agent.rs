//! A caller that speaks plain HTTP, so that tests see every byte.

use http::{HeaderMap, HeaderName};
use outbound::{Endpoint, Request};

use super::*;

#[derive(Clone)]
pub struct Agent {
    pub token: String,
    path: &'static str,
    headers: HeaderMap,
    endpoint: Endpoint,
    url: url::Url,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The HTTP status and the error's code.
    pub fn error(&self) -> (u16, Value) {
        (self.status, self.json()["error"]["code"].take())
    }
}

/// The first text block of a tool's result.
#[track_caller]
pub fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

impl Agent {
    pub fn new(url: &str, token: &str) -> Self {
        let endpoint = Endpoint::new(url.parse().unwrap(), &[], outbound::Guard::Open).unwrap();
        let agent = Self {
            token: token.into(),
            path: "/mcp",
            headers: mcp::headers::for_post(),
            endpoint,
            url: url.parse().unwrap(),
        };
        agent.with("authorization", &format!("Bearer {token}"))
    }

    /// An empty value removes the header.
    pub fn with(&self, name: &str, value: &str) -> Self {
        let (mut agent, name) = (self.clone(), HeaderName::try_from(name).unwrap());
        match value {
            "" => agent.headers.remove(name),
            _ => agent.headers.insert(name, value.parse().unwrap()),
        };
        agent
    }

    pub fn on(&self, path: &'static str) -> Self {
        Self { path, ..self.clone() }
    }

    pub async fn try_send(
        &self,
        method: &str,
        path: &str,
        body: String,
    ) -> Result<Answer, outbound::Error> {
        let (method, headers) = (method.parse().unwrap(), self.headers.clone());
        let (head, body) = self
            .endpoint
            .send(Request { method, path: Some(path.into()), headers, body: body.into() })
            .await?
            .into_parts();
        let body = String::from_utf8(body.whole(bytesize::ByteSize::gib(1)).await?.into()).unwrap();
        Ok(Answer { status: head.status.as_u16(), headers: head.headers, body })
    }

    pub fn send(&self, method: &str, path: &str, body: impl ToString) -> Answer {
        block_on(self.try_send(method, path, body.to_string())).unwrap()
    }

    /// Posts a message that is answered with a stream.
    pub fn open(&self, body: String) -> mcp::client::Events {
        let (path, headers) = (Some(self.path.into()), self.headers.clone());
        let request = Request { method: http::Method::POST, path, headers, body: body.into() };
        let response = block_on(self.endpoint.send(request)).unwrap();
        mcp::client::Events::new(response.into_body(), bytesize::ByteSize::mib(1))
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, "")
    }

    /// A GET that follows no redirect, as a test must see the cookies of each step.
    pub fn visit(&self, url: &str) -> Answer {
        use std::io::{Read as _, Write as _};
        let url = self.url.join(url).unwrap();
        let (host, target) = (url.authority(), &url[url::Position::BeforePath..]);
        let cookie = self.headers["cookie"].to_str().unwrap();
        let (mut stream, mut text) = (std::net::TcpStream::connect(host).unwrap(), String::new());
        write!(stream, "GET {target} HTTP/1.0\r\nhost: {host}\r\ncookie: {cookie}\r\n\r\n")
            .unwrap();
        stream.read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        let headers = head.lines().skip(1).filter_map(|line| line.split_once(": "));
        let headers = headers
            .map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.parse().unwrap()));
        Answer {
            status: head[9..12].parse().unwrap(),
            headers: headers.collect(),
            body: body.into(),
        }
    }

    /// Creates or replaces what is at `/resources/{path}`.
    pub fn try_put(&self, path: &str, spec: Value) -> Answer {
        self.with("if-match", "*").send("PUT", &format!("/resources/{path}"), spec)
    }

    #[track_caller]
    pub fn put(&self, path: &str, spec: Value) -> Value {
        let answer = self.try_put(path, spec);
        assert!(answer.status < 300, "{path}: {}", answer.body);
        answer.json()
    }

    /// The service account that it makes through the API.
    #[track_caller]
    pub fn issue(&self, new: Value) -> Self {
        let answer = self.send("POST", "/api/tokens", new);
        assert_eq!(answer.status, 200, "{answer:?}");
        Self::new(self.url.as_str(), answer.json()["token"].as_str().unwrap())
    }

    /// Makes the component `{id}.hrc`, and an ingress `id` for it with these members besides.
    #[track_caller]
    pub fn publish(&self, id: &str, code: &str, mut ingress: Value) -> Value {
        self.put(&format!("components/{id}.hrc"), json!({ "code": code }));
        ingress["componentId"] = format!("{id}.hrc").into();
        ingress.as_object_mut().unwrap().entry("type").or_insert("mcp".into());
        self.put(&format!("ingresses/{id}"), ingress)
    }

    /// The structured result of a call that succeeds.
    #[track_caller]
    pub fn gets(&self, tool: &str, arguments: impl ToString) -> Value {
        serde_json::from_str(&self.says(tool, arguments)).unwrap()
    }

    /// The structured result of a call that fails.
    #[track_caller]
    pub fn fails(&self, tool: &str, arguments: impl ToString) -> Value {
        serde_json::from_str(&self.complains(tool, arguments)).unwrap()
    }

    pub fn navigate(&self, navigation: Value) -> Answer {
        self.send("POST", "/resources/graph", json!([navigation]))
    }

    pub fn post(&self, body: impl ToString) -> Answer {
        self.send("POST", self.path, body)
    }

    pub fn request(method: &str, params: impl ToString) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":1,"method":"{method}","params":{}}}"#, params.to_string())
    }

    pub fn rpc(&self, method: &str, params: impl ToString) -> Answer {
        self.post(Self::request(method, params))
    }

    /// This agent with the headers of a 2026-07-28 request, and the body of that request.
    pub fn as_modern(&self, method: &str, mut params: Value) -> (Self, String) {
        params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
        params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
        let agent = self.with("mcp-protocol-version", "2026-07-28").with("mcp-method", method);
        (
            agent.with("mcp-name", params["name"].as_str().unwrap_or_default()),
            Self::request(method, params),
        )
    }

    pub fn modern(&self, method: &str, params: Value) -> Answer {
        let (agent, body) = self.as_modern(method, params);
        agent.post(body)
    }

    pub fn tools(&self) -> Value {
        self.rpc("tools/list", "{}").json()["result"]["tools"].take()
    }

    #[track_caller]
    pub fn tool(&self, name: &str) -> Value {
        let tools = self.tools();
        let found = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name);
        found.unwrap_or_else(|| panic!("{name} is not among {:?}", self.names())).clone()
    }

    pub fn names(&self) -> Vec<Value> {
        column(&self.tools(), "name")
    }

    pub fn try_call(&self, tool: &str, arguments: impl ToString) -> Answer {
        self.rpc(
            "tools/call",
            format!(r#"{{"name":"{tool}","arguments":{}}}"#, arguments.to_string()),
        )
    }

    /// The result, which may be an error.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: impl ToString) -> Value {
        let answer = self.try_call(tool, arguments);
        answer.json().get("result").unwrap_or_else(|| panic!("{tool} gave {answer:?}")).clone()
    }

    /// The text of a result that is no error.
    #[track_caller]
    pub fn says(&self, tool: &str, arguments: impl ToString) -> String {
        let result = self.call(tool, arguments);
        assert_ne!(result["isError"], true, "{result}");
        text(&result).into()
    }

    /// The text of a result that is an error.
    #[track_caller]
    pub fn complains(&self, tool: &str, arguments: impl ToString) -> String {
        let result = self.call(tool, arguments);
        assert_eq!(result["isError"], true, "{result}");
        text(&result).into()
    }

    #[track_caller]
    pub fn assert_hidden(&self, tool: &str) {
        let error = r#"{"code":-32602,"message":"Unknown or unavailable tool"}"#;
        let unknown = &*format!(r#"{{"jsonrpc":"2.0","id":1,"error":{error}}}"#);
        let answer = self.try_call(tool, "{}");
        assert_eq!((answer.status, &*answer.body), (200, unknown), "{tool}");
        assert!(!self.names().contains(&tool.into()), "{tool} is listed");
    }
}
