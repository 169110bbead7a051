//! `weir init`: wires Weir into a runtime's settings.

use std::path::{self, Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use weir_policy::Policy;
use weir_runtimes::{FileAction, FileChange, Host, Invocation, Runtime, Scope, Target};
use weir_settings::{display_path, printable};

use crate::exit::Failure;
use crate::files::read_policy;
use crate::installation;
use crate::output::outln;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The runtime to wire
    #[arg(value_parser = runtime_parser())]
    runtime: Runtime,
    /// Wire the project in this directory, not the user's settings
    #[arg(long)]
    project: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take Weir's entries out again
    #[arg(long)]
    undo: bool,
    /// The policy: a YAML or JSON file, or builtin:NAME [default: the runtime's built-in one]
    #[arg(long, env = "WEIR_POLICY", value_name = "FILE")]
    policy: Option<PathBuf>,
    #[arg(long, env = "WEIR_STATE_DIR", value_name = "DIR")]
    #[arg(help = "Where results are stored [default: $XDG_STATE_HOME/weir]")]
    state_dir: Option<PathBuf>,
}

fn runtime_parser() -> impl TypedValueParser<Value = Runtime> {
    PossibleValuesParser::new(Runtime::ALL.map(Runtime::name))
        .try_map(|name| Runtime::from_name(&name).ok_or("no runtime has this name"))
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    let Args { runtime, dry_run, undo, .. } = *args;
    let host = installation::host()?;
    let scope = if args.project { Scope::Project } else { Scope::User };
    let target = Target::new(&host, runtime, scope);
    // Undoing needs no policy, so a broken one does not stop it.
    let policy = args.policy.as_deref().filter(|_| !undo).map(read_policy).transpose()?;
    let invocation = invocation(args, &host)?;
    let earlier = wiring(target);
    let plan = if undo { target.unwire(&invocation) } else { target.wire(&invocation) };
    let plan = plan.map_err(|error| Failure::usage(anyhow!("{error}\nNothing was changed.")))?;
    if !dry_run {
        plan.commit()?;
    }

    for file in &plan.files {
        print_file(file, dry_run)?;
    }
    match (plan.files.is_empty(), dry_run, undo) {
        (true, _, false) => outln!("Nothing changed: {runtime} is wired already."),
        (true, _, true) => outln!("Nothing changed: {runtime} has no {scope} wiring."),
        (false, true, _) => outln!("Nothing changed: this was a dry run."),
        (false, false, true) => outln!("Weir is out of these settings. Restart {runtime}."),
        (false, false, false) => outln!(
            "{runtime} is wired from its next start. `weir doctor` checks it, and `{}` takes it out.",
            undo_command(runtime, scope)
        ),
    }?;
    for note in &plan.notes {
        outln!("note: {}", printable(note))?;
    }
    if undo {
        let other = if args.project { Scope::User } else { Scope::Project };
        if wiring(Target::new(&host, runtime, other)).is_some() {
            let command = undo_command(runtime, other);
            outln!("note: The {other} wiring stays. `{command}` takes it out.")?;
        }
    } else {
        if let Some(earlier) = earlier.filter(|earlier| drops_a_flag(earlier, &invocation)) {
            let command = target.init_command(&earlier);
            outln!("note: This replaces `{}`. Repeat a flag to keep it.", printable(&command))?;
        }
        let on_path = installation::fault(&host, Path::new(&invocation.binary));
        let too_large = policy.and_then(|policy| installation::policy_fault(target, &policy));
        for fault in plan.faults.iter().chain(&on_path).chain(&too_large) {
            eprintln!("warning: {}; {}", printable(&fault.problem), printable(&fault.remedy));
        }
    }
    Ok(())
}

/// How `target` calls Weir now, if it is wired.
fn wiring(target: Target<'_>) -> Option<Invocation> {
    target.check().ok().flatten().map(|checkup| checkup.invocation)
}

fn drops_a_flag(earlier: &Invocation, next: &Invocation) -> bool {
    (earlier.policy.is_some() && next.policy.is_none())
        || (earlier.state_dir.is_some() && next.state_dir.is_none())
}

fn undo_command(runtime: Runtime, scope: Scope) -> String {
    let project = if scope == Scope::Project { " --project" } else { "" };
    format!("weir init {}{project} --undo", runtime.name())
}

/// How the runtime is to call Weir.
fn invocation(args: &Args, host: &Host) -> Result<Invocation, Failure> {
    let policy = args.policy.as_deref().map(|path| {
        if Policy::builtin_name(path).is_some() { Ok(display_path(path)) } else { absolute(path) }
    });
    Ok(Invocation {
        binary: absolute(&installation::binary(host)?)?,
        policy: policy.transpose()?,
        state_dir: args.state_dir.as_deref().map(absolute).transpose()?,
    })
}

/// `path` as a settings file can hold it.
fn absolute(path: &Path) -> Result<String, Failure> {
    let absolute = path::absolute(path)?.into_os_string().into_string().ok();
    absolute.with_context(|| format!("{} is not UTF-8", display_path(path))).map_err(Failure::usage)
}

fn print_file(file: &FileChange, dry_run: bool) -> Result<(), Failure> {
    let (done, planned) = match file.action {
        FileAction::Create => ("Created", "Would create"),
        FileAction::Change => ("Changed", "Would change"),
        FileAction::Remove => ("Removed", "Would remove"),
    };
    outln!("{} {}", if dry_run { planned } else { done }, display_path(&file.path))?;
    for step in &file.steps {
        match step.key.as_deref().map(printable) {
            Some(key) if step.removes => outln!("  - {key}"),
            Some(key) => outln!("  + {key} {}", step.purpose),
            None => outln!("  It {}", step.purpose),
        }?;
        if let Some(value) = step.value.as_ref().filter(|_| dry_run) {
            outln!("      {value}")?;
        }
    }
    Ok(())
}
