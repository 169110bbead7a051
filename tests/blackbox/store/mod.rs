//! The store of results, when it works and when it does not.

mod backends;
mod busy;
mod commands;
mod damage;
mod limits;
mod results;
