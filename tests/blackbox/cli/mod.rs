//! The commands that need no server, and the start-up of `weir serve`.

mod commands;
mod filter;
mod health;
mod help;
mod run;
mod startup;
mod stats;
