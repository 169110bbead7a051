//! The marks that a runtime leaves in a tool's output when it cuts that output itself.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

/// Each pattern holds a mark's whole wording and its place, so a text that only quotes one does not
/// match. The group `file` is where the runtime saved the whole output, and the group `middle`
/// counts only in the middle of the text.
const MARKS: [(&str, &str); 9] = [
    ("Claude Code", r"\A<persisted-output>\nOutput [^\n]* saved to: (?<file>[^\n]+)\n"),
    ("Claude Code", r"\n\n\.\.\. \[[0-9]+ (?:characters|lines) truncated\] \.\.\.(?:\n\n|\n?\z)"),
    ("Claude Code", r"\n\n\[OUTPUT TRUNCATED - exceeded [0-9]+ token limit\]\n"),
    ("Codex", r"(?:\A|\nOutput:\n+)Warning: truncated output \(original token count: [0-9]+\)\n"),
    ("Codex", r"(?<middle>…[0-9]+ (?:tokens|chars) truncated…)"),
    ("OpenCode", r"\A\.\.\.output truncated\.\.\.\n+Full output saved to: (?<file>[^\n]+)\n"),
    (
        "OpenCode",
        concat!(
            r"(?:\A|\n)\.\.\.[0-9]+ (?:lines|bytes) truncated\.\.\.\n+The tool call succeeded but ",
            r"the output was truncated\. Full output saved to: (?<file>[^\n]+)\n",
        ),
    ),
    (
        "Gemini CLI",
        concat!(
            r"\AOutput too large\. Showing first [^\n]+ characters\. ",
            r"For full output see: (?<file>[^\n]+)\n",
        ),
    ),
    (
        "Gemini CLI",
        r"\n\[GEMINI_CLI_WARNING: Output truncated\. The buffer is limited to \w+\.\]\z",
    ),
];

/// A cut that a runtime made before Weir saw the result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuntimeCut<'a> {
    /// The runtime's product name.
    pub runtime: &'static str,
    /// Where the runtime saved the whole output, if it says.
    pub file: Option<&'a str>,
}

impl<'a> RuntimeCut<'a> {
    pub fn find(text: &'a [u8]) -> Option<Self> {
        static PATTERNS: LazyLock<[(&str, Regex); MARKS.len()]> = LazyLock::new(|| {
            MARKS.map(|(runtime, mark)| (runtime, Regex::new(mark).expect("a mark is a pattern")))
        });
        let middle = text.len() * 9 / 20..text.len() * 11 / 20;
        let is_in_place = |mark: &Captures<'_>| {
            mark.name("middle").is_none_or(|mark| middle.contains(&mark.start()))
        };
        PATTERNS.iter().find_map(|(runtime, pattern)| {
            let mark = pattern.captures_iter(text).find(is_in_place)?;
            let file = mark.name("file").and_then(|file| str::from_utf8(file.as_bytes()).ok());
            Some(Self { runtime, file })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each `~` stands for a run of ordinary lines.
    fn find(template: &str) -> Option<(&'static str, Option<String>)> {
        let text = template.replace('~', &"a line\n".repeat(200));
        RuntimeCut::find(text.as_bytes()).map(|cut| (cut.runtime, cut.file.map(str::to_owned)))
    }

    #[test]
    fn each_runtimes_marks_are_found_with_their_file() {
        let opencode =
            "The tool call succeeded but the output was truncated. Full output saved to:";
        for (text, runtime, has_file) in [
            (
                "<persisted-output>\nOutput too large (1.9MB). Full output saved to: /a b/c\n\n~",
                "Claude Code",
                true,
            ),
            ("Exit code 3\n~\n\n... [20012 characters truncated] ...\n\n~", "Claude Code", false),
            ("~\n\n... [7 lines truncated] ...", "Claude Code", false),
            ("~\n\n[OUTPUT TRUNCATED - exceeded 25000 token limit]\n\nUse", "Claude Code", false),
            (
                "Wall time: 1 seconds\nOutput:\nWarning: truncated output (original token count: 9)\n~",
                "Codex",
                false,
            ),
            ("~42…17224 tokens truncated…7\n~", "Codex", false),
            ("...output truncated...\n\nFull output saved to: /a b/c\n\n~", "OpenCode", true),
            (&format!("~\n...9 lines truncated...\n\n{opencode} /a b/c\nUse"), "OpenCode", true),
            (
                "Output too large. Showing first 8,000 and last 32,000 characters. \
                 For full output see: /a b/c\n~",
                "Gemini CLI",
                true,
            ),
            (
                "~[GEMINI_CLI_WARNING: Output truncated. The buffer is limited to 16MB.]",
                "Gemini CLI",
                false,
            ),
        ] {
            assert_eq!(find(text), Some((runtime, has_file.then(|| "/a b/c".into()))), "{text}");
        }
    }

    #[test]
    fn a_text_that_quotes_a_mark_was_not_cut() {
        for text in [
            "~the output was truncated, and 12 characters truncated too\n~",
            "~It prints `... [20012 characters truncated] ...` there.\n~",
            "~\n\n    ... [20012 characters truncated] ...\n\n~",
            "~<persisted-output>\nOutput too large (2MB). Full output saved to: /a\n~",
            "~Warning: truncated output (original token count: 9)\n~",
            "Codex writes …5 tokens truncated… in the middle.\n~~",
            "~...output truncated...\n\nFull output saved to: /a\n~",
            "~Output too large. Showing first 1 and last 2 characters. For full output see: /a\n~",
        ] {
            assert_eq!(find(text), None, "{text}");
        }
    }
}
