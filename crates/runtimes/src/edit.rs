//! Weir's entries in one file's settings: putting them in, and taking them out. Nothing here does I/O.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::change::{Change, Operation};
use crate::servers;

/// An entry that Weir made, with what is needed to take it out again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub(crate) keys: Vec<String>,
    pub(crate) purpose: String,
    /// How many of the keys existed. Weir made the tables and the array that the others name.
    existing: usize,
    action: Action,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Set { value: Value, old: Option<Value> },
    Append { value: Value },
    Wrap { wrapper: Vec<Value>, had_args: bool },
}

impl Edit {
    pub(crate) fn is_in(&self, settings: &Value) -> bool {
        get(settings, &self.keys).is_some_and(|found| match &self.action {
            Action::Set { value, .. } => found == value,
            Action::Append { value } => found.as_array().is_some_and(|all| all.contains(value)),
            Action::Wrap { wrapper, .. } => {
                servers::command_line(found).is_some_and(|words| words.starts_with(wrapper))
            }
        })
    }

    /// What Weir writes.
    pub(crate) fn value(&self) -> Value {
        match &self.action {
            Action::Set { value, .. } | Action::Append { value } => value.clone(),
            Action::Wrap { wrapper, .. } => wrapper.as_slice().into(),
        }
    }
}

/// One file's settings, as they are being edited.
#[derive(Debug)]
pub(crate) struct Editor {
    pub(crate) settings: Value,
    /// Where entries were taken out of arrays, so that their successors go in the same places.
    vacancies: Vec<(Vec<String>, usize)>,
}

impl Editor {
    /// `settings` without `edits`. An entry that the user has changed since is the user's, and stays.
    pub(crate) fn without(settings: &Value, edits: &[Edit]) -> Self {
        let mut editor = Self { settings: settings.clone(), vacancies: Vec::new() };
        for edit in edits.iter().rev() {
            if edit.is_in(&editor.settings) {
                editor.revert(edit);
            }
            editor.prune(edit);
        }
        editor
    }

    fn revert(&mut self, edit: &Edit) -> Option<()> {
        let found = get_mut(&mut self.settings, &edit.keys)?;
        match &edit.action {
            Action::Set { old: Some(old), .. } => *found = old.clone(),
            Action::Set { old: None, .. } => self.remove(&edit.keys),
            Action::Append { value } => {
                let entries = found.as_array_mut()?;
                let index = entries.iter().rposition(|entry| entry == value)?;
                entries.remove(index);
                self.vacancies.push((edit.keys.clone(), index));
            }
            Action::Wrap { wrapper, had_args } => {
                let words = servers::command_line(found)?;
                servers::set_command_line(found, &words[wrapper.len()..], *had_args);
            }
        }
        Some(())
    }

    /// Removes the tables and the array that `edit` made, if nothing else is in them.
    pub(crate) fn prune(&mut self, edit: &Edit) {
        for keys in (edit.existing..edit.keys.len()).rev().map(|last| &edit.keys[..=last]) {
            let is_empty = |value: &Value| {
                value.as_object().is_some_and(Map::is_empty)
                    || value.as_array().is_some_and(Vec::is_empty)
            };
            if get(&self.settings, keys).is_some_and(is_empty) {
                self.remove(keys);
            }
        }
    }

    fn remove(&mut self, keys: &[String]) {
        if let Some((key, parents)) = keys.split_last()
            && let Some(Value::Object(table)) = get_mut(&mut self.settings, parents)
        {
            table.remove(key);
        }
    }

    /// Takes out what is plainly Weir's at the place of `change`, though no record names it.
    pub(crate) fn remove_strays(&mut self, change: &Change, is_weirs: &dyn Fn(&Value) -> bool) {
        match (&change.operation, get_mut(&mut self.settings, &change.keys)) {
            (Operation::Append(_), Some(Value::Array(entries))) => {
                for index in (0..entries.len()).rev() {
                    if is_weirs(&entries[index]) && !keep_others(&mut entries[index], is_weirs) {
                        entries.remove(index);
                        self.vacancies.push((change.keys.clone(), index));
                    }
                }
            }
            (Operation::Replace(_) | Operation::SetIfAbsent(_), Some(found)) if is_weirs(found) => {
                self.remove(&change.keys);
            }
            (Operation::WrapServers(_), Some(Value::Object(table))) => {
                table.values_mut().for_each(servers::unwrap);
            }
            _ => {}
        }
    }

