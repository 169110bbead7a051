//! Drives the real `weir` binary as its users do: over sockets, pipes, files and signals.
#![cfg(test)]

mod support;

mod access;
mod allowance;
mod budgets;
mod commands;
mod encodings;
mod failures;
mod filter;
mod modes;
mod operations;
mod paging;
mod proxying;
mod receipts;
mod redirects;
mod routing;
mod startup;
mod storage;
mod tokens;
mod transport;
