//! `weir metrics`: the metrics of commands, in a file for the node exporter's textfile collector.

use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use tempfile::NamedTempFile;
use weir_events::{Destination, Textfile};
use weir_server::config::{Limits, parse_duration};
use weir_settings::display_path;

use crate::exit::Failure;
use crate::settings::CommonArgs;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The file to replace. The node exporter reads those whose names end in .prom
    #[arg(long, value_name = "FILE")]
    textfile: PathBuf,
    /// Keep running, and write the file this often, as in 15s [default: write it once]
    #[arg(long, value_name = "DURATION", value_parser = parse_interval)]
    every: Option<Duration>,
    #[command(flatten)]
    common: CommonArgs,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let receipts = receipts_file(&args.common)?;
    update(&receipts, &args.textfile).map_err(Failure::usage)?;
    let Some(interval) = args.every else { return Ok(()) };
    loop {
        std::thread::sleep(interval);
        if let Err(error) = update(&receipts, &args.textfile) {
            tracing::error!("{error:#}");
        }
    }
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text)
        .filter(|it| !it.is_zero())
        .ok_or("write a duration above zero, such as 15s")
}

fn receipts_file(common: &CommonArgs) -> Result<PathBuf, Failure> {
    match common.receipts_destination(&Limits::default(), Destination::Stdout)? {
        Destination::StateDir(dir, _) => Destination::file_in(&dir).map_err(Failure::usage),
        Destination::File(path, _) if path.is_file() => Ok(path),
        Destination::File(path, _) => {
            Err(Failure::usage(anyhow!("there is no receipts file {}", display_path(&path))))
        }
        Destination::Stdout | Destination::Stderr => {
            Err(Failure::usage(anyhow!("--receipts must name a file, which Weir can read again")))
        }
    }
}

fn update(receipts: &Path, path: &Path) -> anyhow::Result<()> {
    let mut textfile = Textfile::update(receipts).context("cannot count the receipts")?;
    replace(path, &textfile.render())
        .with_context(|| format!("cannot write {}", display_path(path)))
}

/// The exporter runs as another user, and may read at any moment. It ignores the draft, whose name
/// does not end in `.prom`.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(Permissions::from_mode(0o644))?;
    draft.persist(path)?;
    Ok(())
}
