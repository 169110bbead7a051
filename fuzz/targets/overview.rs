//! The overview of any text is within its cap and true to its source, and no query of it panics.
//!
//! The settings give the cap and the hints. The middle of the input is repeated until it is over the
//! cap, so that a short input can stand for a long result with a start and an end.

#![no_main]

#[path = "../../crates/cut/tests/overview/page.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod page;

use weir_cut::{Cutter, Layout, LayoutOptions, Query};
use weir_fuzz::{knob, settings};
use weir_policy::Cap;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (settings, rest) = settings(input);
    let text = String::from_utf8_lossy(rest);
    // The checker tells Weir's lines from the source's by these marks.
    if text.contains("[…") || text.contains("[= ") {
        return;
    }
    let bytes = 1024 + 4 * knob(settings, 0);
    let mut parts = text.splitn(3, '¦');
    let [start, middle, end] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let source = [start, &middle.repeat(bytes / middle.len().max(8) + 1), end].concat();
    let about = String::from_utf8_lossy(settings.get(2..).unwrap_or_default());
    page::overview(&source, bytes, &about);

    let layout = Layout::survey(source.as_bytes(), &LayoutOptions::default());
    let cutter = Cutter::new(source.as_bytes(), &layout, Cap { bytes: bytes as u64, items: 10 });
    let query = match knob(settings, 1) % 4 {
        0 => Query { outline: Some(String::new()), ..Query::default() },
        1 => Query { items: Some("0-".to_owned()), ..Query::default() },
        2 => Query { count_by: Some(about.into_owned()), ..Query::default() },
        _ => return,
    };
    if let Ok(draft) = cutter.answer(&query) {
        cutter.resume(draft.next());
    }
});
