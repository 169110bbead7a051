//! `weir login`: logs in to the MCP server behind a route, with OAuth.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, anyhow};
use tokio::sync::mpsc;
use weir_oauth::{Login, OAuthClient, Redirect};
use weir_server::config::{Config, parse_duration};
use weir_settings::{display_path, printable};

use crate::executor;
use crate::exit::Failure;
use crate::output::outln;
use crate::proxy::ProxyArgs;
use crate::settings::CommonArgs;

const DEFAULT_BROWSER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The name of a route that has `oauth`
    #[arg(allow_hyphen_values = true)]
    route: String,
    /// The config that has the route
    #[arg(long, env = "WEIR_CONFIG", value_name = "FILE")]
    config: PathBuf,
    /// Where the login is stored [default: the config's, or $XDG_STATE_HOME/weir]
    #[arg(long, env = "WEIR_STATE_DIR", value_name = "DIR")]
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    state_dir: Option<PathBuf>,
    /// Ask for this scope too; may be repeated
    #[arg(long = "scope", value_name = "SCOPE", allow_hyphen_values = true)]
    scopes: Vec<String>,
    /// The port on 127.0.0.1 to which the browser comes back [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// How long to wait for the browser
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_timeout)]
    timeout: Duration,
    #[command(flatten)]
    proxy: ProxyArgs,
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let client = args.client()?;
    executor::current_thread()?.block_on(async {
        let mut login = Login::start(client, args.scopes.clone(), args.port.unwrap_or(0)).await?;
        tell("Open this URL in a browser, and log in:");
        outln!("{}", login.url())?;
        tell(
            "If the browser is on another machine, its last page will not load. Paste that page's \
             URL here.",
        );
        if let Err(error) = open_browser(login.url()) {
            tracing::debug!(%error, "cannot open a browser");
        }

        let redirect = tokio::time::timeout(args.timeout, redirect(&mut login))
            .await
            .map_err(|_| anyhow!("no login came in time; try again, or with a longer --timeout"))?;
        let file = login.finish(&redirect?).await?;
        outln!("Logged in to {}. The tokens are in {}.", args.route, display_path(&file))
    })
}

impl Args {
    fn client(&self) -> Result<OAuthClient, Failure> {
        let mut config = Config::load(&self.config).map_err(Failure::usage)?;
        self.proxy.apply(&mut config)?;
        let flags = CommonArgs { state_dir: self.state_dir.clone(), ..CommonArgs::default() };
        let state_dir = flags.merged_with(&mut config).state_dir()?;

        let name = printable(&self.route);
        let Some(route) = config.routes.iter().find(|route| route.name == self.route) else {
            let names: Vec<_> = config.routes.iter().map(|route| route.name.as_str()).collect();
            let names = names.join("`, `");
            return Err(Failure::usage(anyhow!("no route is named `{name}`; there is `{names}`")));
        };
        let client =
            weir_server::oauth_client(route, &config, &state_dir).map_err(Failure::usage)?;
        client.ok_or_else(|| {
            Failure::usage(anyhow!("the route `{name}` has no `oauth`; add `oauth: {{}}` to it"))
        })
    }
}

/// Waits for the browser, or for the user to paste the URL that it ended at.
async fn redirect(login: &mut Login) -> anyhow::Result<Redirect> {
    // A read of standard input cannot be cancelled, so it gets a thread that nothing waits for.
    let (sender, mut lines) = mpsc::channel(1);
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.blocking_send(line))
    });
    loop {
        tokio::select! {
            redirect = login.redirected() => return redirect.context("the login's port closed"),
            Some(line) = lines.recv() => match login.pasted(&line) {
                Some(redirect) => return Ok(redirect),
                None => tell("That is not the URL that this login ends at. Paste all of it."),
            },
        }
    }
}

/// Starts the command in `BROWSER`, or the system's browser, and does not wait for it.
fn open_browser(url: &str) -> anyhow::Result<()> {
    let browser = env::var("BROWSER").unwrap_or_else(|_| DEFAULT_BROWSER.to_owned());
    let mut words = shlex::split(&browser).unwrap_or_default();
    let program = words.first().context("BROWSER names no command")?.clone();
    if !browser.contains("%s") {
        words.push("%s".to_owned());
    }
    let mut command = Command::new(program);
    command.args(words[1..].iter().map(|word| word.replace("%s", url)));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    Ok(())
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text).ok_or("write a duration such as 90s or 10m")
}

fn tell(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}
