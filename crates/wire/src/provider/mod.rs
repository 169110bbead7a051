//! Model providers' APIs: where a request holds tool results, and where a response reports usage.

mod dialect;
mod limits;
mod meter;
mod request;
mod results;
mod runtime;
mod usage;

pub use self::dialect::{Dialect, Endpoint, Purpose};
pub use self::limits::OutputLimit;
pub use self::meter::{Meter, Signal};
pub use self::request::Request;
pub use self::results::ToolResult;
pub use self::runtime::Origin;
pub use self::usage::{TurnReport, Usage};
