//! Properties of text pages.

use proptest::prelude::*;
use proptest::sample::Index;
use weir_cut::{Cutter, Query};
use weir_policy::{Cap, ViewName};

use crate::arbitrary::{config, reader, text};
use crate::reader::Reader;
use crate::reassembly::{check_extent, check_text};

fn lines(range: &str) -> Query {
    Query { lines: Some(range.to_owned()), ..Query::default() }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn head_pages_join_to_the_source(source in text(), reader in reader()) {
        let layout = reader.survey(&source, None);
        let pages = reader.read(&source, &layout, |cutter| cutter.first(ViewName::Head));
        check_text(&pages, &source, 0, source.len());
    }

    #[test]
    fn tail_is_a_suffix_and_paging_restarts(source in text(), reader in reader()) {
        let layout = reader.survey(&source, None);
        let pages = reader.read(&source, &layout, |cutter| cutter.first(ViewName::Tail));
        let (content, notice) = pages[0].text();
        prop_assert!(source.ends_with(content) && content.is_empty() == source.is_empty());
        check_extent(notice, &source, source.len() - content.len(), content);
        if content != source {
            check_text(&pages[1..], &source, 0, source.len());
        }
    }

    #[test]
    fn a_range_of_lines_is_exact(
        text in text().prop_filter("has a line", |text| !text.is_empty()),
        (from, count, in_json) in (any::<Index>(), 1..400_usize, any::<bool>()),
        reader in reader(),
    ) {
        let sizes: Vec<usize> = text.split_inclusive('\n').map(str::len).collect();
        let skipped = from.index(sizes.len());
        let query = lines(&format!("{}-{}", skipped + 1, skipped + count));
        let source = if in_json { serde_json::json!({"log": text}).to_string() } else { text.clone() };

        let layout = reader.survey(&source, Some("/log"));
        let pages = reader.read(&source, &layout, |cutter| cutter.answer(&query).unwrap());
        let offset = |line| sizes.iter().take(line).sum();
        check_text(&pages, &text, offset(skipped), offset(skipped + count));
    }
}

#[test]
fn a_short_line_before_one_longer_than_a_page_does_not_empty_the_page() {
    let (source, reader) =
        (format!("HTTP 200\n{}\nend", "word ".repeat(2000)), Reader::new(2048, 10));
    for view in [ViewName::Head, ViewName::Auto] {
        let pages =
            reader.read(&source, &reader.survey(&source, None), |cutter| cutter.first(view));
        assert_eq!(pages[0].text().0, &source[..1648]);
        assert!(pages[1].text().1.contains("bytes 1648-3295 of 10013, in line 2."));
        check_text(&pages, &source, 0, source.len());
    }
    // A line that a page can hold still comes whole.
    let source = format!("HTTP 200\n{}\nend", "w".repeat(1645));
    let pages = reader.read(&source, &reader.survey(&source, None), |it| it.first(ViewName::Head));
    assert_eq!(pages[0].text().0, "HTTP 200\n");
}

#[test]
fn a_bad_range_is_refused_with_one_that_works() {
    let source = "a\nb\nc\n";
    let layout = Reader::new(1024, 1).survey(source, None);
    let cutter = Cutter::new(source.as_bytes(), &layout, Cap { bytes: 1024, items: 1 });
    for range in ["", "-", "0-1", "3-2", "4-9", "a-b", "1-2-3"] {
        let refusal = cutter.answer(&lines(range)).unwrap_err().to_string();
        assert!(refusal.ends_with("lines=1-3"), "{range}: {refusal}");
    }
    let all = cutter.answer(&lines(&format!("1-{}", usize::MAX))).unwrap();
    assert!(all.next().is_query() && !all.more());
}
