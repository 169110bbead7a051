//! The `http` seam: a reverse proxy in front of a tool.

mod encodings;
mod event_streams;
mod failures;
mod forward_proxy;
mod hosts;
mod modes;
mod notices;
mod proxying;
mod redirects;
mod routing;
mod transport;
