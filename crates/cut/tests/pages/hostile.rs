//! Shapes and wordings that leave a page next to no room.

use weir_cut::Cutter;
use weir_policy::{Cap, ViewName};

use crate::model::Json;
use crate::reader::Reader;
use crate::reassembly::check_document;

#[test]
fn an_item_crowded_out_by_the_fields_comes_whole_on_the_next_page() {
    let (about, item) = ("a".repeat(2800), "i".repeat(2000));
    let source = format!(r#"{{"about":"{about}","rows":["{item}","{item}"]}}"#);
    let pages = check_document(&Reader::new(4096, 10), &source, Some("/rows"));
    assert!(pages[0].page.body.contains(&about));
    assert_eq!(pages.iter().filter(|seen| seen.page.body.contains(&item)).count(), 2);
}

#[test]
fn a_member_whose_key_overflows_a_page_is_reported() {
    let source = format!(r#"{{"a":1,"{}":2,"b":3}}"#, "k".repeat(100_000));
    let pages = check_document(&Reader::new(1024, 10), &source, None);
    assert!(pages[1].json("_weir").1.note.contains("Skipped member 1"));
    assert_eq!(pages[2].json("_weir").0, Json::parse(r#"{"b":3}"#));
}

#[test]
fn a_pointer_longer_than_a_page_still_leads_to_the_items() {
    let key = "k".repeat(3000);
    let source = format!(r#"{{"{key}":[1,2,3]}}"#);
    let pages = check_document(&Reader::new(1024, 10), &source, Some(&format!("/{key}")));
    assert_eq!(pages[1].json("_weir").0, Json::parse("[1,2,3]"));
}

#[test]
fn an_index_in_a_pointer_has_one_spelling() {
    let items = |pointer| Reader::new(1024, 10).survey("[0,[1,2,3]]", Some(pointer)).items();
    assert_eq!(["/1", "/01", "/+1"].map(items), [Some(3), Some(2), Some(2)]);
}

#[test]
fn deep_padding_goes_and_the_value_stays() {
    let nested = |inside: &str| format!("{}[{inside}1]{}", r#"{"a":"#.repeat(60), "}".repeat(60));
    let pages = check_document(&Reader::new(16_384, 10), &nested(&" ".repeat(5_000_000)), None);
    assert_eq!(pages[0].json("_weir").0, Json::parse(&nested("")));
}

#[test]
fn an_overlong_token_does_not_break_the_cap() {
    let source = format!("[{}0]", "0,".repeat(2000));
    let reader = Reader { token: Some("t".repeat(900)), ..Reader::new(1024, 5000) };
    let layout = reader.survey(&source, None);
    let draft = Cutter::new(source.as_bytes(), &layout, Cap { bytes: 1024, items: 5000 })
        .first(ViewName::Head);
    assert!(draft.finish(&reader.notice_options()).body.len() <= 1024);
}
