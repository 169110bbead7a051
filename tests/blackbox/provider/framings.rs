//! Streams of AWS's binary messages, and of lines of JSON.

use http::Response;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use serde_json::{Value, json};

use super::bedrock::converse;
use crate::support::{Home, Peer, Script, Weir, assert_includes, within};

const AWS: &str = "application/vnd.amazon.eventstream";
const CONVERSE_STREAM: &str = "/model/m/converse-stream";

/// Weir leaves the checksums to the client, so these are zeros.
fn message(payload: &Value) -> Vec<u8> {
    let (headers, payload) = (b"\x0d:message-type\x07\x00\x05event", payload.to_string());
    let lengths = [16 + headers.len() + payload.len(), headers.len(), 0];
    let prelude = lengths.map(|length| u32::try_from(length).unwrap().to_be_bytes());
    [prelude.as_flattened(), headers, payload.as_bytes(), &[0; 4]].concat()
}

struct Exchange {
    weir: Weir,
    client: Response<Incoming>,
    model: Peer,
}

impl Exchange {
    async fn open(path: &str, media_type: &str) -> Self {
        let provider = Script::listen().await;
        let flags = format!("{} --kind provider --receipts -", provider.url);
        let weir = Home::new().proxy(&flags).await;
        let answer = async {
            let (_, mut model) = provider.receive().await;
            let fields = format!("content-type: {media_type}\r\ntransfer-encoding: chunked");
            model.send(format!("HTTP/1.1 200 OK\r\n{fields}\r\n\r\n")).await;
            model
        };
        let (client, model) = tokio::join!(weir.call(path).post(converse("r")).open(), answer);
        Self { weir, client: client.unwrap(), model }
    }

    /// Sends `bytes` in two halves. Each must reach the client before anything more is sent.
    async fn relay(&mut self, bytes: &[u8]) {
        for half in bytes.chunks(bytes.len().div_ceil(2)) {
            let receive = async {
                let mut received = Vec::new();
                while received.len() < half.len() {
                    let frame = within("a chunk", self.client.frame()).await;
                    received.extend(frame.unwrap().unwrap().into_data().unwrap());
                }
                received
            };
            assert!(tokio::join!(self.model.chunk(half), receive).1 == half);
        }
    }

    async fn usage(mut self) -> Value {
        self.model.finish().await;
        let rest = within("the end", self.client.into_body().collect()).await;
        assert_eq!(rest.unwrap().to_bytes(), "");
        self.weir.next_receipt("usage").await
    }
}

#[tokio::test]
async fn aws_messages_pass_at_once_and_even_a_long_one_is_metered() {
    let mut exchange = Exchange::open(CONVERSE_STREAM, AWS).await;
    let usage = json!({"inputTokens": 1, "cacheReadInputTokens": 2, "cacheWriteInputTokens": 3, "outputTokens": 4});
    for event in [
        json!({"delta": {"text": "hi"}}),
        json!({"stopReason": "end_turn"}),
        json!({"usage": usage, "trace": "t".repeat(1 << 20)}),
    ] {
        exchange.relay(&message(&event)).await;
    }
    let tokens = json!({"input": 1, "cache_read": 2, "cache_write": 3, "output": 4});
    assert_includes(&exchange.usage().await, &json!({"tokens": tokens, "model": "m"}));
}

#[tokio::test]
async fn a_corrupt_aws_stream_passes_unchanged_and_is_charged_an_estimate() {
    let mut exchange = Exchange::open(CONVERSE_STREAM, AWS).await;
    exchange.relay(&message(&json!({"delta": {"text": "a".repeat(400)}}))).await;
    exchange.relay(&[0; 24]).await;
    exchange.relay(&[0xff; 64]).await;
    let expected = json!({"estimated": true, "tokens": {"output": 100}});
    assert_includes(&exchange.usage().await, &expected);
}

#[tokio::test]
async fn ollama_streams_lines_unasked_under_either_label() {
    let last = json!({"done": true, "prompt_eval_count": 9, "prompt_eval_cached_count": 2, "eval_count": 4});
    for (media_type, ending) in [("application/x-ndjson", "\n"), ("application/json", "")] {
        let mut exchange = Exchange::open("/api/chat", media_type).await;
        exchange.relay(b"{\"message\":{\"content\":\"hi\"},\"done\":false}\nnot JSON\n").await;
        exchange.relay(format!("{last}{ending}").as_bytes()).await;
        let tokens = json!({"input": 7, "cache_read": 2, "output": 4});
        assert_includes(&exchange.usage().await, &json!({"tokens": tokens}));
    }
}
