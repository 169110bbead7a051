//! The conversations of one transcript, read a record at a time.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use weir_json::{Document, Span};

use super::claude::Claude;
use super::codex::Codex;
use super::format::{Format, text};
use super::history::Body;
use super::messages::Messages;
use super::{Conversation, TranscriptStats};
use crate::corpus::MAX_BODY_BYTES;

const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug)]
pub(super) struct TranscriptFile {
    pub(super) path: PathBuf,
    /// None once the file has ended.
    lines: Option<BufReader<File>>,
    formats: [Box<dyn Format>; 3],
    /// Conversations that have ended. The last may yet give way to a later request of its own.
    ready: VecDeque<Conversation>,
    conversations: usize,
    /// What was skipped, which counts only if the file turns out to be a transcript.
    pub(super) skipped: TranscriptStats,
    pub(super) is_transcript: bool,
    pub(super) bytes_read: u64,
}

impl TranscriptFile {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let mut lines = BufReader::new(File::open(path)?);
        if lines.fill_buf()?.starts_with(BOM) {
            lines.consume(BOM.len());
        }
        let mut file = Self {
            path: path.to_owned(),
            lines: None,
            formats: [
                Box::<Claude>::default(),
                Box::<Codex>::default(),
                Box::<Messages>::default(),
            ],
            ready: VecDeque::new(),
            conversations: 0,
            skipped: TranscriptStats::default(),
            is_transcript: false,
            bytes_read: 0,
        };
        // For JSON Lines this fails at the second line.
        let start = lines.stream_position()?;
        match serde_json::from_reader::<_, Box<RawValue>>((&mut lines).take(MAX_BODY_BYTES)) {
            Ok(whole) => file.read_json(whole.get().as_bytes()),
            Err(_) => _ = lines.seek(io::SeekFrom::Start(start))?,
        }
        file.lines = Some(lines);
        Ok(file)
    }

    pub(super) fn next_conversation(&mut self) -> io::Result<Option<Conversation>> {
        let mut line = Vec::new();
        while self.ready.len() < 2
            && let Some(lines) = &mut self.lines
        {
            line.clear();
            let length = lines.take(MAX_BODY_BYTES).read_until(b'\n', &mut line)?;
            self.bytes_read += length as u64;
            if length == 0 {
                self.lines = None;
                let mut done = Vec::new();
                self.formats.iter_mut().for_each(|format| format.finish(&mut done));
                self.add(done);
            } else if !line.trim_ascii().is_empty() {
                self.read_json(line.strip_prefix(BOM).unwrap_or(&line));
            }
        }
        Ok(self.ready.pop_front())
    }

    fn read_json(&mut self, json: &[u8]) {
        let Some(document) = Document::parse(json) else {
            return self.skipped.broken_lines += 1;
        };
        let root = document.root();
        if self.read_record(root) {
            return;
        }
        // A list that is no conversation may be one of events, or of conversations.
        for record in root.elements() {
            if !self.read_record(record) {
                self.skip(record);
            }
        }
        if !root.is_array() {
            self.skip(root);
        }
    }

    fn read_record(&mut self, record: Span<'_>) -> bool {
        let mut done = Vec::new();
        let is_known = self.formats.iter_mut().any(|format| format.read(record, &mut done));
        self.is_transcript |= is_known;
        self.add(done);
        is_known
    }

    fn skip(&mut self, record: Span<'_>) {
        self.skipped.skip(&text(record, "/type").unwrap_or("untyped".into()), 1);
    }

    fn add(&mut self, bodies: Vec<Body>) {
        for body in bodies {
            let name = match self.conversations {
                0 => self.path.display().to_string(),
                earlier => format!("{} #{}", self.path.display(), earlier + 1),
            };
            let Some(conversation) = Conversation::read(name, &body) else { continue };
            self.conversations += 1;
            self.ready.pop_back_if(|earlier| conversation.continues(earlier));
            self.ready.push_back(conversation);
        }
    }
}
