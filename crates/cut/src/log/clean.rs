//! Takes out of a line what a terminal or a CI system put into it.

use memchr::{memchr_iter, memchr3};

use super::syntax::{after_location, after_number};
use crate::text::ESC;

pub(crate) const BOM: &[u8] = "\u{feff}".as_bytes();

/// Whether stripping colours and splitting at carriage returns would leave `line` as it is.
pub(crate) fn is_bare(line: &[u8]) -> bool {
    memchr3(ESC, b'\r', b'^', line).is_none()
}

/// Whether `text` starts like `form`, in which `0` stands for any digit.
pub(crate) fn has_form(text: &[u8], form: &[u8]) -> bool {
    let agrees = |(byte, want): (&u8, &u8)| byte == want || *want == b'0' && byte.is_ascii_digit();
    text.len() >= form.len() && text.iter().zip(form).all(agrees)
}

/// `line` without the number that a runtime has put before it.
pub(super) fn unnumbered(line: &[u8]) -> &[u8] {
    match after_number(line.trim_ascii_start()) {
        Some([b':' | b'|', b' ', rest @ ..] | [b'\t' | b':' | b'|', rest @ ..]) => rest,
        Some(rest) => rest.strip_prefix("→".as_bytes()).unwrap_or(rest),
        None => line,
    }
}

/// `line` without the UTC timestamp that CI systems and container runtimes put before every line.
pub(crate) fn unstamped(line: &[u8]) -> &[u8] {
    after_stamp(line).or_else(|| after_stamp(after_job_and_step(line)?)).unwrap_or(line)
}

/// The GitHub CLI puts two more columns before the time.
fn after_job_and_step(line: &[u8]) -> Option<&[u8]> {
    memchr_iter(b'\t', line).nth(1).map(|at| &line[at + 1..])
}

fn after_stamp(line: &[u8]) -> Option<&[u8]> {
    let line = line.strip_prefix(BOM).unwrap_or(line);
    let stamp = line.strip_prefix(b"[").unwrap_or(line);
    let [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', rest @ ..] =
        stamp
    else {
        return None;
    };
    let seconds = rest.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b'.').count();
    match &rest[seconds..] {
        // GitLab names the stream after the time.
        [b'Z', b' ', b'0', b'0'..=b'9', b'O' | b'E', b' ' | b'+', rest @ ..]
        | [b'Z', b' ', rest @ ..]
        | [b'Z', b']', b' ', rest @ ..] => Some(rest),
        [b'Z'] | [b'Z', b']'] => Some(&[]),
        _ => None,
    }
}

/// What follows a date or a time of day, in brackets or not.
pub(crate) fn after_time(line: &[u8]) -> Option<&[u8]> {
    const FORMS: &[&[u8]] =
        &[b"0000-00-00 00:00", b"0000-00-00T00:00", b"0000/00/00 00:00", b"00:00:00"];
    let time = line.strip_prefix(b"[").unwrap_or(line);
    let rest = &time[FORMS.iter().find(|form| has_form(time, form))?.len()..];
    let end = rest.iter().position(|byte| !b"0123456789:.,+-Z]".contains(byte))?;
    rest[end..].strip_prefix(b" ")
}

/// What a line says: the line without the time, the build step, the frame or the indent before it.
pub(crate) fn message(line: &[u8]) -> &[u8] {
    let line = line.trim_ascii_start();
    let rest = match line {
        [b'0'..=b'9', ..] | [b'[', b'0'..=b'9', ..] => after_time(line),
        [b'#', step @ ..] => after_number(step).map(after_elapsed),
        _ => line.strip_prefix("│".as_bytes()),
    };
    rest.unwrap_or(line).trim_ascii_start()
}

/// What follows the label with which a build tool relays a line, as Ant's `[exec]` or sbt's `[info]`.
pub(crate) fn after_tag(message: &[u8]) -> Option<&[u8]> {
    let rest = match message {
        [b'[', rest @ ..] => {
            let name = rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
            rest[name..].strip_prefix(b"] ")
        }
        _ => after_location(message.strip_prefix(b"DEBUG ")?)?.strip_prefix(b": "),
    };
    rest.map(<[u8]>::trim_ascii_start).filter(|rest| !rest.is_empty())
}

/// `BuildKit` follows the number of a step with the seconds that it has run.
fn after_elapsed(line: &[u8]) -> &[u8] {
    let fraction = after_number(line.trim_ascii_start()).and_then(|rest| rest.strip_prefix(b"."));
    fraction.and_then(after_number).unwrap_or(line)
}
