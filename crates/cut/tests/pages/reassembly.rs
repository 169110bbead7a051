//! Checks that a run of pages adds up to its source, and that the notices are accurate.

use std::mem::discriminant;

use weir_policy::ViewName;

use crate::model::{Json, spell_entries, step};
use crate::reader::{Cut, Reader, Seen};

/// `pages` must be exactly the bytes of `text` from `start` to `end`.
pub(crate) fn check_text(pages: &[Seen], text: &str, start: usize, end: usize) {
    let mut at = start;
    for page in pages {
        let (content, notice) = page.text();
        assert!(text[at..].starts_with(content), "wrong content at {at}: {content}");
        assert!(!content.is_empty() || start == end, "an empty page at {at}");
        // A page ends inside a line only if that line takes at least half of it.
        let unended = content.rsplit('\n').next().unwrap();
        assert!(!page.more || unended.is_empty() || unended.len() * 2 >= content.len());
        check_extent(notice, text, at, content);
        at += content.len();
    }
    assert_eq!(at, end);
}

pub(crate) fn check_extent(notice: &str, text: &str, at: usize, content: &str) {
    let breaks = |text: &str| memchr::memchr_iter(b'\n', text.as_bytes()).count();
    let lines = |text: &str| breaks(text) + usize::from(!text.is_empty() && !text.ends_with('\n'));
    let first = breaks(&text[..at]) + 1;
    let is_inside = |at: usize| 0 < at && at < text.len() && !text[..at].ends_with('\n');
    if !content.is_empty() && (is_inside(at) || is_inside(at + content.len())) {
        let bytes = format!("bytes {at}-{} of {}", at + content.len() - 1, text.len());
        let place = format!(", in {}.", span("line", first, lines(content)));
        return assert!(notice.contains(&bytes) && notice.contains(&place), "{bytes}: {notice}");
    }
    let range = format!("{} of {}", span("line", first, lines(content)), lines(text));
    let bytes = format!("({} of {} bytes)", content.len(), text.len());
    assert!(notice.contains(&range) && notice.contains(&bytes), "{range} {bytes}: {notice}");
}

fn span(noun: &str, first: usize, count: usize) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("{noun} {first}"),
        _ => format!("{noun}s {first}-{}", first + count - 1),
    }
}

/// Reads all of a JSON document and checks every page.
pub(crate) fn check_document(reader: &Reader, source: &str, items_at: Option<&str>) -> Vec<Seen> {
    let root = Json::parse(source);
    let layout = reader.survey(source, items_at);
    let pages = reader.read(source, &layout, |cutter| cutter.first(ViewName::Head));

    // With duplicate keys a pointer does not say which value is the main part, but its bounds do.
    let part = &serde_json::to_value(&layout).unwrap()["main"];
    let bound = |name: &str| usize::try_from(part[name].as_u64().unwrap()).unwrap();
    let main = Json::parse(&source[bound("start") - 1..=bound("end")]);
    let path = part["path"].as_str().unwrap();
    assert!(root.at(path).contains(&&main));
    assert_eq!(layout.items(), matches!(main, Json::Array(_)).then(|| main.count()));
    if path.is_empty() {
        check_entries(reader, &pages, &root, (path, &main), 0);
        return pages;
    }

    let (kept, notice) = pages[0].json(&free_key(&root));
    let body = &pages[0].page.body;
    assert_eq!((notice.total, &notice.token), (main.count(), &reader.token));
    assert!(stands_for(&kept, &root, "", &notice.cut), "untrue to its source: {body}");
    check_totals(&notice.cut, &root);
    if 0 < notice.shown && notice.shown < notice.total {
        assert!(lists(&notice.cut, path, notice.shown, notice.total), "{body}");
    }
    if let Some(text) = main.string() {
        check_text(&pages[1..], &text, notice.shown, text.len());
        return pages;
    }
    let inside = format!("{path}/");
    if !notice.cut.iter().any(|cut| cut.path.starts_with(&inside)) {
        assert!(body.contains(&spell_entries(&main.entries()[..notice.shown], "")), "{body}");
    }
    check_entries(reader, &pages[1..], &root, (path, &main), notice.shown);
    pages
}

/// `pages` must hold each entry of `main` from `at` on, once and in order.
pub(crate) fn check_entries(
    reader: &Reader,
    pages: &[Seen],
    root: &Json,
    (path, main): (&str, &Json),
    mut at: usize,
) {
    let key = free_key(root);
    let noun = if matches!(main, Json::Object(_)) { "member" } else { "item" };
    for page in pages {
        let (kept, notice) = page.json(&key);
        let body = &page.page.body;
        assert_eq!(discriminant(&kept), discriminant(main));
        assert_eq!((notice.shown, notice.total), (kept.count(), main.count()));
        assert_eq!(notice.token, reader.token);
        let extent = format!("{} of {}", span(noun, at, notice.shown), notice.total);
        assert!(notice.note.contains(&extent), "{extent}: {body}");
        check_totals(&notice.cut, root);

        if notice.shown == 0 && main.count() > 0 {
            assert!(notice.note.contains(&format!("Skipped {noun} {at}:")), "{body}");
            at += 1;
        }
        for (name, value) in kept.entries() {
            let entry = &main.entries()[at];
            let place = format!("{path}/{}", step(at, entry));
            assert!(*name == entry.0 && stands_for(value, &entry.1, &place, &notice.cut), "{body}");
            at += 1;
        }
    }
    assert_eq!(at, main.count());
}

/// Whether `kept` is `source`, but for the differences that `cuts` list.
fn stands_for(kept: &Json, source: &Json, path: &str, cuts: &[Cut]) -> bool {
    if kept == source {
        return true;
    }
    if discriminant(kept) != discriminant(source) {
        return false;
    }
    let listed = lists(cuts, path, kept.count(), source.count());
    if let (Json::Atom(kept_as), Json::Atom(source_as)) = (kept, source) {
        let (Some(start), Some(text)) = (kept.string(), source.string()) else { return false };
        let spelled_alike = source_as.starts_with(&kept_as[..kept_as.len() - 1]);
        let header = source_as.strip_prefix("\"data:").and_then(|rest| rest.split_once(','));
        let is_data_url =
            header.is_some_and(|(header, _)| header.len() < 250 && !header.contains(' '));
        return listed && spelled_alike && text.starts_with(&start) && !is_data_url;
    }
    let places =
        source.entries().iter().enumerate().map(|(i, e)| (format!("{path}/{}", step(i, e)), e));
    let mut rest = places.clone();
    let in_order = kept.entries().iter().all(|(name, value)| {
        rest.any(|(place, entry)| *name == entry.0 && stands_for(value, &entry.1, &place, cuts))
    });
    let left_out =
        || places.filter(|(place, entry)| lists(cuts, place, 0, entry.1.count())).count();
    in_order && (listed || kept.count() + left_out() >= source.count())
}

fn lists(cuts: &[Cut], path: &str, shown: usize, total: usize) -> bool {
    cuts.iter().any(|cut| (cut.path.as_str(), cut.shown, cut.total) == (path, shown, total))
}

fn check_totals(cuts: &[Cut], root: &Json) {
    for cut in cuts {
        assert!(cut.shown < cut.total, "{cut:?}");
        assert!(root.at(&cut.path).iter().any(|value| value.count() == cut.total), "{cut:?}");
    }
}

fn free_key(root: &Json) -> String {
    fn has(value: &Json, key: &str) -> bool {
        value.entries().iter().any(|entry| step(0, entry) == key || has(&entry.1, key))
    }
    let mut key = "_weir".to_owned();
    while has(root, &key) {
        key.push('_');
    }
    key
}
