//! Reads the files that a user names, and names them in messages.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use anyhow::Context;
use serde::Deserialize;
use weir_gate::Models;
use weir_policy::Policy;
use weir_settings::{SettingsFile, display_path};

use crate::builtin;
use crate::exit::Failure;

/// The policy in a file, or the one that `builtin:NAME` names.
pub(crate) fn read_policy(path: &Path) -> Result<Policy, Failure> {
    if let Some(name) = Policy::builtin_name(path) {
        return builtin::policy(name);
    }
    let source = read_file(path, "policy")?;
    Policy::parse(&source, &path.to_string_lossy()).map_err(Failure::usage)
}

/// The `models` of a config. Its other keys are not read, so the secrets that they name may be absent.
pub(crate) fn read_models(path: &Path) -> Result<Models, Failure> {
    #[derive(Deserialize)]
    struct Config {
        #[serde(default)]
        models: Models,
    }

    let source = read_file(path, "config")?;
    let file = SettingsFile::parse_confidential(&source, &path.to_string_lossy());
    Ok(file.and_then(|file| file.read::<Config>()).map_err(Failure::usage)?.models)
}

pub(crate) fn read_file(path: &Path, what: &str) -> Result<Vec<u8>, Failure> {
    fs::read(path)
        .with_context(|| format!("cannot read the {what} {}", display_path(path)))
        .map_err(Failure::usage)
}

/// The file, or standard input if it is `-` or there is none.
pub(crate) fn open_input(file: Option<&Path>) -> Result<Box<dyn Read>, Failure> {
    let Some(path) = file.filter(|path| path.as_os_str() != "-") else {
        return Ok(Box::new(io::stdin().lock()));
    };
    let opened =
        if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { File::open(path) };
    Ok(Box::new(
        opened
            .with_context(|| format!("cannot read {}", display_path(path)))
            .map_err(Failure::usage)?,
    ))
}

pub(crate) fn absolute_path(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).to_string_lossy().into_owned()
}
