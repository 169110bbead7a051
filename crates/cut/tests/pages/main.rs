//! The promises that every page keeps, over arbitrary results and over cases from the field.

#![cfg(test)]

mod aimed;
mod arbitrary;
mod ask;
mod content;
mod extraction;
mod field;
mod hostile;
mod json;
mod model;
mod queries;
mod reader;
mod reassembly;
mod search;
mod sql;
mod stored;
mod syntax;
mod tables;
mod text;
mod wrapped;
