//! `weir cut`: the pipeline as a filter.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use weir_cut::{Charset, Hints};
use weir_events::ModeSource;
use weir_gate::ModeStatus;
use weir_pipeline::{Blocking, Call, ContinueVia, Pipeline, Reason, ResultMeta, Seam};
use weir_policy::{Overrides, ViewName};
use weir_settings::ByteSize;

use crate::capture::CaptureArgs;
use crate::exit::Failure;
use crate::files::open_input;
use crate::output;
use crate::settings::CommonArgs;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The result [default: standard input]
    file: Option<PathBuf>,
    /// The tool whose rule applies
    #[arg(long, value_name = "NAME", default_value = "cli")]
    tool: String,
    /// The cap on each page, such as 8192 or 8KiB
    #[arg(long, value_name = "N")]
    bytes: Option<ByteSize>,
    /// The cap on the items of each page
    #[arg(long, value_name = "N")]
    items: Option<u64>,
    /// What the first page shows: overview, auto, head, tail or evidence
    #[arg(long)]
    view: Option<ViewName>,
    /// What you are looking for, to aim the overview
    #[arg(long, value_name = "WORDS", allow_hyphen_values = true)]
    about: Option<String>,
    /// The encoding of input that is not UTF-8, such as gbk or cp866 [default: a guess]
    #[arg(long, value_name = "NAME", value_parser = parse_charset)]
    charset: Option<Charset>,
    /// The session whose pressure and exemptions apply
    #[arg(long, env = "WEIR_SESSION", value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    capture: CaptureArgs,
    #[command(flatten)]
    common: CommonArgs,
}

pub(crate) fn run(io: Blocking, args: Args) -> Result<(), Failure> {
    let Args { file, tool, bytes, items, view, about, charset, session, capture, common } = args;
    let issuer = format!("cut {}", common.policy_location());
    let mut settings = common.settings(issuer)?;
    let overrides = Overrides { bytes: bytes.map(|size| size.0), items, view };
    settings.config.policy =
        settings.config.policy.derive(&tool, overrides).map_err(Failure::usage)?;
    let input = open_input(file.as_deref())?;

    let pipeline = Pipeline::new(settings, capture.open()?, io);
    let file_name = file.as_deref().and_then(Path::file_name).unwrap_or_default();
    let hints = Hints {
        arguments: file_name.to_string_lossy().into_owned(),
        ..Hints::about(about.as_deref().unwrap_or_default())
    };
    let guard =
        pipeline.blocking_admit(io, Call { hints, session, ..Call::new(Seam::Cli, "cli", &tool) });
    let mut buffer = guard.buffer();
    let holds_output = guard.behavior().alters_traffic;
    if let ModeStatus { mode, source: ModeSource::Override, .. } = pipeline.gate().mode_status()
        && !holds_output
    {
        tracing::warn!(
            "nothing is cut: `weir mode` has put this policy in {mode}, until `weir mode clear`"
        );
    }
    if about.is_some() && holds_output && !guard.uses_hints() {
        tracing::warn!("--about aims only the overview; add --view overview");
    }
    let read =
        if holds_output { buffer.read_from(io, input) } else { buffer.read_from(io, Echo(input)) };
    match read {
        Ok(()) => {}
        // The reader of standard output has closed the pipe.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
        Err(error) => {
            guard.blocking_close(io, Reason::UpstreamBroke);
            return Err(anyhow::Error::from(error).context("cannot pass the result on").into());
        }
    }

    let meta = ResultMeta {
        media_type: charset.map(|charset| format!("text/plain; charset={}", charset.name())),
        ..ResultMeta::new(ContinueVia::Command(common.read_arguments()))
    };
    let verdict = guard.blocking_finish(io, buffer, meta);
    match (verdict.reply, verdict.original) {
        (Some(reply), _) => output::page(reply.page.body.as_bytes()),
        (None, Some(original)) if holds_output => output::emit(&original),
        (None, _) => Ok(()),
    }
}

fn parse_charset(label: &str) -> Result<Charset, &'static str> {
    Charset::for_label(label).ok_or(
        "Weir knows the encodings of the web, such as gbk, shift_jis, cp866 and windows-1251; \
         convert any other with iconv",
    )
}

/// A reader that copies everything it reads to standard output, unbuffered.
struct Echo<R>(R);

impl<R: Read> Read for Echo<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        let mut stdout = io::stdout().lock();
        stdout.write_all(&buffer[..read])?;
        stdout.flush()?;
        Ok(read)
    }
}
