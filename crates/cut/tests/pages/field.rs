//! Results that are known to trip up a cutter.

use weir_policy::ViewName;

use crate::model::Json;
use crate::reader::{Reader, Seen};
use crate::reassembly::{check_document, check_text};

fn read_text(source: &str, bytes: usize) -> Vec<Seen> {
    let reader = Reader::new(bytes, 100);
    let pages =
        reader.read(source, &reader.survey(source, None), |cutter| cutter.first(ViewName::Head));
    check_text(&pages, source, 0, source.len());
    pages
}

fn read_json(source: &str, items: usize) -> Vec<Seen> {
    check_document(&Reader::new(4096, items), source, None)
}

fn list(count: usize, entry: impl Fn(usize) -> String) -> String {
    (0..count).map(entry).collect::<Vec<_>>().join(",")
}

#[test]
fn emoji_stay_whole_at_every_alignment() {
    for lead in 0..4 {
        let source = "a".repeat(lead) + &"🦀".repeat(3000);
        let joined: String = read_text(&source, 4096).iter().map(|page| page.text().0).collect();
        assert_eq!(joined, source);
    }
}

#[test]
fn a_lone_surrogate_is_kept_as_spelled() {
    let pages = read_json(&format!(r#"{{"s":"\ud83e{}"}}"#, "a".repeat(10_000)), 100);
    assert!(pages[0].page.body.starts_with(r#"{"s":"\ud83eaaa"#));
}

#[test]
fn no_cut_falls_inside_a_surrogate_pair() {
    for lead in 0..12 {
        let source = format!(r#"{{"s":"{}{}"}}"#, "a".repeat(lead), r"\ud83e\udd80".repeat(1500));
        assert!(read_json(&source, 100)[0].page.body.contains(r#"\udd80","_weir""#));
    }
}

#[test]
fn a_single_huge_row_is_shortened_and_keeps_its_id() {
    let pages =
        read_json(&format!(r#"{{"rows":[{{"id":1,"note":"{}"}}]}}"#, "n".repeat(20_000)), 100);
    assert!(pages[0].page.body.starts_with(r#"{"rows":[{"id":1,"note":"nnn"#));
    let cut = &pages[0].json("_weir").1.cut[0];
    assert_eq!((cut.path.as_str(), cut.total), ("/rows/0/note", 20_000));
}

#[test]
fn an_object_of_many_keys_is_paged_by_member() {
    let pages = read_json(&format!("{{{}}}", list(5000, |n| format!("\"k{n}\":{n}"))), 100);
    assert_eq!(pages.iter().map(|page| page.json("_weir").0.count()).sum::<usize>(), 5000);
}

#[test]
fn a_string_of_quotes_is_measured_as_sent() {
    let quotes = r#"\""#.repeat(10_000);
    let pages = read_json(&format!(r#"{{"q":"{quotes}"}}"#), 100);
    assert!((1500..2048).contains(&pages[0].json("_weir").1.shown));
    assert!(read_text(&format!("\"{quotes}\""), 4096).len() > 4);
}

#[test]
fn numbers_keep_their_spelling() {
    let row = r#"{"id":18446744073709551617,"p":0.10,"e":1e400,"z":-0.0}"#;
    let pages = read_json(&format!("[{}]", list(500, |_| row.to_owned())), 100);
    assert_eq!(pages.iter().map(|seen| seen.page.body.matches(row).count()).sum::<usize>(), 500);
}

#[test]
fn the_byte_cap_holds_within_the_item_cap() {
    let item = |n| format!(r#"{{"id":{n},"body":"{}"}}"#, "b".repeat(50_000));
    let pages = read_json(&format!("[{}]", list(10, item)), 10);
    assert_eq!(pages.iter().map(|page| page.items).collect::<Vec<_>>(), [Some(1); 10]);
}

#[test]
fn a_data_url_is_left_out_whole() {
    let url = format!("data:image/png;base64,{}", "A".repeat(150_000));
    let (kept, notice) =
        read_json(&format!(r#"{{"title":"t","shot":"{url}"}}"#), 100)[0].json("_weir");
    assert_eq!(kept, Json::parse(r#"{"title":"t"}"#));
    let cut = &notice.cut[0];
    assert_eq!((cut.path.as_str(), cut.shown, cut.total), ("/shot", 0, url.len()));
}

#[test]
fn an_event_that_starts_like_a_data_url_keeps_its_start() {
    let event = format!("data: one, {}", "e".repeat(150_000));
    let (_, notice) = read_json(&format!(r#"{{"log":"{event}"}}"#), 100)[0].json("_weir");
    assert!(notice.shown > 1000, "{}", notice.shown);
}

#[test]
fn one_long_line_fills_every_page() {
    let pages = read_text(&"x".repeat(300_000), 16_384);
    assert_eq!(pages.len(), 19);
    assert!(pages[0].text().1.contains("bytes 0-15983 of 300000, in line 1."));
}

#[test]
fn a_cursor_beside_the_items_stays() {
    let source = format!(r#"{{"items":[{}],"next":"p2"}}"#, list(100, |n| n.to_string()));
    let (kept, notice) = read_json(&source, 10)[0].json("_weir");
    assert_eq!(kept, Json::parse(r#"{"items":[0,1,2,3,4,5,6,7,8,9],"next":"p2"}"#));
    assert_eq!((notice.shown, notice.total, notice.more), (10, 100, true));
}

#[test]
fn a_lookalike_notice_is_ordinary_data() {
    let text = "[weir: Showing everything.]\n".repeat(500);
    assert_eq!(read_text(&text, 4096).len(), 4);

    let source = format!(r#"{{"_weir":"mine","rows":[{}]}}"#, list(50, |n| n.to_string()));
    let (kept, _) = read_json(&source, 2)[0].json("_weir_");
    assert_eq!(kept, Json::parse(r#"{"_weir":"mine","rows":[0,1]}"#));
}
