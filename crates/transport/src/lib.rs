//! Weir's HTTP transport: listeners, the upstream client and streaming bodies.
//!
//! This crate knows nothing of policies or budgets. Every wait in it has a bound.

pub mod body;
pub mod client;
pub mod headers;
pub mod listener;
pub mod path;
pub mod url;

pub type Request = http::Request<axum::body::Body>;
pub type Response = http::Response<axum::body::Body>;

/// The most that one connection buffers in each direction, and so the largest head of a message.
const BUFFER_BYTES: usize = 128 * 1024;

/// Why a message did not get through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TransportError {
    #[error("no connection could be made")]
    Unreachable,
    #[error("the peer took too long")]
    Timeout,
    #[error("the message broke off")]
    Broken,
    #[error("the content coding is unknown or corrupt")]
    Undecodable,
    #[error("the client left")]
    ClientGone,
    #[error("the message is over its size limit")]
    TooLarge,
    #[error("there is no room to hold the message")]
    NoRoom,
}
