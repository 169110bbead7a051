//! Checks wiring that is in place.

use std::path::Path;

use weir_settings::display_path;

use crate::host::is_executable;
use crate::{Error, Fault, FileAction, FileChange, Invocation, Target};

/// The state of a runtime's wiring in one scope.
#[derive(Debug)]
pub struct Checkup {
    /// How the wiring calls Weir.
    pub invocation: Invocation,
    pub faults: Vec<Fault>,
    pub notes: Vec<String>,
}

impl Target<'_> {
    /// Checks the wiring against what `weir init` would write now. `None` means that it is not wired.
    pub fn check(&self) -> Result<Option<Checkup>, Error> {
        let Some(invocation) = self.record()?.invocation else { return Ok(None) };
        let plan = self.wire(&invocation)?;
        let binary = Path::new(&invocation.binary);
        let gone = (!is_executable(binary))
            .then(|| format!("the wiring runs {}, which is gone", display_path(binary)));
        let remedy = format!("run `{}`", self.init_command(&invocation));
        let missing =
            plan.state_dir.as_deref().map(|path| format!("{} is missing", display_path(path)));
        let problems = gone.into_iter().chain(missing).chain(plan.files.iter().flat_map(problems));
        let faults = problems.map(|problem| Fault { problem, remedy: remedy.clone() });
        let faults = faults.chain(plan.faults).collect();
        Ok(Some(Checkup { invocation, faults, notes: plan.notes }))
    }
}

/// What is wrong with a file that `weir init` would change.
fn problems(file: &FileChange) -> Vec<String> {
    let path = display_path(&file.path);
    if file.action == FileAction::Create {
        return vec![format!("{path} is missing")];
    }
    let missing = file.steps.iter().filter(|step| !step.removes).filter_map(|step| {
        Some(format!("{path} lacks the entry at `{}` that {}", step.key.as_ref()?, step.purpose))
    });
    let missing: Vec<String> = missing.collect();
    if missing.is_empty() { vec![format!("{path} is out of date")] } else { missing }
}
