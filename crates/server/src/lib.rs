//! Weir's server: its config, its two ports and its seams.
//!
//! On the agents' port, the `router` checks a request and hands it to one of the `seams`, or to
//! Weir's own `api`. A seam finds the result in an exchange and sends what the pipeline returns; it
//! decides nothing itself. `ops` serves the operators' port.

mod access;
mod api;
mod app;
mod body;
pub mod config;
mod error;
mod extractor;
mod headers;
mod live;
mod ops;
mod problem;
mod reload;
mod requester;
mod response;
mod router;
mod seams;
mod server;
mod trace;
mod upstream;
mod webhooks;

pub use error::StartError;
pub use extractor::extractor;
pub use ops::ADMIN_TOKEN_FILE;
pub use reload::{Loader, Reloader, Setup};
pub use seams::mcp::{StdioRelay, StdioSettings};
pub use server::Server;
pub use upstream::oauth_client;
use weir_transport::{Request, Response};
