//! What an operator sees of a running Weir.

mod command_metrics;
mod endpoints;
mod receipts;
mod traces;
