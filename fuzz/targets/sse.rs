//! The event splitter and the field reader, against a model that sees the whole stream at once.
//!
//! The first line is the most that may be held, and then the sizes of chunks. The rest is a stream.

#![no_main]

use weir_fuzz::{knob, settings};
use weir_wire::sse::{self, Piece, Splitter};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (settings, stream) = settings(input);
    let expected = model(stream);
    assert_eq!(expected.concat(), stream);

    let sizes = settings.get(1..).filter(|sizes| !sizes.is_empty()).unwrap_or(&[0]);
    let sizes: Vec<_> = sizes.iter().map(|&size| 1 + usize::from(size % 32)).collect();
    for sizes in [&[usize::MAX], &[1], &sizes[..]] {
        assert_eq!(split(stream, sizes, usize::MAX), expected, "in chunks of {sizes:?}");
    }
    assert_eq!(split(stream, &sizes, knob(settings, 0) % 32), expected, "with little held");

    for event in &expected[..expected.len() - 1] {
        check_event(event);
    }
});

/// The pieces of `stream` and then its unfinished end, from a splitter that holds at most `limit`.
fn split(mut stream: &[u8], sizes: &[usize], limit: usize) -> Vec<Vec<u8>> {
    let (mut splitter, mut pieces, mut taken) = (Splitter::default(), Vec::new(), Vec::new());
    for &size in sizes.iter().cycle() {
        let Some(chunk @ [_, ..]) = stream.split_off(..size.min(stream.len())) else { break };
        splitter.push(chunk);
        while let Some(piece) = splitter.next_piece() {
            assert!(piece != Piece::LineFeed || taken.is_empty());
            taken.extend(piece.into_bytes());
            pieces.push(std::mem::take(&mut taken));
        }
        if splitter.pending().len() > limit {
            taken.extend(splitter.take_pending());
            assert!(splitter.pending().len() <= 2);
        }
    }
    pieces.push([&taken, splitter.pending()].concat());
    pieces
}

/// Each line, and its ending.
fn lines(mut rest: &[u8]) -> Vec<(&[u8], &[u8])> {
    let mut lines = Vec::new();
    while let Some(end) = rest.iter().position(|byte| b"\r\n".contains(byte)) {
        let next = end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 };
        lines.push((&rest[..end], &rest[end..next]));
        rest = &rest[next..];
    }
    lines.extend((!rest.is_empty()).then_some((rest, &[][..])));
    lines
}

fn model(stream: &[u8]) -> Vec<Vec<u8>> {
    let (mut pieces, mut current) = (Vec::new(), Vec::new());
    for (line, ending) in lines(stream) {
        let ends = line.is_empty() || (current.is_empty() && line.starts_with(b":"));
        current.extend(line);
        if let ([first, line_feed @ ..], true) = (ending, ends) {
            current.push(*first);
            pieces.push(std::mem::take(&mut current));
            pieces.extend(line_feed.iter().map(|&byte| vec![byte]));
        } else {
            current.extend(ending);
        }
    }
    pieces.push(current);
    pieces
}

/// A line's name and value. Weir cannot know which line a client sees first, so any may have a BOM.
fn field(line: &[u8]) -> (&[u8], &[u8]) {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let Some(colon) = line.iter().position(|&byte| byte == b':') else { return (line, b"") };
    let value = &line[colon + 1..];
    (&line[..colon], value.strip_prefix(b" ").unwrap_or(value))
}

fn values<'a>(event: &'a [u8], name: &str) -> Vec<&'a [u8]> {
    let fields = lines(event).into_iter().map(|(line, _)| field(line));
    fields.filter(|(own, _)| *own == name.as_bytes()).map(|(_, value)| value).collect()
}

fn other_lines(event: &[u8]) -> Vec<&[u8]> {
    let lines = lines(event).into_iter().map(|(line, _)| line);
    lines.filter(|line| field(line).0 != b"data").collect()
}

fn check_event(event: &[u8]) {
    for name in ["event", "id"] {
        assert_eq!(sse::field(event, name).as_deref(), values(event, name).pop());
    }
    let data = values(event, "data");
    let data = (!data.is_empty()).then(|| data.join(&b'\n'));
    assert_eq!(sse::field(event, "data").as_deref(), data.as_deref());

    let Some(data) = data else { return assert_eq!(sse::with_data(event, "new"), event) };
    for new in ["", " a\n\nb\n", &String::from_utf8_lossy(&data)] {
        let rewritten = sse::with_data(event, new);
        assert_eq!(values(&rewritten, "data").join(&b'\n'), new.as_bytes());
        assert_eq!(other_lines(&rewritten), other_lines(event));
        assert_eq!(model(&rewritten), [&rewritten[..], b""], "it is no longer one whole event");
    }
}
