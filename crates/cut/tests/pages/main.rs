//! The promises that every page keeps, over arbitrary results and over cases from the field.

#![cfg(test)]

mod aimed;
mod arbitrary;
mod ask;
mod content;
mod field;
mod hostile;
mod json;
mod model;
mod queries;
mod reader;
mod reassembly;
mod sql;
mod search;
mod stored;
mod syntax;
mod tables;
mod text;
