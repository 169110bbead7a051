//! A connection to an upstream, which can still be read once it cannot be written.
//!
//! A tool may refuse a large request and hang up while it is being sent. hyper would give up at the
//! failed write, and lose the refusal that waits to be read. If none waits, the read fails instead.

use std::io::{self, ErrorKind, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::client::legacy::connect::{Connected, Connection};

#[derive(Debug)]
pub(super) struct Socket<T> {
    io: T,
    /// The peer is a forward proxy, to which each request names its whole URL.
    is_proxy: bool,
}

impl<T> Socket<T> {
    pub(super) fn new(io: T) -> Self {
        Self { io, is_proxy: false }
    }

    pub(super) fn to_proxy(io: T) -> Self {
        Self { io, is_proxy: true }
    }
}

/// Returns `instead()` if the peer has hung up.
fn ignore_hangup<T>(result: io::Result<T>, instead: impl FnOnce() -> T) -> io::Result<T> {
    result.or_else(|error| match error.kind() {
        ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => Ok(instead()),
        _ => Err(error),
    })
}

impl<T: Connection> Connection for Socket<T> {
    fn connected(&self) -> Connected {
        self.io.connected().proxy(self.is_proxy)
    }
}

impl<T: Read + Unpin> Read for Socket<T> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(cx, buffer)
    }
}

impl<T: Write + Unpin> Write for Socket<T> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.io)
            .poll_write(cx, bytes)
            .map(|written| ignore_hangup(written, || bytes.len()))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let all = || slices.iter().map(|slice| slice.len()).sum();
        Pin::new(&mut self.io)
            .poll_write_vectored(cx, slices)
            .map(|written| ignore_hangup(written, all))
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}
