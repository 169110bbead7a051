//! Plans the text of one settings file.

use std::path::Path;

use serde_json::Value;

use super::Step;
use crate::Error;
use crate::change::Change;
use crate::disk::{self, Write};
use crate::document::Document;
use crate::edit::{Edit, Editor};
use crate::record::{FileRecord, Original, digest};

#[derive(Debug)]
pub(super) struct SettingsFile<'a> {
    path: &'a Path,
    exists: bool,
    document: Document<'a>,
    changes: &'a [Change],
    record: FileRecord,
    /// The settings without Weir's entries.
    editor: Editor,
}

impl<'a> SettingsFile<'a> {
    pub(super) fn open(
        path: &'a Path,
        changes: &'a [Change],
        record: FileRecord,
        is_weirs: &dyn Fn(&Value) -> bool,
    ) -> Result<Self, Error> {
        let text = disk::read(path)?;
        let exists = text.is_some();
        let document = Document::parse(path, text.unwrap_or_default())?;
        let mut editor = Editor::without(document.value(), &record.edits);
        for change in changes {
            editor.remove_strays(change, is_weirs);
        }
        for edit in record.edits.iter().rev() {
            editor.prune(edit);
        }
        Ok(Self { path, exists, document, changes, record, editor })
    }

    pub(super) fn wire(mut self) -> Result<(Write, Vec<Step>, FileRecord), Error> {
        let own_settings = self.editor.settings.clone();
        let own_text = self.own_text()?;
        let mut edits = Vec::new();
        for change in self.changes {
            let made = self.editor.apply(change);
            edits.extend(made.map_err(|cause| Error::unusable(self.path, cause))?);
        }
        if edits.is_empty() {
            return self.unwire().map(|(write, steps)| (write, steps, FileRecord::default()));
        }
        let wired = self.document.rewritten(&self.editor.settings)?;
        let reverted = wired.rewritten(&own_settings)?;
        let created = own_text.is_none();
        let original = own_text
            .filter(|text| text != reverted.text())
            .map(|text| Original { reverted: digest(reverted.text()), text });

        let added = edits.iter().filter(|edit| !edit.is_in(self.document.value()));
        let mut steps: Vec<Step> = added.map(|edit| step(edit, false)).collect();
        steps.extend(self.removals(&edits));
        let write = self.write(Some(wired.text().to_owned()));
        Ok((write, steps, FileRecord { created, edits, original }))
    }

    pub(super) fn unwire(self) -> Result<(Write, Vec<Step>), Error> {
        Ok((self.write(self.own_text()?), self.removals(&[]).collect()))
    }

    /// The file's text without Weir's entries, or `None` if there would be no file.
    fn own_text(&self) -> Result<Option<String>, Error> {
        let reverted = self.document.rewritten(&self.editor.settings)?;
        if !self.exists || (self.record.created && reverted.is_blank()) {
            return Ok(None);
        }
        Ok(Some(match &self.record.original {
            Some(original) if original.reverted == digest(reverted.text()) => original.text.clone(),
            _ => reverted.text().to_owned(),
        }))
    }

    /// The recorded entries that are in the file, and have no successor in `kept`.
    fn removals(&self, kept: &[Edit]) -> impl Iterator<Item = Step> {
        let present = self.record.edits.iter().filter(|edit| edit.is_in(self.document.value()));
        let is_kept =
            |old: &Edit| kept.iter().any(|new| new.keys == old.keys && new.purpose == old.purpose);
        present.filter(move |old| !is_kept(old)).map(|edit| step(edit, true))
    }

    fn write(&self, after: Option<String>) -> Write {
        let before = self.exists.then(|| self.document.text().to_owned());
        Write { path: self.path.to_owned(), before, after, mode: None }
    }
}

fn step(edit: &Edit, removes: bool) -> Step {
    let (key, purpose) = (Some(edit.keys.join(".")), edit.purpose.clone());
    Step { key, purpose, removes, value: Some(edit.value()) }
}