    /// Makes `change`, and returns the edits that it took. The error names a key of the wrong type.
    pub(crate) fn apply(&mut self, change: &Change) -> Result<Vec<Edit>, String> {
        let Change { keys, operation, purpose } = change;
        let existing =
            (1..=keys.len()).take_while(|&n| get(&self.settings, &keys[..n]).is_some()).count();
        let old = get(&self.settings, keys).cloned();
        let action = match (operation, old) {
            (Operation::WrapServers(weir_mcp), _) => return Ok(self.wrap(change, weir_mcp)),
            (Operation::SetIfAbsent(_), Some(_)) => return Ok(Vec::new()),
            (Operation::Replace(value), Some(old)) if old == *value => return Ok(Vec::new()),
            (Operation::Append(value), Some(Value::Array(old))) if old.contains(value) => {
                return Ok(Vec::new());
            }
            (Operation::SetIfAbsent(value) | Operation::Replace(value), old) => {
                *self.entry(keys, Value::Null)? = value.clone();
                Action::Set { value: value.clone(), old }
            }
            (Operation::Append(value), _) => {
                let vacancy = self.vacancies.iter().rposition(|(place, _)| place == keys);
                let index = vacancy.map_or(usize::MAX, |at| self.vacancies.remove(at).1);
                let Value::Array(entries) = self.entry(keys, Value::Array(Vec::new()))? else {
                    return Err(format!("`{}` must be an array", keys.join(".")));
                };
                entries.insert(index.min(entries.len()), value.clone());
                Action::Append { value: value.clone() }
            }
        };
        Ok(vec![Edit { keys: keys.clone(), purpose: purpose.clone(), existing, action }])
    }

    fn wrap(&mut self, change: &Change, weir_mcp: &[String]) -> Vec<Edit> {
        let table = get_mut(&mut self.settings, &change.keys).and_then(Value::as_object_mut);
        let wrap = |(name, server): (&String, &mut Value)| {
            let words = servers::command_line(server).filter(|words| {
                !servers::runs_weir_mcp(words.iter().filter_map(Value::as_str), Some(&weir_mcp[0]))
            })?;
            let wrapper = servers::wrapper(weir_mcp, name, server);
            let had_args = server.get("args").is_some();
            servers::set_command_line(server, &[wrapper.clone(), words].concat(), true);
            let keys = [change.keys.clone(), vec![name.clone()]].concat();
            let action = Action::Wrap { wrapper, had_args };
            Some(Edit { existing: keys.len(), keys, purpose: change.purpose.clone(), action })
        };
        table.into_iter().flatten().filter_map(wrap).collect()
    }

    /// The value at `keys`, which is made as `default`, with the tables that lead to it, if absent.
    fn entry(&mut self, keys: &[String], default: Value) -> Result<&mut Value, String> {
        let mut defaults = vec![Value::Object(Map::new()); keys.len().saturating_sub(1)];
        defaults.push(default);
        let mut value = &mut self.settings;
        for (depth, (key, default)) in keys.iter().zip(defaults).enumerate() {
            let not_a_table = || format!("`{}` must be an object", keys[..depth].join("."));
            value = value.as_object_mut().ok_or_else(not_a_table)?.entry(key).or_insert(default);
        }
        Ok(value)
    }
}

/// Takes Weir's hooks out of a group to which the user has added others, and says whether it was one.
fn keep_others(group: &mut Value, is_weirs: &dyn Fn(&Value) -> bool) -> bool {
    let Some(Value::Array(hooks)) = group.get_mut("hooks") else { return false };
    hooks.retain(|hook| !is_weirs(hook));
    !hooks.is_empty()
}

fn get<'a>(settings: &'a Value, keys: &[String]) -> Option<&'a Value> {
    keys.iter().try_fold(settings, |value, key| value.get(key))
}

fn get_mut<'a>(settings: &'a mut Value, keys: &[String]) -> Option<&'a mut Value> {
    keys.iter().try_fold(settings, |value, key| value.get_mut(key))
}
