//! Weir's policies: parse, validate, digest and match.
//!
//! The crate is pure: it reads no file and no clock. `docs/reference/policy-v1.md` defines the format.
//!
//! ```
//! use weir_policy::Policy;
//!
//! let source = b"
//! kind: fak/tool-result-budget
//! version: 1.0.0
//! name: example
//! mode: enforce
//! default: {initial: {bytes: 8KiB}}
//! rules: [{tool: search_*, initial: {items: 10}}]
//! ";
//! let policy = Policy::parse(source, "policy.yaml")?;
//! let terms = policy.terms("github", "search_code");
//! assert_eq!((terms.initial.bytes, terms.initial.items), (8192, 10));
//! # Ok::<(), weir_settings::Diagnostic>(())
//! ```

mod compile;
mod context;
mod delegation;
mod digest;
mod explain;
mod extraction;
mod keyword;
mod loops;
mod policy;
mod raw;
mod scalar;
mod selector;
mod terms;
mod warning;

pub use context::{Context, Threshold};
pub use delegation::{AgentLimits, Ceilings, Delegation};
pub use digest::{Digest, InvalidDigest, PinMismatch};
pub use explain::{Explanation, Sourced, ValueSource};
pub use extraction::Extraction;
pub use keyword::{Dimension, Mode, Strategy, UnknownKeyword, ViewName};
pub use loops::{Breaker, Calls};
pub use policy::{InvalidOverride, Overrides, Policy};
pub use selector::{Tool, ToolPattern};
pub use terms::{Allowance, Cap, Contract, Exemption, Terms};
pub use warning::Warning;

/// The smallest byte cap. A smaller page would be mostly notice.
pub const MIN_CAP_BYTES: u64 = 1024;
