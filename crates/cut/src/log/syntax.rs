//! Forms of line that no fixed phrase identifies.

pub(crate) fn starts_with_any(line: &[u8], prefixes: &[&str]) -> bool {
    let first = line.first();
    prefixes.iter().map(|p| p.as_bytes()).any(|p| p.first() == first && line.starts_with(p))
}

/// What follows the digits that `text` starts with.
pub(crate) fn after_number(text: &[u8]) -> Option<&[u8]> {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (digits > 0).then(|| &text[digits..])
}

/// What follows the `src/file.ext:12` that `line` starts with.
pub(crate) fn after_location(line: &[u8]) -> Option<&[u8]> {
    let (path, rest) = line.split_at(first_word_end(line)?);
    let rest = after_number(rest.strip_prefix(b":")?)?;
    (path.last()?.is_ascii_alphabetic() && path.contains(&b'.')).then_some(rest)
}

/// `file:line:column: message`, or Go's `file_test.go:line: message`.
pub(crate) fn is_diagnostic(line: &[u8], after_location: &[u8]) -> bool {
    let [b':', rest @ ..] = after_location else { return false };
    match after_number(rest) {
        Some([b':', b' ', message @ ..]) => {
            message.first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'"')
                && !is_aside(message)
        }
        _ => line[..line.len() - rest.len()].windows(9).any(|name| name == b"_test.go:"),
    }
}

/// What a compiler adds to the diagnostic before.
fn is_aside(message: &[u8]) -> bool {
    starts_with_any(message, &["note:", "required ", "in "])
}

/// A frame of a stack trace, or the place of a diagnostic.
pub(crate) fn is_frame(line: &[u8], after_location: Option<&[u8]>) -> bool {
    if starts_with_any(line, &["at ", "from /", "# ./", "❯ "]) {
        return line.contains(&b':') || line.contains(&b'(');
    }
    starts_with_any(line, &["File \"", "--> "])
        || after_location
            .is_some_and(|rest| rest == b":" || starts_with_any(rest, &[": in ", ":in ", " +0x"]))
        || after_number(line).is_some_and(|rest| {
            rest.starts_with(b": ") && rest.windows(2).any(|pair| pair == b"::")
        })
}

/// A pytest node, as printed when the test starts.
pub(crate) fn is_test_name(line: &[u8]) -> bool {
    first_word_end(line)
        .is_some_and(|at| line[at..].starts_with(b"::") && line[..at].ends_with(b".py"))
}

/// `1) name`, as Mocha, `RSpec` and `PHPUnit` head each failure.
pub(crate) fn is_numbered_heading(line: &[u8]) -> bool {
    after_number(line).is_some_and(|rest| rest.starts_with(b") "))
}

/// Source code or a script, as tracebacks and shells quote it.
pub(crate) fn is_statement(line: &[u8]) -> bool {
    #[rustfmt::skip]
    const OPENINGS: &[&str] = &[
        "echo ", "printf ", "if ", "elif ", "except ", "raise ", "throw ", "return ", "def ",
        "class ", "const ", "let ", "import ", "with ", "} catch", "// ", "console.",
    ];
    starts_with_any(line, OPENINGS)
        || after_number(line).is_some_and(|rest| rest.trim_ascii_start().starts_with(b"| "))
}

/// The name of a test that expects an error, as runners print it whether or not it passes.
pub(crate) fn is_spec(line: &[u8]) -> bool {
    starts_with_any(line, &["raises ", "throws ", "should ", "returns ", "does not ", "when "])
        && !line.contains(&b':')
}

/// Whether the word at `at` starts a sentence, or what a program says after its name.
pub(crate) fn opens_clause(line: &[u8], at: usize) -> bool {
    match &line[..at] {
        [] => line[0].is_ascii_uppercase(),
        before => before.ends_with(b": ") || before.ends_with(b"> "),
    }
}

/// `file:line` and a message, in the looser forms that linters use and `grep -n` may have too.
pub(crate) fn is_remark(after_location: &[u8]) -> bool {
    let [b':', rest @ ..] = after_location else { return false };
    let rest = after_number(rest).map_or(rest, |rest| rest.strip_prefix(b":").unwrap_or(rest));
    matches!(rest, [b' ', b'A'..=b'Z' | b'a'..=b'z' | b'[', ..]) && !is_aside(&rest[1..])
}

/// The first colon or space. A call into `memchr` would cost more, since one is nearly always near.
fn first_word_end(line: &[u8]) -> Option<usize> {
    line.iter().position(|&byte| byte == b':' || byte == b' ')
}
