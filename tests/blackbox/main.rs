//! Drives the real `weir` binary as its users do: over sockets, pipes, files and signals.
#![cfg(test)]

mod support;

mod access;
mod allowance;
mod budgets;
mod commands;
mod contents;
mod contracts;
mod delegation;
mod encodings;
mod events;
mod exemptions;
mod failures;
mod filter;
mod health;
mod hosts;
mod isolation;
mod limits;
mod manual;
mod mcp;
mod modes;
mod operations;
mod paging;
mod provider;
mod proxying;
mod queries;
mod receipts;
mod redirects;
mod rollout;
mod routing;
mod saved;
mod sessions;
mod startup;
mod storage;
mod stores;
mod tokens;
mod traces;
mod transport;
