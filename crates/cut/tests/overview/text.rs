//! Text of no known kind.

use std::fmt::Write;

use crate::page::overview;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, index| {
        writeln!(text, "{}", line(index)).unwrap();
        text
    })
}

#[test]
fn the_odd_line_is_shown_in_any_language_and_the_rest_is_folded() {
    let source = lines(5000, |index| match index {
        2345 => "订单 77 无法完成".to_owned(),
        _ => format!("订单 {index} 已完成 用时 {}", index % 97),
    });
    let page = overview(&source, 8192, "");
    assert!(page.contains("\n订单 77 无法完成\n"), "{page}");
    assert!(page.contains("like the line above]") && page.len() < 1500, "{page}");
}

#[test]
fn a_line_longer_than_a_page_shows_its_match_and_the_bytes_around_it() {
    let filler = "function a(b){return b+1};".repeat(4000);
    let page = overview(&format!("title\n{filler}netTotal=42;{filler}\n"), 2048, "netTotal");
    assert!(page.starts_with("title\nfunction") && page.contains("netTotal=42"), "{page}");
    assert!(page.contains("[… bytes "), "{page}");
}

#[test]
fn a_long_line_after_a_short_one_fills_the_page() {
    let page = overview(&format!("title\n{}\n", "some words ".repeat(2000)), 4096, "");
    assert!(page.len() > 3800, "{page}");
}

#[test]
fn no_marker_stands_for_less_than_itself() {
    let source = lines(900, |index| match index % 6 {
        0 => format!("A needle, and then a sentence that has number {index}."),
        _ => String::new(),
    });
    let page = overview(&source, 2048, "needle");
    for marker in page.lines().filter_map(|line| line.strip_prefix("[… line")) {
        let (first, last) = marker.trim_matches(['s', ' ', ']']).split_once('-').unwrap();
        assert!(last.parse::<usize>().unwrap() - first.parse::<usize>().unwrap() >= 5, "{page}");
    }
}

#[test]
fn an_indented_match_comes_with_the_start_of_its_header() {
    let source = lines(300, |n| {
        let subject = if n == 150 { "Mend the cursor".to_owned() } else { format!("Step {n}") };
        format!("revision r{n}\nAuthor: a{n}\nDate: day {n}\nBranch: b{n}\n\n    {subject}\n")
    });
    let page = overview(&source, 1024, "cursor");
    assert!(page.contains("revision r150\n") && page.contains("Mend the cursor"), "{page}");
}
