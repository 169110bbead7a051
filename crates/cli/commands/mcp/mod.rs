//! `weir mcp`: wraps a stdio MCP server.

mod group;

use std::ffi::OsString;
use std::io::{self, PipeWriter, Stdout};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::oneshot;
use tokio::time::timeout;
use weir_events::Event;
use weir_pipeline::{Blocking, Pipeline, threads};
use weir_server::config::Limits;
use weir_server::{StdioRelay, StdioSettings};
use weir_settings::ByteSize;

use self::group::ProcessGroup;
use crate::capture::CaptureArgs;
use crate::executor;
use crate::exit::Failure;
use crate::settings::CommonArgs;
use crate::view::ViewArgs;

/// How long a server has to exit once its input is closed. Clients give Weir itself two seconds.
const GRACE: Duration = Duration::from_secs(1);

/// How often to check for a mode that `weir mode` has set.
const MODE_INTERVAL: Duration = Duration::from_millis(500);

type Relay = StdioRelay<Stdout, PipeWriter>;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The route's name in policies and receipts
    #[arg(long, value_name = "ROUTE", default_value = "default")]
    name: String,
    /// The session that every call belongs to [default: the one that Claude Code names]
    #[arg(long, env = "WEIR_SESSION", value_name = "ID")]
    session: Option<String>,
    /// In observe, list tools as enforce does
    #[arg(long)]
    announce: bool,
    /// The largest message in either direction [default: 64MiB]
    #[arg(long, env = "WEIR_MESSAGE_BYTES", value_name = "N")]
    message_bytes: Option<ByteSize>,
    /// The server's command and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    capture: CaptureArgs,
    #[command(flatten)]
    common: CommonArgs,
}

pub(crate) fn run(io: Blocking, args: Args) -> Result<ExitCode, Failure> {
    let Args { name, session, announce, message_bytes, command, view, capture, common } = args;
    let limits = Limits::default();
    let issuer = format!("mcp {name} {}", common.policy_location());
    let mut settings = common.settings(issuer)?;
    view.apply(&mut settings.config);
    let pipeline = Pipeline::new(settings, capture.open()?, io);
    let message_bytes = message_bytes.map_or(limits.message_bytes, |size| size.0);
    let session = session.or_else(|| std::env::var("CLAUDE_CODE_SESSION_ID").ok());
    let settings = StdioSettings { route: name, session, announce, message_bytes };

    executor::current_thread()?.block_on(async {
        let termination = executor::termination()?;
        let (mut server, input, output) = ProcessGroup::spawn(&command)?;
        pipeline.gate().events().record(Event::Start);
        let relay = Arc::new(StdioRelay::new(pipeline, settings, io::stdout(), input));
        let requests = on_thread(&relay, |relay, io| relay.relay_requests(io, io::stdin().lock()));
        let mut replies = on_thread(&relay, |relay, io| relay.relay_replies(io, output));
        on_thread(&relay, follow_mode);

        // A client may close its end and still read, so replies that are due get time to come.
        let client_gone = async {
            let _ = requests.await;
            let _ = timeout(limits.drain_timeout, until_idle(&relay)).await;
        };
        let grace = tokio::select! {
            () = server.exited() => Duration::ZERO,
            () = termination => Duration::ZERO,
            () = client_gone => GRACE,
            _ = &mut replies => {
                close(&relay).await;
                GRACE
            }
        };
        let code = server.end(grace).await;
        // What the server wrote reaches even a slow client. But a process that left the group may hold
        // the pipe open for ever, so silence ends the wait.
        let deadline = Instant::now() + limits.drain_timeout;
        while !replies.is_terminated() && Instant::now() < deadline {
            let before = relay.silence();
            if timeout(GRACE, &mut replies).await.is_err()
                && before.is_some()
                && before == relay.silence()
            {
                break;
            }
        }
        close(&relay).await;
        Ok(code)
    })
}

/// Runs `work` on a thread that nothing waits for at exit, since a read cannot be interrupted.
fn on_thread(
    relay: &Arc<Relay>,
    work: impl FnOnce(&Arc<Relay>, Blocking) -> io::Result<()> + Send + 'static,
) -> oneshot::Receiver<()> {
    let (relay, (done, ended)) = (Arc::clone(relay), oneshot::channel());
    std::thread::spawn(move || {
        #[expect(clippy::disallowed_methods, reason = "this thread runs no async task")]
        let io = Blocking::assume();
        if let Err(error) = work(&relay, io) {
            tracing::debug!(%error, "a pipe closed");
        }
        let _ = done.send(());
    });
    ended
}

async fn close(relay: &Arc<Relay>) {
    let relay = Arc::clone(relay);
    threads::run(move |io| relay.close(io)).await;
}

fn follow_mode(relay: &Arc<Relay>, io: Blocking) -> io::Result<()> {
    loop {
        std::thread::sleep(MODE_INTERVAL);
        relay.follow_mode(io)?;
    }
}

async fn until_idle(relay: &Relay) {
    while relay.is_busy() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
