//! `weir completions`: a script that teaches a shell Weir's commands and flags.

use clap_complete::{Shell, generate};

use crate::exit::Failure;
use crate::output::emit;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

pub(crate) fn run(args: &Args, weir: &clap::Command) -> Result<(), Failure> {
    // The generators offer hidden commands too.
    let visible = weir.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command =
        clap::Command::new("weir").version(env!("CARGO_PKG_VERSION")).subcommands(visible);
    let mut script = Vec::new();
    generate(args.shell, &mut command, "weir", &mut script);
    emit(&script)
}
