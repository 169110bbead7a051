//! `weir doctor`: checks each runtime's wiring, the store and the policy.

mod report;
mod store;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::anyhow;
use weir_pipeline::{Blocking, Pipeline};
use weir_policy::Mode;
use weir_runtimes::{Checkup, Host, Runtime, Scope, Target};
use weir_settings::display_path;

use self::report::Report;
use crate::exit::Failure;
use crate::installation;
use crate::output::{print, print_json};
use crate::settings::{CommonArgs, argument};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: CommonArgs,
}

struct Doctor<'a> {
    io: Blocking,
    host: &'a Host,
    binary: PathBuf,
    report: Report,
    /// The `--state-dir` of each wiring.
    state_dirs: BTreeSet<Option<PathBuf>>,
}

pub(crate) fn run(io: Blocking, args: &Args) -> Result<(), Failure> {
    let host = &installation::host()?;
    let binary = installation::binary(host)?;
    let mut doctor =
        Doctor { io, host, binary, report: Report::default(), state_dirs: BTreeSet::new() };
    doctor.check_binary();
    doctor.check_runtimes();
    doctor.check_own_policy(&args.common);
    doctor.check_stores(&args.common);
    doctor.check_shared_store(&args.common);

    let report = doctor.report;
    if args.json { print_json(&report) } else { print(&report) }?;
    match report.faults() {
        0 => Ok(()),
        1 => Err(anyhow!("1 check failed").into()),
        faults => Err(anyhow!("{faults} checks failed").into()),
    }
}

impl Doctor<'_> {
    fn check_binary(&mut self) {
        match (installation::fault(self.host, &self.binary), self.host.which("weir")) {
            (Some(fault), _) => self.report.fault("weir", fault.problem, fault.remedy),
            (None, found) => {
                let path = display_path(&found.unwrap_or_default());
                self.report.ok("weir", format!("on the PATH as {path}"));
            }
        }
    }

    fn check_runtimes(&mut self) {
        let unwired: Vec<_> =
            Runtime::ALL.into_iter().filter(|&it| !self.check_runtime(it)).collect();
        // Whoever has wired one runtime may well have no use for Weir in the others.
        let is_any_wired = unwired.len() < Runtime::ALL.len();
        for runtime in unwired {
            let name = runtime.name();
            let problem = format!("{runtime} is installed, but not wired");
            if !Target::new(self.host, runtime, Scope::User).is_installed() {
                self.report.ok(name, "not installed");
            } else if is_any_wired {
                self.report.note(name, format!("{problem}. `weir init {name}` wires it."));
            } else {
                self.report.fault(name, problem, format!("run `weir init {name}`"));
            }
        }
    }

    /// Checks the wiring of each scope, and returns whether there is any.
    fn check_runtime(&mut self, runtime: Runtime) -> bool {
        let (name, mut is_wired) = (runtime.name(), false);
        for scope in Scope::ALL {
            let target = Target::new(self.host, runtime, scope);
            match target.check() {
                Ok(None) => continue,
                Ok(Some(checkup)) => self.check_wiring(target, scope, checkup),
                Err(error) => self.report.fault(name, error.to_string(), "mend that file"),
            }
            is_wired = true;
        }
        is_wired
    }

    fn check_wiring(&mut self, target: Target<'_>, scope: Scope, checkup: Checkup) {
        let Checkup { invocation, faults, notes } = checkup;
        let name = target.runtime().name();
        if faults.is_empty() {
            self.report.ok(name, format!("wired for the {scope}"));
        }
        for fault in faults {
            self.report.fault(name, fault.problem, fault.remedy);
        }
        self.report.notes(name, notes);
        let wired = Path::new(&invocation.binary);
        if wired.canonicalize().is_ok_and(|wired| self.binary.canonicalize().ok() != Some(wired)) {
            let (wired, init) = (display_path(wired), target.init_command(&invocation));
            let note = format!("The wiring runs another Weir, {wired}. `{init}` wires this one.");
            self.report.note(name, note);
        }

        let common = CommonArgs {
            policy: Some(invocation.policy_for(target.runtime()).into()),
            state_dir: invocation.state_dir.map(PathBuf::from),
            ..CommonArgs::default()
        };
        self.check_policy(target, &common);
        self.state_dirs.insert(common.state_dir);
    }

    /// Checks the policy of a wiring, whose flags are `common`.
    fn check_policy(&mut self, target: Target<'_>, common: &CommonArgs) {
        let (name, location) = (target.runtime().name(), common.policy_location());
        let settings = match common.settings("doctor".into()) {
            Ok(settings) => settings,
            Err(failure) => {
                let remedy = "mend the policy, or name another with `weir init --policy`; until \
                              then the hooks use the built-in one, and wrapped servers do not start";
                return self.report.fault(name, failure.message(), remedy);
            }
        };
        match installation::policy_fault(target, &settings.config.policy) {
            Some(fault) => self.report.fault(name, fault.problem, fault.remedy),
            None => self.report.ok(name, format!("the policy {location} loads, and its pages fit")),
        }
        let mode = Pipeline::new(settings, None, self.io).gate().mode();
        if mode != Mode::Enforce {
            let flags = format!("{} {}", argument("--policy", &location), common.read_arguments());
            let command = format!("weir mode --local {}", flags.trim_end());
            let note = format!("The mode is {mode}, so nothing is cut. `{command}` shows why.");
            self.report.note(name, note);
        }
    }

    /// Checks the policy that `--policy` names.
    fn check_own_policy(&mut self, common: &CommonArgs) {
        match common.policy() {
            Ok(_) if common.policy.is_none() => {}
            Ok(_) => self.report.ok("policy", format!("{} loads", common.policy_location())),
            Err(failure) => self.report.fault("policy", failure.message(), "mend the policy"),
        }
    }

    fn check_shared_store(&mut self, common: &CommonArgs) {
        match common.store.is_some().then(|| store::check_shared(self.io, common)) {
            None => {}
            Some(Ok(warnings)) => {
                self.report.ok("store", "the shared store answers");
                self.report.notes("store", warnings);
            }
            Some(Err(failure)) => {
                let remedy = "check --store and --secret-file, and that the server is running";
                self.report.fault("store", failure.message(), remedy);
            }
        }
    }

    fn check_stores(&mut self, common: &CommonArgs) {
        if common.state_dir.is_some() || self.state_dirs.is_empty() {
            let absolute = common.state_dir.as_ref().and_then(|dir| std::path::absolute(dir).ok());
            self.state_dirs.insert(absolute);
        }
        for state_dir in &self.state_dirs {
            match store::check(self.io, state_dir.clone()) {
                Ok(store::Checked { path, warnings }) => {
                    self.report.ok("store", format!("{} works", display_path(&path)));
                    self.report.notes("store", warnings);
                }
                Err(failure) => self.report.fault(
                    "store",
                    failure.message(),
                    "make that directory writable and free some space, or name another with \
                     `weir init --state-dir`; until then the agent cannot read past a first page",
                ),
            }
        }
    }
}
