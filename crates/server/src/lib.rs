//! Weir's listeners, upstream client and seams.
//!
//! A request is checked (`access`), placed (`dispatch`) and handed to a seam. A seam finds the
//! result in an exchange and does what the gate says; it decides nothing itself.

mod access;
mod admin;
mod app;
mod client;
mod coding;
pub mod config;
mod continuation;
mod control;
mod dispatch;
mod headers;
mod http_seam;
mod links;
mod listener;
mod mcp;
mod message;
mod ops;
mod outlet;
mod path;
mod problem;
mod provider;
mod reload;
mod reply;
mod sender;
mod server;
mod sessions;
mod source;
mod tasks;
mod webhooks;

pub use admin::ADMIN_TOKEN_FILE;
pub use client::{FetchError, fetch};
pub use mcp::{StdioRelay, StdioSettings};
pub use reload::{Loader, Setup};
pub use server::{Server, StartError};

type Request = http::Request<axum::body::Body>;
type Response = http::Response<axum::body::Body>;

/// Runs work that may wait for the disk, or take long, off the async threads.
async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
