//! What a runtime adds to a page before it sends the page on as a tool's result.

use memchr::memmem;

/// The room for an exit code, timings and tags.
const FRAME_BYTES: usize = 1024;

/// The room for the reminders that Claude Code appends, which may hold a message from the user.
const MAX_REMINDER_BYTES: usize = 32 * 1024;

/// The bytes of `text` that may be a runtime's, if `text` holds a page that was cut to `cap` bytes.
pub(super) fn allowance(text: &[u8], cap: u64) -> u64 {
    let added = FRAME_BYTES + reminders(text).min(MAX_REMINDER_BYTES);
    added as u64 + (escapes(text) as u64).min(cap)
}

/// The size of the reminders that `text` ends in.
fn reminders(text: &[u8]) -> usize {
    let mut rest = text;
    while let Some(inner) = rest.trim_ascii_end().strip_suffix(b"</system-reminder>")
        && let Some(start) = memmem::rfind(inner, b"<system-reminder>")
    {
        rest = &inner[..start];
    }
    text.len() - rest.len()
}

/// The bytes that escapes add to a page inside a JSON string, as when a Codex script prints a
/// command's whole result.
fn escapes(text: &[u8]) -> usize {
    let notices: [&[u8]; 2] = [br"\n[weir: ", br#"\"_weir"#];
    let is_escaped = notices.iter().any(|notice| memmem::find(text, notice).is_some());
    if is_escaped { memchr::memchr_iter(b'\\', text).count() } else { 0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_final_reminders_and_the_escapes_of_a_quoted_page_add_room() {
        let reminder = |bytes| format!("<system-reminder>{}</system-reminder>", "x".repeat(bytes));
        let tags = reminder(0).len();
        for (text, added) in [
            ("a\\b\n[weir: ]".to_owned(), 0),
            (format!("[weir: ]{}\n{}\n", reminder(5), reminder(7)), 2 * tags + 14),
            (format!("{}[weir: ]", reminder(5)), 0),
            (format!("[weir: ]{}", reminder(100_000)), MAX_REMINDER_BYTES),
            (r#"{"output":"a\nb\n[weir: ]"}"#.to_owned(), 2),
            (format!(r"{}\n[weir: ]", r"\n".repeat(500)), 100),
        ] {
            assert_eq!(allowance(text.as_bytes(), 100), (FRAME_BYTES + added) as u64, "{text:.80}");
        }
    }
}
