//! `weir mode`: shows or overrides the mode in force.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use bytes::Bytes;
use http::Method;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use serde_json::json;
use weir_events::ModeSource;
use weir_gate::{Control, Gate, ModeError, ModeStatus};
use weir_pipeline::Blocking;
use weir_policy::Mode;
use weir_server::ADMIN_TOKEN_FILE;
use weir_settings::printable;

use crate::exit::Failure;
use crate::files::read_file;
use crate::output::{note, outln, print, print_json};
use crate::remote::{OpsUrl, exchange};
use crate::settings::CommonArgs;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The mode to set, or `clear` to drop the override [default: show the mode]
    #[arg(requires = "reason", ignore_case = true)]
    change: Option<Change>,
    /// Why, for the receipt
    #[arg(long, value_name = "TEXT", requires = "change", value_parser = not_blank)]
    reason: Option<String>,
    #[command(flatten)]
    ops: OpsUrl,
    /// Holds the admin token [default: admin.token in the state directory]
    #[arg(long, env = "WEIR_TOKEN_FILE", value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Ask no server: use the state directory, which `weir mcp` and `weir cut` follow too
    #[arg(long)]
    local: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Change {
    Off,
    Observe,
    Enforce,
    Clear,
}

impl Change {
    fn mode(self) -> Option<Mode> {
        match self {
            Self::Off => Some(Mode::Off),
            Self::Observe => Some(Mode::Observe),
            Self::Enforce => Some(Mode::Enforce),
            Self::Clear => None,
        }
    }
}

fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("say why the mode changes") } else { Ok(text.to_owned()) }
}

pub(crate) fn run(io: Blocking, args: &Args) -> Result<(), Failure> {
    let change = args.change.map(Change::mode).zip(args.reason.as_deref());
    let status = if args.local { local(io, &args.common, change)? } else { remote(args, change)? };
    if args.json {
        return print_json(&status);
    }
    let ModeStatus { mode, source, reason, since, fallback, policy } = status;
    print(mode)?;
    outln!(
        "  policy  {} {} {}",
        printable(&policy.name),
        printable(&policy.version),
        policy.digest
    )?;
    print(match (source, reason.zip(since)) {
        (_, Some((reason, since))) => format!("  set at  {since:.0}: {}", printable(&reason)),
        (ModeSource::Policy, None) => "  set by  the policy".to_owned(),
        (_, None) => "  set by  a flag, a variable or the config".to_owned(),
    })?;
    fallback
        .map_or(Ok(()), |mode| outln!("  falls back to {mode} if the override is cleared or lost"))
}

fn local(
    io: Blocking,
    common: &CommonArgs,
    change: Option<(Option<Mode>, &str)>,
) -> Result<ModeStatus, Failure> {
    if common.policy.is_none() {
        note(
            "This is the mode of the embedded policy. A wired runtime and `weir exec` have other \
             policies: name one, as with --policy builtin:claude.",
        );
    }
    let control = Control::new(Gate::new(common.settings("mode".to_owned())?, io));
    match change.map(|(mode, reason)| control.set_mode(io, mode, reason)).transpose() {
        Ok(_) => Ok(control.current().mode_status()),
        Err(error @ ModeError::Reason) => Err(Failure::usage(error)),
        Err(error) => Err(error.into()),
    }
}

fn remote(args: &Args, change: Option<(Option<Mode>, &str)>) -> Result<ModeStatus, Failure> {
    let body = change.map(|(mode, reason)| {
        Bytes::from(
            json!({"mode": mode.map_or("clear", Mode::as_str), "reason": reason}).to_string(),
        )
    });
    let request = http::Request::builder()
        .method(if body.is_some() { Method::POST } else { Method::GET })
        .uri(args.ops.join("admin/mode"))
        .header(AUTHORIZATION, format!("Bearer {}", token(args)?))
        .header(CONTENT_TYPE, "application/json")
        .body(body.unwrap_or_default());
    let hint = format!("{}, and the token one printable line", OpsUrl::HINT);
    let answer = exchange(&args.ops.url, request, &hint, |_| true)?.map_err(|error| {
        error.with_advice(
            "not_admin",
            "That Weir has another admin token. Name its --state-dir or its --token-file.",
        )
    })?;
    Ok(serde_json::from_slice(&answer)
        .with_context(|| format!("{} does not answer as Weir does", printable(&args.ops.url)))?)
}

fn token(args: &Args) -> Result<String, Failure> {
    let contents = match &args.token_file {
        Some(path) => read_file(path, "token file")?,
        None => args.common.state_dir()?.read(ADMIN_TOKEN_FILE)?.ok_or_else(|| {
            Failure::usage(anyhow!(
                "the state directory has no {ADMIN_TOKEN_FILE}; name the server's with --state-dir, \
                 name a --token-file, or use --local where no server runs"
            ))
        })?,
    };
    Ok(String::from_utf8_lossy(&contents).trim_start_matches('\u{feff}').trim().to_owned())
}
