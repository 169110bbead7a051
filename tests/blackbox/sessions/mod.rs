//! Sessions: whose they are, how full, and what follows from that.

mod commands;
mod pressure;
mod routes;
mod runtimes;
mod statusline;
