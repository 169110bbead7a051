//! Drives the real `weir` binary as its users do: over sockets, pipes, files and signals.
#![cfg(test)]

mod support;

mod callers;
mod cli;
mod contracts;
mod delegation;
mod exec;
mod extraction;
mod http;
mod limits;
mod manual;
mod mcp;
mod oauth;
mod operations;
mod overview;
mod pages;
mod provider;
mod rollout;
mod saved;
mod sessions;
mod setup;
mod store;
