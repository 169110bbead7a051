//! A list that is kept on the disk, so that memory does not grow with it.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::marker::PhantomData;

use serde::de::DeserializeOwned;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};

use crate::error::ReplayError;

/// Appends rows to a file that has no name.
#[derive(Debug)]
pub(crate) struct RowWriter<T>(BufWriter<File>, PhantomData<T>);

/// The rows that were written. They serialize as a sequence, one at a time.
#[derive(Debug)]
pub(crate) struct Rows<T>(File, PhantomData<T>);

impl<T: Serialize> RowWriter<T> {
    pub(crate) fn new() -> Result<Self, ReplayError> {
        let file = tempfile::tempfile().map_err(ReplayError::scratch)?;
        Ok(Self(BufWriter::new(file), PhantomData))
    }

    pub(crate) fn push(&mut self, row: &T) -> Result<(), ReplayError> {
        serde_json::to_writer(&mut self.0, row).map_err(ReplayError::scratch)?;
        writeln!(self.0).map_err(ReplayError::scratch)
    }

    pub(crate) fn finish(self) -> Result<Rows<T>, ReplayError> {
        Ok(Rows(self.0.into_inner().map_err(ReplayError::scratch)?, PhantomData))
    }
}

impl<T: DeserializeOwned> Rows<T> {
    fn read(&self) -> io::Result<impl Iterator<Item = serde_json::Result<T>>> {
        let mut file = &self.0;
        file.rewind()?;
        Ok(serde_json::Deserializer::from_reader(BufReader::new(file)).into_iter())
    }
}

impl<T: Serialize + DeserializeOwned> Serialize for Rows<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut sequence = serializer.serialize_seq(None)?;
        for row in self.read().map_err(S::Error::custom)? {
            sequence.serialize_element(&row.map_err(S::Error::custom)?)?;
        }
        sequence.end()
    }
}
