//! The evidence view, and when `auto` picks it.

#![cfg(test)]

mod auto;
mod failures;
mod jobs;
mod layout;
mod page;
mod properties;
