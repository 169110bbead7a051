//! Shows a command's output while it runs, and keeps room for the page that may follow.
//!
//! A runtime looks at a command in the background, and kills one at a timeout, so output cannot wait
//! for the end. What has gone down a pipe cannot be taken back, so it is rationed. A file that only
//! Weir writes is rewritten instead: it shows the latest lines, and then the page has the whole cap.

use std::io;
use std::time::{Duration, Instant};

use super::buffer::OutputBuffer;
use super::overflow::{NOTICE_BYTES, Overflow};
use super::screen::Screen;
use super::stdio::Stream;

/// How long new output waits to be shown.
const TICK: Duration = Duration::from_millis(100);
/// A command that ends sooner than this has at least seven eighths of the cap for its page.
const QUICK: Duration = Duration::from_secs(1);
/// A command that prints nothing for this long may be waiting or stuck.
const STALL: Duration = Duration::from_secs(2);

#[expect(clippy::cast_possible_truncation, reason = "the smallest cap is a kibibyte")]
const MIN_PAGE_BYTES: usize = weir_policy::MIN_CAP_BYTES as usize;
const GAP: &[u8] = "[…]\n".as_bytes();
const BEFORE_PAGE: &str = "\n[weir: The command has ended. A page of its whole output follows.]\n";

#[derive(Debug)]
pub(super) struct Preview {
    /// `None` if the mode cuts nothing.
    cap: Option<usize>,
    buffer: OutputBuffer,
    overflow: Option<Overflow>,
    overflow_limit: usize,
    screen: Screen,
    started: Instant,
    last_output: Instant,
    deadline: Option<Instant>,
}

impl Preview {
    pub(super) fn new(cap: Option<usize>, overflow_limit: usize) -> Self {
        let started = Instant::now();
        Self {
            cap,
            buffer: OutputBuffer::new(cap.unwrap_or_default()),
            overflow: None,
            overflow_limit,
            screen: Screen::default(),
            started,
            last_output: started,
            deadline: None,
        }
    }

    pub(super) fn push(&mut self, stream: Stream, bytes: &[u8]) {
        let Some(cap) = self.cap else { return self.screen.write(stream, bytes) };
        if self.buffer.size() + bytes.len() > cap {
            let overflow = self.overflow.get_or_insert_with(|| {
                let mut overflow = Overflow::create(self.overflow_limit);
                overflow.write(self.buffer.start());
                overflow
            });
            overflow.write(bytes);
        }
        self.buffer.push(stream, bytes);
        self.last_output = Instant::now();
        self.deadline = self.deadline.into_iter().chain([self.last_output + TICK]).min();
    }

    /// When [`Self::update`] is due.
    pub(super) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub(super) fn update(&mut self) {
        let now = Instant::now();
        let (slow_at, stalled_at) = (self.started + QUICK, self.last_output + STALL);
        self.deadline = [slow_at, stalled_at].into_iter().find(|&at| at > now);
        self.show(match (now >= stalled_at, now >= slow_at) {
            (true, _) => Pace::Stalled,
            (false, true) => Pace::Slow,
            (false, false) => Pace::Quick,
        });
    }

    /// Shows as much as may be shown, for a command that is about to be killed.
    pub(super) fn flush(&mut self) {
        self.show(Pace::Stalled);
    }

    /// How much of the cap a page under `heading` cannot have, if `leftovers` pipes may yet need a
    /// notice each.
    pub(super) fn taken(&self, heading: &str, leftovers: usize) -> u64 {
        let is_clear = self.screen.written == 0 || self.screen.is_rewritable();
        let shown = if is_clear { 0 } else { self.screen.written + BEFORE_PAGE.len() };
        let spare = self.cap.unwrap_or_default().saturating_sub(MIN_PAGE_BYTES);
        (shown + heading.len() + leftovers * NOTICE_BYTES).min(spare) as u64
    }

    /// Shows the page that replaces the output.
    pub(super) fn finish_with_page(&mut self, page: &str) {
        if self.screen.written > 0 && !self.screen.clear() {
            self.screen.write(Stream::Stdout, BEFORE_PAGE.as_bytes());
        }
        self.screen.write(Stream::Stdout, page.as_bytes());
    }

    /// Shows the rest of an `output` that passes.
    pub(super) fn finish_whole(&mut self, output: &[u8]) {
        if self.overflow.is_some() {
            self.screen.clear();
        }
        self.screen.release(&self.buffer, output);
    }

    /// Deletes the temporary file, and says whether all that was shown could be written.
    pub(super) fn close(self) -> io::Result<()> {
        self.screen.error.map_or(Ok(()), Err)
    }

    /// What is left of the cap.
    pub(super) fn room(&self) -> Option<usize> {
        self.cap.map(|cap| cap.saturating_sub(self.screen.written))
    }

    fn show(&mut self, pace: Pace) {
        let Self { cap: Some(cap), buffer, overflow, screen, .. } = self else { return };
        let cap = *cap;
        let Some(overflow) = overflow else {
            let limit = if screen.is_rewritable() { cap } else { pace.ration(cap) };
            return screen.release(buffer, buffer.first_lines(limit));
        };
        let (limit, head, tail) = if screen.clear() {
            (cap, cap / 4, cap / 2)
        } else if pace == Pace::Quick || screen.has_notice() {
            return;
        } else {
            (before_page(cap), cap / 8, cap / 8)
        };
        let Some(room) = limit.checked_sub(NOTICE_BYTES) else { return };
        screen.release(buffer, buffer.first_lines(head.min(room)));
        let tail = buffer.last_lines(tail.min(room.saturating_sub(screen.written)));
        let head = &buffer.start()[..screen.released];
        let what =
            format!("The command is still running, and has printed {} bytes.", buffer.size());
        // The notice comes last, since a runtime may show only the end of a running command's output.
        let notice = overflow.notice(&what, "Until it ends, all of them are in");
        let rest = [line_end(head), GAP, tail, line_end(tail), notice.as_bytes()];
        screen.write(Stream::Stdout, &rest.concat());
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Pace {
    Quick,
    Slow,
    Stalled,
}

impl Pace {
    /// How much of an output that still fits may go down a pipe.
    fn ration(self, cap: usize) -> usize {
        let share = match self {
            Self::Quick => cap / 8,
            Self::Slow => cap / 2,
            Self::Stalled => cap,
        };
        share.min(before_page(cap).saturating_sub(NOTICE_BYTES))
    }
}

/// The most that may go down a pipe ahead of a page, which always has a quarter of the cap.
fn before_page(cap: usize) -> usize {
    cap.saturating_sub(MIN_PAGE_BYTES.max(cap / 4) + BEFORE_PAGE.len())
}

/// What `text` needs before another line can follow it.
fn line_end(text: &[u8]) -> &'static [u8] {
    if text.is_empty() || text.ends_with(b"\n") { b"" } else { b"\n" }
}
