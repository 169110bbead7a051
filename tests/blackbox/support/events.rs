//! An event stream through Weir, with the test at both ends.

use std::fmt::Display;

use http::Response;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::Value;

use super::{Call, Peer, Script, within};

/// The status and the type of a response that is an event stream.
pub(crate) const EVENT_STREAM: &str = "200 OK\r\ncontent-type: text/event-stream";

/// The client's end. Dropping it hangs up.
pub(crate) struct Events {
    response: Response<Incoming>,
    unread: Vec<u8>,
}

pub(crate) fn event(message: impl Display) -> String {
    format!("event: message\ndata: {message}\n\n")
}

impl Events {
    /// Sends `call`, and answers it with the head of an event stream.
    pub(crate) async fn open(server: &Script, call: Call) -> (Self, Peer) {
        let answer = async {
            let (_, mut peer) = server.receive().await;
            let framing = "connection: close\r\ntransfer-encoding: chunked";
            peer.send(format!("HTTP/1.1 {EVENT_STREAM}\r\n{framing}\r\n\r\n")).await;
            peer
        };
        let (response, peer) = tokio::join!(call.open(), answer);
        (Self { response: response.unwrap(), unread: Vec::new() }, peer)
    }

    /// The stream up to and including the next `end`.
    pub(crate) async fn through(&mut self, end: &str) -> String {
        loop {
            if let Some(at) = self.unread.windows(end.len()).position(|it| it == end.as_bytes()) {
                return String::from_utf8(self.unread.drain(..at + end.len()).collect()).unwrap();
            }
            let frame = within("an event", self.response.frame()).await;
            self.unread.extend(frame.expect("the stream ended").unwrap().into_data().unwrap());
        }
    }

    /// The data of the next event that has any.
    pub(crate) async fn message(&mut self) -> Value {
        loop {
            if let Some(message) = Self::messages(&self.through("\n\n").await).pop() {
                return message;
            }
        }
    }

    /// Reads the rest of the stream, which must end cleanly.
    pub(crate) async fn rest(mut self) -> String {
        let body = within("a stream to end", self.response.into_body().collect()).await;
        self.unread.extend(body.unwrap().to_bytes());
        String::from_utf8(self.unread).unwrap()
    }

    /// The data of each complete event that has any.
    pub(crate) fn messages(stream: &str) -> Vec<Value> {
        let stream = stream.replace("\r\n", "\n").replace('\r', "\n");
        let events = stream.split_inclusive("\n\n").filter(|event| event.ends_with("\n\n"));
        events
            .map(|event| event.lines().filter_map(|line| line.strip_prefix("data:")).collect())
            .filter(|data: &String| !data.trim().is_empty())
            .map(|data| serde_json::from_str(&data).unwrap())
            .collect()
    }
}
