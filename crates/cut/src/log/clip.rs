//! Shortens a line around what matters in it.

use crate::text::{ceil_char, floor_char};

/// Stands where part of a line is left out.
pub(super) const CLIP: &str = " […] ";

/// `line` within `limit` bytes: its start, and the words at `focus` or else its end.
pub(super) fn clip(line: &[u8], focus: Option<usize>, limit: usize) -> String {
    let piece = |from: usize, to: usize| {
        let from = ceil_char(line, from);
        String::from_utf8_lossy(&line[from..floor_char(line, to).max(from)])
    };
    if line.len() <= limit {
        return piece(0, line.len()).into_owned();
    }
    let room = limit.saturating_sub(2 * CLIP.len());
    match focus {
        Some(at) if at > room / 2 => {
            let from = (at - room / 8).min(line.len() - room * 2 / 3);
            let (head, to) = ((room / 3).min(from), from + room * 2 / 3);
            let closing = if to + 1 < line.len() { CLIP } else { "" };
            let to = if closing.is_empty() { line.len() } else { to };
            let opening = if head < from { CLIP } else { "" };
            let from = if head < from { from } else { floor_char(line, head) };
            format!("{}{opening}{}{}", piece(0, head), piece(from, to), closing.trim_end())
        }
        _ => {
            format!("{}{CLIP}{}", piece(0, room * 3 / 4), piece(line.len() - room / 4, line.len()))
        }
    }
}
