//! What may stand around a page when it comes back as a tool's result.

use weir_wire::split_reminders;

/// The room for an exit code, timings and tags.
const FRAME_BYTES: usize = 1024;

/// The bytes that `text` may have besides a page. Weir itself printed `preview` bytes ahead of the
/// page. Neither those nor reminders can be told from a tool's words, so the result's `cap` bounds them.
pub(super) fn allowance(text: &str, preview: usize, cap: usize) -> usize {
    let reminders = text.len() - split_reminders(text).0.len();
    FRAME_BYTES + (preview + reminders).min(cap)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preview_and_final_reminders_add_room_up_to_the_cap() {
        let reminder = |bytes| format!("<system-reminder>{}</system-reminder>", "x".repeat(bytes));
        let tags = reminder(0).len();
        for (text, preview, added) in [
            ("page".to_owned(), 0, 0),
            ("page".to_owned(), 30, 30),
            (format!("page{}\n{}\n", reminder(5), reminder(7)), 0, 2 * tags + 14),
            (format!("{}page", reminder(5)), 0, 0),
            (format!("page{}", reminder(100_000)), 0, 100),
            (format!("page{}", reminder(5)), 90, 100),
        ] {
            assert_eq!(allowance(&text, preview, 100), FRAME_BYTES + added, "{text:.80}");
        }
    }
}
