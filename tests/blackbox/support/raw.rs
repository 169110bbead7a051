//! A tool that the test scripts byte by byte, so that it can stall, trickle or die.

use std::fmt::Display;
use std::net::SocketAddr;

use http::Response;
use hyper::body::Incoming;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::{Call, Reply, next_bytes, within};

pub(crate) struct Script {
    pub(crate) url: String,
    listener: TcpListener,
}

/// One connection from Weir, or to it. Dropping it hangs up.
pub(crate) struct Peer(TcpStream);

/// A request as the tool received it.
#[derive(Debug)]
pub(crate) struct Received {
    head: String,
    pub(crate) body: String,
}

impl Script {
    pub(crate) async fn listen() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self { url: format!("http://{}", listener.local_addr().unwrap()), listener }
    }

    /// The next connection, once the head of its request has arrived.
    pub(crate) async fn accept(&self) -> Peer {
        let mut peer = self.connection().await;
        peer.read_through("\r\n\r\n").await;
        peer
    }

    /// The next connection, once all of its request has arrived.
    pub(crate) async fn receive(&self) -> (Received, Peer) {
        let mut peer = self.connection().await;
        let head = peer.read_through("\r\n\r\n").await;
        let mut request = Received { head, body: String::new() };
        assert_eq!(request.header("transfer-encoding"), None);
        let length = request.header("content-length").map_or(0, |length| length.parse().unwrap());
        let mut body = (&mut peer.0).take(length);
        within("a request's body", body.read_to_string(&mut request.body)).await.unwrap();
        (request, peer)
    }

    /// Sends `call` through Weir, and answers it with a 200 of this JSON.
    pub(crate) async fn exchange(&self, call: Call, json: impl Display) -> (Received, Reply) {
        self.exchange_as(call, "200 OK\r\ncontent-type: application/json", json.to_string()).await
    }

    /// `head` is a status and any header lines.
    pub(crate) async fn exchange_as(
        &self,
        call: Call,
        head: &str,
        body: impl AsRef<[u8]>,
    ) -> (Received, Reply) {
        let answer = async {
            let (request, mut peer) = self.receive().await;
            let length = body.as_ref().len();
            let head =
                format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n");
            // Weir may hang up on a reply that is over its limit.
            peer.0.write_all(&[head.as_bytes(), body.as_ref()].concat()).await.ok();
            request
        };
        tokio::join!(answer, call.send())
    }

    /// Sends `call` through Weir and answers with `chunk`, which must reach the client while the
    /// body is still open.
    pub(crate) async fn stream(&self, call: Call, chunk: &str) -> (Response<Incoming>, Peer) {
        let answer = async {
            let mut peer = self.accept().await;
            peer.begin().await;
            peer.chunk(chunk).await;
            peer
        };
        let (response, peer) = tokio::join!(call.open(), answer);
        let mut response = response.unwrap();
        assert_eq!(next_bytes(&mut response, chunk.len()).await, chunk.as_bytes());
        (response, peer)
    }

    async fn connection(&self) -> Peer {
        let (stream, _) = within("a connection", self.listener.accept()).await.unwrap();
        stream.set_nodelay(true).unwrap();
        Peer(stream)
    }
}

impl Received {
    /// The path and the query.
    pub(crate) fn target(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Peer {
    /// A client that has connected, and has sent `start`.
    pub(crate) async fn client(address: SocketAddr, start: impl AsRef<[u8]>) -> Self {
        let mut peer = Self(TcpStream::connect(address).await.unwrap());
        peer.send(start).await;
        peer
    }

    pub(crate) async fn read_through(&mut self, end: &str) -> String {
        let mut bytes = Vec::new();
        while !bytes.ends_with(end.as_bytes()) {
            bytes.push(within(end, self.0.read_u8()).await.unwrap());
        }
        String::from_utf8(bytes).unwrap()
    }

    /// Grants a `CONNECT`, and carries bytes to and from `address`.
    pub(crate) async fn tunnel(mut self, address: SocketAddr) {
        self.send("HTTP/1.1 200 Connection established\r\n\r\n").await;
        let mut far = TcpStream::connect(address).await.unwrap();
        tokio::io::copy_bidirectional(&mut self.0, &mut far).await.ok();
    }

    pub(crate) async fn send(&mut self, bytes: impl AsRef<[u8]>) {
        within("Weir to read", self.0.write_all(bytes.as_ref())).await.unwrap();
    }

    /// Starts a 200 whose body follows in chunks.
    pub(crate) async fn begin(&mut self) {
        self.send("HTTP/1.1 200 OK\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n")
            .await;
    }

    pub(crate) async fn chunk(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        self.send([format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()).await;
    }

    /// Sends `text` as one chunk after another, until Weir hangs up.
    pub(crate) async fn repeat_until_dropped(mut self, text: &str) {
        let chunk = format!("{:x}\r\n{text}\r\n", text.len());
        let repeat = async { while self.0.write_all(chunk.as_bytes()).await.is_ok() {} };
        within("Weir to hang up", repeat).await;
    }

    /// All that Weir sends before it hangs up.
    pub(crate) async fn rest(mut self) -> String {
        let mut bytes = Vec::new();
        // A reset is a way of hanging up too.
        within("Weir to hang up", self.0.read_to_end(&mut bytes)).await.ok();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub(crate) async fn finish(mut self) {
        self.chunk("").await;
    }

    /// Hangs up, and waits until Weir has noticed.
    pub(crate) async fn leave(mut self) {
        self.0.shutdown().await.unwrap();
        assert!(self.is_dropped().await);
    }

    /// Whether the next thing that Weir does is to hang up.
    pub(crate) async fn is_dropped(&mut self) -> bool {
        within("Weir to hang up", self.0.read_u8()).await.is_err()
    }
}
