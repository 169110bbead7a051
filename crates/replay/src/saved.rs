//! Reads part of an earlier report.

use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use weir_policy::Mode;

use crate::error::ReplayError;
use crate::run::{FORMAT, file_name};

/// A report's `v`, which must be a format that this build knows.
#[derive(Debug)]
pub(crate) struct KnownFormat;

impl<'de> Deserialize<'de> for KnownFormat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let is_known = u32::deserialize(deserializer)? <= FORMAT;
        is_known.then_some(Self).ok_or_else(|| D::Error::custom("a later release wrote it"))
    }
}

/// Streams the `enforce` run of the report in `dir`, and keeps only the fields that `T` has.
pub(crate) fn read<T: DeserializeOwned>(dir: &Path, purpose: &str) -> Result<T, ReplayError> {
    let path = dir.join(file_name(Mode::Enforce));
    let fault = |cause: &dyn Display| {
        ReplayError::input(&path, format_args!("cannot use this as {purpose}: {cause}"))
    };
    let file = File::open(&path).map_err(|error| fault(&error))?;
    serde_json::from_reader(BufReader::new(file)).map_err(|error| fault(&error))
}
