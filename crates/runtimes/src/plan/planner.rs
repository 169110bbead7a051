//! Compares a runtime's wiring with its files and with Weir's record.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use weir_settings::display_path;

use super::settings::SettingsFile;
use super::{Plan, Step};
use crate::disk::{self, Write};
use crate::record::Record;
use crate::wiring::Wiring;
use crate::{Error, Invocation, Runtime};

/// A record may hold the text of a file with keys in it.
const RECORD_MODE: u32 = 0o600;
const SCRIPT_MODE: u32 = 0o755;

#[derive(Debug)]
pub(crate) struct Planner {
    runtime: Runtime,
    wiring: Wiring,
    record: Record,
    record_path: PathBuf,
}

impl Planner {
    pub(crate) fn new(runtime: Runtime, wiring: Wiring, record: Record, path: PathBuf) -> Self {
        Self { runtime, wiring, record, record_path: path }
    }

    /// The record is written first and a script before the setting that names it, so that a run
    /// that is interrupted breaks nothing.
    pub(crate) fn wire(self, invocation: &Invocation) -> Result<Plan, Error> {
        let mut plan = Plan::default();
        let mut record = Record {
            invocation: Some(invocation.clone()),
            project: self.record.project.clone(),
            ..Record::default()
        };
        for file in &self.wiring.owned {
            let mode = file.text.starts_with("#!").then_some(SCRIPT_MODE);
            let (path, after) = (file.path.clone(), Some(file.text.clone()));
            let before = disk::read(&path)?;
            if before.as_ref().is_some_and(|text| !self.owns(&path, text)) {
                return Err(Error::unusable(&path, "this file is not Weir's; move it away"));
            }
            let step =
                Step { key: None, purpose: file.purpose.clone(), removes: false, value: None };
            plan.push(Write { path, before, after, mode }, vec![step]);
            record.owned.push(file.path.clone());
        }
        for path in self.settings_paths() {
            let (write, steps, file) = self.open(path)?.wire()?;
            plan.push(write, steps);
            if !file.edits.is_empty() {
                record.settings.insert(path.clone(), file);
            }
        }
        self.remove_owned(&mut plan, &record.owned)?;

        let written = plan.writes.iter().map(|write| &write.path).chain([&self.record_path]);
        plan.folders = written.flat_map(|path| disk::missing_folders(path)).collect();
        let folders: BTreeSet<_> = self.record.folders.iter().chain(&plan.folders).collect();
        record.folders = folders.into_iter().cloned().collect();
        if record != self.record {
            let text = serde_json::to_string_pretty(&record)
                .map_err(|error| Error::unusable(&self.record_path, error.to_string()))?;
            plan.writes.insert(0, self.record_write(Some(text))?);
        }
        plan.writes.extend(self.former_record_removal()?);
        plan.state_dir = self.wiring.state_dir.filter(|path| !path.is_dir());
        Ok(Plan { notes: self.wiring.notes, faults: self.wiring.faults, ..plan })
    }

    pub(crate) fn unwire(self) -> Result<Plan, Error> {
        let mut plan = Plan::default();
        for path in self.settings_paths() {
            let (write, steps) = self.open(path)?.unwire()?;
            let names_weir = |text: &String| text.to_lowercase().contains("weir");
            if self.record.invocation.is_none()
                && write.is_needed()
                && write.after.as_ref().is_some_and(names_weir)
            {
                plan.notes.push(format!(
                    "{} still names Weir. No record says which of those entries are yours, so \
                     take Weir's out by hand.",
                    display_path(path)
                ));
            }
            plan.push(write, steps);
        }
        self.remove_owned(&mut plan, &[])?;
        plan.writes.extend(Some(self.record_write(None)?).filter(Write::is_needed));
        plan.writes.extend(self.former_record_removal()?);
        plan.folders = self.record.folders;
        plan.folders.extend(self.record_path.parent().map(Path::to_owned));
        Ok(plan)
    }

    fn settings_paths(&self) -> BTreeSet<&PathBuf> {
        self.wiring.settings.keys().chain(self.record.settings.keys()).collect()
    }

    fn open<'a>(&'a self, path: &'a Path) -> Result<SettingsFile<'a>, Error> {
        let changes = self.wiring.settings.get(path).map_or(&[][..], Vec::as_slice);
        let record = self.record.settings.get(path).cloned().unwrap_or_default();
        SettingsFile::open(path, changes, record, &|value| self.is_weirs(value))
    }

    /// Whether a value runs Weir's hook or names a file of Weir's, which only `weir init` writes.
    fn is_weirs(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => {
                let hook = format!(" hook {}", self.runtime.name());
                let names = self.wiring.owned.iter().filter_map(|file| file.path.file_name());
                let mut names = names.filter_map(|name| name.to_str());
                text.contains("weir")
                    && (text.contains(&hook) || names.any(|name| text.contains(name)))
            }
            Value::Array(items) => items.iter().any(|item| self.is_weirs(item)),
            Value::Object(members) => members.values().any(|member| self.is_weirs(member)),
            _ => false,
        }
    }

    fn owns(&self, path: &PathBuf, text: &str) -> bool {
        self.record.owned.contains(path) || text.contains("weir init")
    }

    /// Plans the removal of Weir's own files, except those to `keep`.
    fn remove_owned(&self, plan: &mut Plan, keep: &[PathBuf]) -> Result<(), Error> {
        let declared = self.wiring.owned.iter().map(|file| &file.path);
        for path in declared.chain(&self.record.owned).collect::<BTreeSet<_>>() {
            let before = disk::read(path)?.filter(|text| self.owns(path, text));
            if !keep.contains(path) {
                plan.push(
                    Write { path: path.clone(), before, after: None, mode: None },
                    Vec::new(),
                );
            }
        }
        Ok(())
    }

    fn former_record_removal(&self) -> Result<Option<Write>, Error> {
        let Some(path) = self.record.former_file.clone() else { return Ok(None) };
        Ok(Some(Write { before: disk::read(&path)?, path, after: None, mode: None }))
    }

    fn record_write(&self, after: Option<String>) -> Result<Write, Error> {
        let path = self.record_path.clone();
        Ok(Write { before: disk::read(&path)?, path, after, mode: Some(RECORD_MODE) })
    }
}
