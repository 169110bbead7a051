//! The commands that run without a server, and the start of one.

mod commands;
mod filter;
mod health;
mod startup;
