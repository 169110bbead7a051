//! The `system-reminder` elements that Claude Code appends to a tool's result.
//!
//! One of them may hold what the user typed while the tool ran. A tool can print the same tags, so
//! whoever spares reminders must bound them.

const OPEN: &str = "<system-reminder>";
const CLOSE: &str = "</system-reminder>";

/// Reminders before the last this many are the tool's own text.
const MAX_REMINDERS: usize = 64;

/// Words in the first line of a reminder that holds a message from the user or another agent.
const MESSAGE_MARK: &str = "while you were working";

const GAP: &str = "\n[weir: The middle of this message is at the end of the stored result.]\n";

/// With less room than this, an abridged message would be little more than its tags.
const MIN_ABRIDGED_BYTES: usize = 512;

const SEPARATOR: &str = "\n\n";

/// No cap counts the whitespace around a reminder, so there may be only this much of it.
pub(crate) const MAX_SPACING_BYTES: usize = 8;

/// The text before the reminders at the end of `text`, and those reminders from the last to the first.
pub fn split_reminders(text: &str) -> (&str, Vec<&str>) {
    let (mut rest, mut reminders) = (text, Vec::new());
    while reminders.len() < MAX_REMINDERS
        && let element = rest.trim_end()
        && rest.len() - element.len() <= MAX_SPACING_BYTES
        && element.ends_with(CLOSE)
        && let Some(start) = last_opening(element)
    {
        reminders.push(&element[start..]);
        rest = element[..start].strip_suffix(SEPARATOR).unwrap_or(&element[..start]);
    }
    (rest, reminders)
}

/// A message may mention the tag, so a tag that starts a line outranks a later one that does not.
fn last_opening(text: &str) -> Option<usize> {
    let mut starts = text.rmatch_indices(OPEN).map(|(start, _)| start).peekable();
    let last = *starts.peek()?;
    starts.find(|&start| start == 0 || text[..start].ends_with('\n')).or(Some(last))
}

/// What follows a result's page.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Reminders {
    /// Each reminder after a blank line.
    pub text: String,
    /// There are reminders, and `text` has all of them in full.
    pub is_whole: bool,
}

impl Reminders {
    /// As much of `found`, which is from the last to the first, as fits in `room` bytes. Messages
    /// take their room first, and only a message is abridged.
    pub(crate) fn within(found: &[&str], room: usize) -> Self {
        let is_message = |reminder: &str| {
            reminder[OPEN.len()..]
                .trim_start()
                .lines()
                .next()
                .is_some_and(|it| it.contains(MESSAGE_MARK))
        };
        let mut ranked: Vec<_> = found.iter().copied().enumerate().collect();
        ranked.sort_by_key(|&(_, reminder)| !is_message(reminder));
        let (mut kept, mut left) = (vec![String::new(); found.len()], room);
        let mut is_whole = !found.is_empty();
        for (index, reminder) in ranked {
            if SEPARATOR.len() + reminder.len() <= left {
                kept[index] = [SEPARATOR, reminder].concat();
            } else {
                is_whole = false;
                if is_message(reminder) && left >= MIN_ABRIDGED_BYTES {
                    kept[index] = abridged(reminder, left);
                }
            }
            left -= kept[index].len();
        }
        Self { text: kept.into_iter().rev().collect(), is_whole }
    }
}

/// A long message is usually pasted material, with the instruction before it or after it.
fn abridged(message: &str, room: usize) -> String {
    let half = (room - SEPARATOR.len() - GAP.len()) / 2;
    let start = &message[..message.floor_char_boundary(half)];
    let end = &message[message.ceil_char_boundary(message.len() - half)..];
    [SEPARATOR, start, GAP, end].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reminder(text: &str) -> String {
        format!("{OPEN}\n{text}\n{CLOSE}")
    }

    fn message(text: &str) -> String {
        reminder(&format!("The user sent a new message while you were working:\n{text}"))
    }

    #[test]
    fn only_closed_elements_at_the_end_are_reminders() {
        let (a, b) = (reminder("a"), message("What is <system-reminder>?"));
        assert_eq!(split_reminders(&format!("out\n\n{a}\n\n{b}\n")), ("out", vec![&*b, &*a]));
        assert_eq!(split_reminders(&format!("out{a}")), ("out", vec![&*a]));
        for text in [format!("{a}\nout"), format!("out\n{OPEN}"), format!("out\n{CLOSE}")] {
            assert_eq!(split_reminders(&text), (&*text, vec![]));
        }
    }

    #[test]
    fn a_message_takes_its_room_before_other_reminders() {
        let (typed, other) = (message("Stop."), reminder(&"x".repeat(600)));
        let both = format!("\n\n{typed}\n\n{other}");
        let within = |room| Reminders::within(&[&other, &typed], room);
        assert_eq!(within(both.len()), Reminders { text: both.clone(), is_whole: true });
        assert_eq!(
            within(both.len() - 1),
            Reminders { text: format!("\n\n{typed}"), is_whole: false }
        );
        assert_eq!(within(10), Reminders::default());
    }

    #[test]
    fn a_long_message_keeps_both_ends_within_any_room() {
        let typed = message(&format!("Look: {} Now stop.", "é".repeat(5000)));
        for room in MIN_ABRIDGED_BYTES..MIN_ABRIDGED_BYTES + 8 {
            let Reminders { text, is_whole } = Reminders::within(&[&typed], room);
            assert!(text.len() <= room && !is_whole);
            assert!(
                ["Look: é", GAP, "é Now stop."].iter().all(|part| text.contains(part)),
                "{text}"
            );
        }
    }
}
