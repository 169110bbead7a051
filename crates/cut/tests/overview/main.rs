//! The overview: a file of tests for each kind of content, and the rules that hold for all.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod corpus;
mod document;
mod json;
mod junit;
mod log;
mod page;
mod paths;
mod properties;
mod samples;
mod table;
mod text;
mod web;
