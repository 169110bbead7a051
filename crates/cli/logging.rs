//! Sets up logging to standard error.

use std::io::{self, IsTerminal};

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// `WEIR_LOG` sets the levels, as in `debug` or `warn,weir_server=debug`, and `WEIR_LOG_FORMAT=json`
/// makes each line a JSON object.
pub(crate) fn start(default: LevelFilter) {
    let levels = std::env::var("WEIR_LOG")
        .ok()
        .filter(|levels| !levels.is_empty())
        .map(|levels| levels.parse());
    let default_filter = || Targets::new().with_default(default);
    let (filter, error) = match levels {
        Some(Ok(filter)) => (filter, None),
        Some(Err(error)) => (default_filter(), Some(error)),
        None => (default_filter(), None),
    };

    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let lines = if std::env::var("WEIR_LOG_FORMAT")
        .is_ok_and(|format| format.eq_ignore_ascii_case("json"))
    {
        lines.json().flatten_event(true).with_span_list(false).boxed()
    } else {
        lines
            .with_ansi(io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none())
            .boxed()
    };
    tracing_subscriber::registry().with(lines).with(filter).init();
    if let Some(error) = error {
        tracing::warn!(%error, "WEIR_LOG is ignored");
    }
}
