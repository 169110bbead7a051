//! What an operator sees of a running Weir.

mod endpoints;
mod receipts;
mod traces;
