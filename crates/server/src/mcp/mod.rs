//! The `mcp` seam.
//!
//! A [`Relay`](relay::Relay) follows one conversation between a client and a server, and does no I/O
//! but the gate's. `stdio` and `http` carry its messages, and `own` is Weir's own server.

mod http;
mod lines;
mod memory;
mod own;
mod reading;
mod relay;
mod replies;
mod requests;
mod stdio;
mod task_tools;

pub(crate) use self::http::{Conversations, serve};
pub(crate) use self::own::serve as serve_own;
pub use self::stdio::{StdioRelay, StdioSettings};
