//! Model providers' APIs: where a request holds tool results, and where a response reports usage.
//!
//! [`Endpoint::of`] picks a [`Dialect`] by the path. [`Request`] and [`Meter`] then read the request
//! and the response through that dialect.

mod apart;
pub mod betas;
mod content;
mod conversation;
mod dialects;
mod envelope;
mod fingerprint;
mod labels;
mod members;
mod meter;
mod model_path;
mod origin;
mod overrides;
mod position;
mod request;
mod search_result;
mod shell;
mod shell_tools;
mod tool_result;
mod tool_search;
mod tools;
mod transcript;
mod turns;
mod usage;

pub use self::dialects::{DEFAULT_DIALECT, DIALECTS, Dialect, Endpoint, Purpose};
pub use self::envelope::Envelope;
pub use self::labels::{LABEL_TURNS, MAX_LABELS};
pub use self::meter::Meter;
pub use self::origin::Origin;
pub use self::overrides::{OutputLimit, Overrides};
pub use self::position::Position;
pub use self::request::Request;
pub use self::tool_result::{Apart, ToolResult};
pub use self::transcript::Transcript;
pub use self::turns::Turns;
pub use self::usage::{Signal, TurnReport, Usage};
