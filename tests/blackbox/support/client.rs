//! An HTTP client that decodes, follows and normalises nothing.

use std::fmt::Display;
use std::net::SocketAddr;

use axum::body::Body;
use bytes::Bytes;
use http::{HeaderMap, Request, Response, Version, request};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::{self};
use hyper_util::rt::TokioExecutor;
use serde_json::Value;

use super::{CAP, within};

#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) address: SocketAddr,
    pool: legacy::Client<HttpConnector, Body>,
}

/// A builder for a request.
pub(crate) struct Call {
    pool: legacy::Client<HttpConnector, Body>,
    head: request::Builder,
    body: Body,
}

/// A complete response.
#[derive(Clone, Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) version: Version,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

impl Client {
    pub(crate) fn new(address: SocketAddr) -> Self {
        Self::speaking(address, false)
    }

    pub(crate) fn http2(address: SocketAddr) -> Self {
        Self::speaking(address, true)
    }

    fn speaking(address: SocketAddr, http2: bool) -> Self {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let pool = legacy::Client::builder(TokioExecutor::new()).http2_only(http2).build(connector);
        Self { address, pool }
    }

    pub(crate) fn call(&self, path: &str) -> Call {
        let head = Request::get(format!("http://{}{path}", self.address));
        Call { pool: self.pool.clone(), head, body: Body::empty() }
    }
}

impl Call {
    pub(crate) fn method(self, method: &str) -> Self {
        Self { head: self.head.method(method), ..self }
    }

    pub(crate) fn header(self, name: &str, value: &str) -> Self {
        Self { head: self.head.header(name, value), ..self }
    }

    pub(crate) fn body(self, body: impl Into<Body>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Makes this a POST of a JSON body, as an MCP client sends it.
    pub(crate) fn post(self, json: impl Display) -> Self {
        self.method("POST")
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .body(json.to_string())
    }

    /// Makes this the GET by which an MCP client opens a stream.
    pub(crate) fn listening(self) -> Self {
        self.header("accept", "text/event-stream")
    }

    /// Sends the request and waits for the response's head only.
    pub(crate) async fn open(self) -> Result<Response<Incoming>, legacy::Error> {
        within("a response", self.pool.request(self.head.body(self.body).unwrap())).await
    }

    pub(crate) async fn send(self) -> Reply {
        Reply::read(self.open().await.unwrap()).await
    }
}

impl Reply {
    pub(crate) async fn read(response: Response<Incoming>) -> Self {
        let (head, body) = response.into_parts();
        let body = within("a body", body.collect()).await.unwrap().to_bytes();
        Self { status: head.status.as_u16(), version: head.version, headers: head.headers, body }
    }

    pub(crate) fn find_header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    #[track_caller]
    pub(crate) fn header(&self, name: &str) -> &str {
        let Some(value) = self.find_header(name) else { panic!("no {name} in {self:?}") };
        value
    }

    #[track_caller]
    pub(crate) fn decision(&self) -> &str {
        self.header("weir-decision")
    }

    /// The path that queries this page's result.
    #[track_caller]
    pub(crate) fn query(&self, query: &str) -> String {
        format!("/_weir/continue/{}?{query}", self.header("weir-token"))
    }

    #[track_caller]
    pub(crate) fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    /// Asserts that this is within the cap and has a well-formed token.
    #[track_caller]
    pub(crate) fn assert_page(&self) {
        assert!(self.body.len() <= CAP, "a page of {} bytes", self.body.len());
        let token = self.header("weir-token");
        assert_eq!(super::pages::token(token), token);
        assert!(token.len() <= 64, "{token}");
        if let Some(next) = self.find_header("weir-next") {
            assert_eq!(next, format!("/_weir/continue/{token}"));
        }
    }

    /// Asserts that this is a problem document with this status, and returns its `code`.
    #[track_caller]
    pub(crate) fn problem(&self, status: u16) -> String {
        assert_eq!(self.status, status, "{self:?}");
        assert_eq!(self.header("content-type"), "application/problem+json");
        let problem = self.json();
        assert_eq!(problem["status"], status);
        assert!(problem["detail"].as_str().is_some_and(|detail| !detail.is_empty()), "{problem}");
        problem["code"].as_str().unwrap().to_owned()
    }
}

/// Reads `length` bytes of a body that has not ended, however they are framed.
pub(crate) async fn next_bytes(response: &mut Response<Incoming>, length: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while bytes.len() < length {
        let frame = within("part of a body", response.frame()).await.unwrap().unwrap();
        bytes.extend(frame.into_data().unwrap());
    }
    bytes
}
