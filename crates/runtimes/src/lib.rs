//! What Weir knows of each coding agent's runtime: where it keeps its settings, and how Weir is wired
//! into them.
//!
//! A runtime's module in `wiring` declares its changes. A [`Target`] is a runtime in one [`Scope`] on
//! this [`Host`]. It turns those changes, or their undoing, into a [`Plan`], which writes nothing until
//! it is committed, and it reports each [`Fault`] of wiring that is in place.
//!
//! A [`Launch`] changes no file: it points one run of an [`Agent`] at a proxy.

mod change;
mod check;
mod disk;
mod document;
mod edit;
mod error;
mod host;
mod invocation;
mod launch;
mod locations;
mod moved;
mod plan;
mod record;
mod runtime;
mod servers;
mod target;
mod wiring;

pub use check::Checkup;
pub use error::Error;
pub use host::{Host, Scope};
pub use invocation::Invocation;
pub use launch::{Agent, Launch, Proxy, Route};
pub use plan::{FileAction, FileChange, Plan, Step};
pub use runtime::Runtime;
pub use servers::runs_weir_mcp;
pub use target::Target;
pub use wiring::Fault;
