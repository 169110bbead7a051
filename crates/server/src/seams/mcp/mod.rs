//! The `mcp` seam.
//!
//! A [`Relay`](relay::Relay) follows one conversation between a client and a server, and does no I/O
//! but the pipeline's. The transports `stdio` and `http` carry its messages.

mod calls;
mod client;
mod dispatch;
mod http;
mod listing;
mod live_tokens;
pub(crate) mod own_session;
mod queries;
pub(crate) mod read_more;
mod relay;
mod replies;
mod requests;
mod server_state;
mod stdio;
mod task;
mod tool_list;

pub(super) use self::http::{Conversations, serve};
pub use self::stdio::{StdioRelay, StdioSettings};
