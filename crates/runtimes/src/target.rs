//! One runtime's settings in one scope.

use std::path::PathBuf;

use crate::invocation::shell_line;
use crate::plan::Planner;
use crate::record::{Record, path_digest};
use crate::wiring::{Context, Integration, Wiring, integration};
use crate::{Error, Host, Invocation, Plan, Runtime, Scope, moved};

/// A runtime in one scope, which can be wired, checked and unwired.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    host: &'a Host,
    runtime: Runtime,
    scope: Scope,
    integration: &'static dyn Integration,
}

impl<'a> Target<'a> {
    pub fn new(host: &'a Host, runtime: Runtime, scope: Scope) -> Self {
        Self { host, runtime, scope, integration: integration(runtime) }
    }

    /// Whether the runtime's command is on the PATH, or its folder exists.
    pub fn is_installed(&self) -> bool {
        self.host.which(self.runtime.name()).is_some()
            || self.integration.folder(self.host).exists()
    }

    pub fn runtime(&self) -> Runtime {
        self.runtime
    }

    /// The most bytes of a command's output that the runtime passes to the model uncut.
    pub fn output_limit(&self) -> u64 {
        self.integration.output_limit()
    }

    /// The plan that wires the runtime to call Weir as `invocation` says, or updates its wiring.
    pub fn wire(&self, invocation: &Invocation) -> Result<Plan, Error> {
        let home = self.host.home.canonicalize();
        if self.scope == Scope::Project && home.is_ok_and(|home| home == self.host.project) {
            let cause = "the home directory is not a project; leave out --project";
            return Err(Error::unusable(&self.host.project, cause));
        }
        self.planner(invocation)?.wire(invocation)
    }

    /// The plan that takes Weir's entries out. `invocation` only helps to find those with no record.
    pub fn unwire(&self, invocation: &Invocation) -> Result<Plan, Error> {
        self.planner(invocation)?.unwire()
    }

    /// The `weir init` that writes this wiring.
    pub fn init_command(&self, invocation: &Invocation) -> String {
        let mut words = vec!["weir".to_owned(), "init".into(), self.runtime.name().into()];
        words.extend((self.scope == Scope::Project).then(|| "--project".into()));
        words.extend(invocation.flags());
        shell_line(&words)
    }

    pub(crate) fn record(&self) -> Result<Record, Error> {
        let record = Record::load(&self.record_path())?;
        if self.scope == Scope::User {
            return Ok(record);
        }
        let project = &self.host.project;
        if record.invocation.is_none()
            && let Some(moved) =
                moved::find_record(&self.record_folder(), &self.record_prefix(), project)
        {
            return Ok(moved);
        }
        Ok(Record { project: Some(project.clone()), ..record })
    }

    fn planner(&self, invocation: &Invocation) -> Result<Planner, Error> {
        let wiring = self.wiring(invocation)?;
        Ok(Planner::new(self.runtime, wiring, self.record()?, self.record_path()))
    }

    fn wiring(&self, invocation: &Invocation) -> Result<Wiring, Error> {
        let Self { host, runtime, scope, integration } = *self;
        let records = Scope::ALL.map(|scope| Self { scope, ..*self }.record());
        let records = &records.into_iter().collect::<Result<Vec<_>, _>>()?;
        integration.wiring(&Context { host, runtime, scope, invocation, records })
    }

    fn record_path(&self) -> PathBuf {
        let mut name = self.record_prefix();
        if self.scope == Scope::Project {
            name.push('-');
            name.push_str(&path_digest(&self.host.project));
        }
        self.record_folder().join(name + ".json")
    }

    /// What the names of the records of this runtime's folder and this scope start with.
    fn record_prefix(&self) -> String {
        let folder = path_digest(&self.integration.folder(self.host));
        format!("{}-{}-{folder}", self.runtime.name(), self.scope)
    }

    /// A record says what to write where. It is kept out of the project and the state directory,
    /// which a checkout or a sandboxed command can write to.
    fn record_folder(&self) -> PathBuf {
        self.host.data_home().join("weir-init")
    }
}
