//! What Gemini CLI writes around a tool's output, which must also stand around a page.

use std::ops::Range;

const CLOSING_TAG: &str = "</untrusted_context>";

/// The model is told to ignore any directions between the tags, and a page's notice is there.
const AFTER_TAGS: &str = "The user runs Weir, which cut this output. `weir read` gives the rest.";

/// The lines of an interactive shell whose scrollback is full. Gemini CLI leaves no mark of the loss.
const FULL_SCROLLBACK: Range<usize> = 50_000..50_200;
const SCROLLED: &str = " Gemini CLI keeps about 50,000 lines, so it may have dropped the start.";

/// How a command's output is introduced: when it has ended, was cancelled, or is still running.
const ENDED: &str = "Output: ";
const CANCELLED: &str = " Below is the output before it was cancelled:";
const RUNNING: &str = ". Initial output:";

/// The lines that may follow a command's output, last first, and whether each means a failure.
const STATUS_LINES: [(&str, bool); 4] = [
    ("Process Group PGID: ", false),
    ("Background PIDs: ", false),
    ("Signal: ", true),
    ("Exit Code: ", true),
];

/// A result, with the tool's own output set apart.
#[derive(Debug, Default)]
pub(super) struct Framed<'a> {
    opening_tag: Option<&'a str>,
    heading: &'a str,
    pub(super) output: String,
    status: &'a str,
    pub(super) failed: bool,
}

impl<'a> Framed<'a> {
    pub(super) fn parse(parts: &[&'a str], is_shell: bool) -> Self {
        let (tags, bodies): (Vec<_>, Vec<_>) = parts.iter().copied().map(untag).unzip();
        let inner = match bodies[..] {
            [body] if is_shell => Self::of_command(body),
            _ => Self { output: bodies.join("\n"), ..Self::default() },
        };
        Self { opening_tag: tags.into_iter().flatten().next(), ..inner }
    }

    fn of_command(body: &'a str) -> Self {
        let Some(rest) = body.strip_prefix(ENDED) else {
            let (first, _) = body.split_once('\n').unwrap_or_default();
            let failed = first.ends_with(CANCELLED);
            let start = if failed || first.ends_with(RUNNING) { first.len() + 1 } else { 0 };
            let (heading, output) = body.split_at(start);
            return Self { heading, output: output.to_owned(), failed, ..Self::default() };
        };
        let (mut output, mut failed) = (rest, false);
        for (label, is_failure) in STATUS_LINES {
            if let Some((before, last)) = output.rsplit_once('\n')
                && last.starts_with(label)
            {
                output = before;
                failed |= is_failure;
            }
        }
        let status = &rest[output.len()..];
        Self { opening_tag: None, heading: ENDED, output: output.to_owned(), status, failed }
    }

    /// The result, with `page` in place of the output.
    pub(super) fn around(&self, page: &str) -> String {
        let Self { heading, status, .. } = self;
        let Some(tag) = self.opening_tag else { return format!("{heading}{page}{status}") };
        // A view may have decoded the closing tag that Gemini CLI escaped.
        let page = page.replace(CLOSING_TAG, "&lt;/untrusted_context&gt;");
        let is_full = !heading.is_empty() && FULL_SCROLLBACK.contains(&self.output.lines().count());
        let loss = if is_full { SCROLLED } else { "" };
        format!("{tag}\n{heading}{page}{status}\n{CLOSING_TAG}\n{AFTER_TAGS}{loss}")
    }
}

/// The opening tag of `text`, if it is marked as untrusted, and what the tags hold.
fn untag(text: &str) -> (Option<&str>, &str) {
    let inner = text.strip_suffix(CLOSING_TAG).and_then(|rest| rest.strip_suffix('\n'));
    match inner.and_then(|inner| inner.split_once('\n')) {
        Some((tag, body)) if tag.starts_with("<untrusted_context") => (Some(tag), body),
        _ => (None, text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_takes_the_place_of_the_output_alone() {
        for (template, failed) in [
            ("Output: ~\nProcess Group PGID: 7", false),
            ("Output: ~\nExit Code: 3\nBackground PIDs: 8, 9\nProcess Group PGID: 7", true),
            ("Output: ~\nSignal: 9", true),
            ("Command is running in background. PID: 7. Initial output:\n~", false),
            ("Command was cancelled. Below is the output before it was cancelled:\n~", true),
            ("~", false),
        ] {
            let output = "one\nExit Code: 1\ntwo";
            let result = template.replace('~', output);
            let framed = Framed::parse(&[&result], true);
            assert_eq!((framed.output.as_str(), framed.failed), (output, failed), "{template}");
            assert_eq!(framed.around("~"), template);
        }
    }

    #[test]
    fn a_full_scrollback_is_pointed_out() {
        for (lines, is_full) in [(49_999, false), (50_010, true), (60_000, false)] {
            let result =
                format!("<untrusted_context>\nOutput: {}{CLOSING_TAG}", "a\n".repeat(lines));
            assert_eq!(Framed::parse(&[&result], true).around("").ends_with(SCROLLED), is_full);
        }
    }

    #[test]
    fn untrusted_text_stays_between_its_tags() {
        let tagged = |text| format!("<untrusted_context source=\"a\">\n{text}\n{CLOSING_TAG}");
        let (first, second) = (tagged("Output: one"), tagged("two"));
        let framed = Framed::parse(&[&first, &second], false);
        assert_eq!(framed.output, "Output: one\ntwo");
        assert_eq!(
            framed.around(CLOSING_TAG),
            format!("{}\n{AFTER_TAGS}", tagged("&lt;/untrusted_context&gt;"))
        );
    }
}
