//! The MCP seam. What does not depend on the transport is tested over stdio.

mod addresses;
mod audience;
mod batches;
mod carriers;
mod clients;
mod extras;
mod faults;
mod http;
mod listing;
mod own_server;
mod process;
mod read_more;
mod relaying;
mod results;
mod stale_lists;
mod strays;
mod streams;
mod tasks;
