//! `weir completions`: a script that teaches a shell Weir's commands and flags.

use clap_complete::{Shell, generate};

use crate::exit::Failure;
use crate::output::emit;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The shell
    shell: Shell,
}

pub(crate) fn run(args: &Args, mut command: clap::Command) -> Result<(), Failure> {
    let mut script = Vec::new();
    generate(args.shell, &mut command, "weir", &mut script);
    emit(&script)
}
