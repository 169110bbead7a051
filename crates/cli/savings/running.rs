//! A session's running total. The statusline asks for it at every message, so each call resumes
//! from a checkpoint and reads only the receipts that are new.

use std::io::{self, BufRead, Seek, SeekFrom};
use std::path::PathBuf;

use anyhow::Context;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};
use weir_events::file_head;
use weir_gate::Notes;

use super::{Scope, Tally, open_all};

/// The topic of the notes that hold each session's checkpoint.
const TOPIC: &str = "savings";

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    /// The [`file_head`] of the file that `offset` is in.
    head: String,
    offset: u64,
    tally: Tally,
}

/// The net saving of `session`, by the receipts in `paths`, which are the oldest first.
pub(crate) fn net_saved_bytes(
    notes: Notes<'_>,
    paths: &[PathBuf],
    session: &str,
) -> anyhow::Result<i128> {
    // Reading a pipe or a terminal would block, or take receipts from their reader.
    let paths: Vec<_> = paths.iter().filter(|path| path.is_file()).cloned().collect();
    let mut files: Vec<_> = open_all(&paths)?.into_iter().map(|(_, file)| file).collect();
    let saved = notes.get(None, TOPIC, session).unwrap_or_default();
    let checkpoint = advance(serde_json::from_str(&saved).ok(), &mut files, session)
        .context("cannot read the receipts")?;
    let updated = serde_json::to_string(&checkpoint)?;
    if updated != saved {
        notes.put(None, TOPIC, session, &updated);
    }
    Ok(checkpoint.tally.finish().totals.net_saved_bytes)
}

/// Adds the whole lines after `saved`, or all of them if its file is gone.
fn advance(
    saved: Option<Checkpoint>,
    files: &mut [impl BufRead + Seek],
    session: &str,
) -> io::Result<Checkpoint> {
    let heads = files.iter_mut().map(file_head).collect::<io::Result<Vec<_>>>()?;
    let resumed =
        saved.and_then(|saved| Some((heads.iter().position(|it| *it == saved.head)?, saved)));
    let (first, mut checkpoint) = resumed.unwrap_or_else(|| {
        let tally = Tally::new(Scope { since: None, session: Some(session.to_owned()) });
        (0, Checkpoint { head: String::new(), offset: 0, tally })
    });

    // Most lines are other sessions', and searching a line is far cheaper than parsing it.
    let quoted = serde_json::to_string(session)?;
    let marks = [Finder::new(&quoted), Finder::new(r#""event":"continuation""#)];
    let mut line = Vec::new();
    for (file, head) in files.iter_mut().zip(heads).skip(first) {
        if head.is_empty() {
            continue;
        }
        if head != checkpoint.head {
            (checkpoint.head, checkpoint.offset) = (head, 0);
        }
        file.seek(SeekFrom::Start(checkpoint.offset))?;
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            checkpoint.offset += line.len() as u64;
            if marks.iter().any(|mark| mark.find(&line).is_some()) {
                checkpoint.tally.add_line(&line);
            }
            line.clear();
        }
        line.clear();
    }
    Ok(checkpoint)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    /// A receipt of the session `s` that saves `bytes`.
    fn cut(bytes: u32) -> String {
        let start = format!(r#""id":"{bytes}","event":"result","time":"2026-01-01T00:00:00Z""#);
        format!(r#"{{{start},"session":"s","requested":{{"bytes":{bytes}}}}}"#) + "\n"
    }

    /// The saving after each look at the files, with the checkpoint stored in between.
    fn savings(looks: &[&[String]]) -> Vec<i128> {
        let mut saved = String::new();
        let look = |files: &&[String]| {
            let mut files: Vec<_> = files.iter().map(Cursor::new).collect();
            let checkpoint = advance(serde_json::from_str(&saved).ok(), &mut files, "s").unwrap();
            saved = serde_json::to_string(&checkpoint).unwrap();
            checkpoint.tally.finish().totals.net_saved_bytes
        };
        looks.iter().map(look).collect()
    }

    #[test]
    fn each_receipt_counts_once_across_partial_writes_and_rotations() {
        let full = cut(1) + &cut(2) + &cut(4);
        let looks: [&[_]; 5] = [
            &[],
            &[cut(1) + &cut(2)[..40]],
            &[cut(1) + &cut(2)],
            &[full.clone(), String::new()],
            &[full, cut(8), cut(16)],
        ];
        assert_eq!(savings(&looks), [0, 1, 3, 7, 31]);
    }

    #[test]
    fn lines_before_the_checkpoint_are_not_read_again_unless_the_file_is_another() {
        let looks: [&[_]; 3] = [&[cut(1) + &cut(2)], &[cut(1) + &cut(9) + &cut(4)], &[cut(8)]];
        assert_eq!(savings(&looks), [3, 7, 8]);
    }
}
