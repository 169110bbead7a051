//! One module for each command.

pub(crate) mod agents;
pub(crate) mod completions;
pub(crate) mod cut;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod exec;
pub(crate) mod health;
pub(crate) mod hook;
pub(crate) mod init;
pub(crate) mod login;
pub(crate) mod mcp;
pub(crate) mod metrics;
pub(crate) mod mode;
pub(crate) mod policy;
pub(crate) mod read;
pub(crate) mod replay;
pub(crate) mod run;
pub(crate) mod selfcheck;
pub(crate) mod serve;
pub(crate) mod session;
pub(crate) mod stats;
pub(crate) mod statusline;
pub(crate) mod store;
