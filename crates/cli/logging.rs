//! Sets up logging to standard error or to a file.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::prelude::*;

pub(crate) fn start(default: LevelFilter) {
    let has_colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    install(default, BoxMakeWriter::new(io::stderr), has_colour);
}

/// Appends warnings and errors to `file`.
pub(crate) fn start_in(file: &Path) -> io::Result<()> {
    let file = File::options().create(true).append(true).open(file)?;
    install(LevelFilter::WARN, BoxMakeWriter::new(file), false);
    Ok(())
}

/// `WEIR_LOG` sets the levels, as in `debug` or `warn,weir_server=debug`, and `WEIR_LOG_FORMAT=json`
/// makes each line a JSON object.
fn install(default: LevelFilter, writer: BoxMakeWriter, has_colour: bool) {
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
        .with_writer(writer)
        .with_target(false)
        .log_internal_errors(false);
    let lines = if std::env::var("WEIR_LOG_FORMAT")
        .is_ok_and(|format| format.eq_ignore_ascii_case("json"))
    {
        lines.json().flatten_event(true).with_span_list(false).boxed()
    } else {
        lines.with_ansi(has_colour).boxed()
    };
    tracing_subscriber::registry().with(lines).with(filter).init();
    if let Some(error) = error {
        tracing::warn!(%error, "WEIR_LOG is ignored");
    }
}
