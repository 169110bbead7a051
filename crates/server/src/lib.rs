//! Weir's listeners, upstream client and seams.
//!
//! A request is checked (`access`), placed (`dispatch`) and handed to a seam. A seam finds the
//! result in an exchange and does what the gate says; it decides nothing itself.

mod access;
mod admin;
mod app;
mod blocking;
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
mod pile;
mod problem;
mod provider;
mod reload;
mod reply;
mod sender;
mod server;
mod sessions;
mod source;
mod tasks;
mod trace;
mod webhooks;

pub use admin::ADMIN_TOKEN_FILE;
pub use client::{FetchError, fetch};
pub use mcp::{StdioRelay, StdioSettings};
pub use reload::{Loader, Reloader, Setup};
pub use server::{Server, StartError};

use self::blocking::off_thread;

type Request = http::Request<axum::body::Body>;
type Response = http::Response<axum::body::Body>;
