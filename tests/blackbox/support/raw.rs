//! A tool that the test plays by hand, byte by byte, so that it can stall, trickle or die.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::within;

pub(crate) struct Script {
    pub(crate) url: String,
    listener: TcpListener,
}

/// One connection from Weir. Dropping it hangs up.
pub(crate) struct Peer(TcpStream);

impl Script {
    pub(crate) async fn listen() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self { url: format!("http://{}", listener.local_addr().unwrap()), listener }
    }

    /// The next connection, once the head of its request has arrived.
    pub(crate) async fn accept(&self) -> Peer {
        let (stream, _) = within("a connection", self.listener.accept()).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let mut peer = Peer(stream);
        peer.read_through("\r\n\r\n").await;
        peer
    }
}

impl Peer {
    pub(crate) async fn read_through(&mut self, end: &str) {
        let mut bytes = Vec::new();
        while !bytes.ends_with(end.as_bytes()) {
            bytes.push(within(end, self.0.read_u8()).await.unwrap());
        }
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

    pub(crate) async fn finish(mut self) {
        self.chunk("").await;
    }

    /// Whether the next thing that Weir does is to hang up.
    pub(crate) async fn is_dropped(&mut self) -> bool {
        within("Weir to hang up", self.0.read_u8()).await.is_err()
    }
}
