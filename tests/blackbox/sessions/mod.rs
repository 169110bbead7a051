//! Sessions: how Weir identifies them, how full their context is, and what that changes.

mod commands;
mod pressure;
mod routes;
mod runtimes;
mod statusline;
