//! The mode that an operator has set for each policy.
//!
//! It is a file, so that a command whose result fits learns its mode without opening the database.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use sha2::{Digest, Sha256};

use crate::Store;
use crate::directory::create_private;
use crate::error::{StoreError, at};

const FOLDER: &str = "modes";

impl Store {
    /// What was last set for the policy of this name.
    pub fn mode_override(&self, policy: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.dir.read(&file_name(policy))
    }

    /// Sets or clears that, so that it outlasts even a power cut.
    pub fn set_mode_override(&self, policy: &str, value: Option<&[u8]>) -> Result<(), StoreError> {
        let (folder, path) = (self.dir.prepare(FOLDER)?, self.dir.prepare(&file_name(policy))?);
        create_private(&folder)?;
        let changed = match value {
            Some(value) => {
                let mut file = self.dir.scratch_file()?;
                let written = file.write_all(value).and_then(|()| file.as_file().sync_all());
                written.and_then(|()| Ok(file.persist(&path).map(drop)?))
            }
            None => match fs::remove_file(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                removed => removed,
            },
        };
        changed.and_then(|()| File::open(&folder)?.sync_all()).map_err(at(&path))
    }
}

fn file_name(policy: &str) -> String {
    format!("{FOLDER}/{}.json", hex::encode(&Sha256::digest(policy)[..16]))
}
