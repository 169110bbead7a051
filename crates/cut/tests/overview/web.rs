//! HTML pages and accessibility snapshots.

use std::fmt::Write;

use proptest::prelude::*;
use regex::Regex;

use crate::page::{assert_shows, overview};

/// A manual with a script, a menu and 60 sections. Each of its lines ends with `line_end`.
fn manual(line_end: &str) -> String {
    let mut html = format!(
        "<!DOCTYPE html>\n<title>Pumps &amp; valves</title>\n<script>{}</script>\n<nav><ul>\n{}</ul></nav>\n\
         <main><h1>The manual</h1>\n",
        "if (a<b) track('<p>visit</p>');\n".repeat(200),
        "<li><a href=/shop>Our shop</a>\n".repeat(100),
    );
    for n in 0..60 {
        let _ = writeln!(html, "<h2>Model {n}<a href=#m{n}>¶</a></h2>");
        let _ =
            writeln!(html, "<p>Model {n} wants\n<b>oil</b> weekly. {}", "Keep it dry. ".repeat(9));
        if n == 40 {
            html += "<table><tr><th>Part<th>Torque\n<tr><td><p>Flange<td>12&nbsp;Nm</table>\n\
                     <pre>if worn:&#10;  <i>replace</i>(gasket)</pre>\n\
                     <p>See the <a href='/sheet.pdf'>gasket sheet</a>.\n";
        }
    }
    html.replace('\n', line_end)
}

fn numbered(text: &str) -> String {
    text.lines().zip(1..).fold(String::new(), |all, (line, n)| all + &format!("{n:6}\t{line}\n"))
}

/// What the queries `lines` and `bytes` would read for the first gap after the row with `text`.
fn gap_after(source: &str, page: &str, text: &str) -> String {
    let gap = Regex::new(r"\[= … (line|byte)s? (\d+)(?:-(\d+))?\]").unwrap();
    let found = gap.captures(page.split_once(text).unwrap().1).unwrap();
    let first: usize = found[2].parse().unwrap();
    let last = found.get(3).map_or(first, |last| last.as_str().parse().unwrap());
    match &found[1] {
        "byte" => source[first..=last].to_owned(),
        _ => source.split_inclusive('\n').take(last).skip(first - 1).collect(),
    }
}

#[test]
fn html_gives_its_title_and_main_text_in_any_wrapping() {
    let head = format!("HTTP/2 404\r\n{}content-type: text/html\r\n\r\n", "x-id: 1\r\n".repeat(30));
    for (source, wrapping) in [
        (manual("\n"), ""),
        (manual(" "), ""),
        (format!("\u{feff}{}", manual("\r\n")), ""),
        (
            format!(
                "<?xml version=\"1.0\"?>\n{}",
                manual("\n").replace("<main>", "<script/><main>")
            ),
            "",
        ),
        (format!("$ curl example.com\n{}", &manual("\n")[..15_000]), "$ curl example.com"),
        (head + &manual(" "), "HTTP/2 404"),
    ] {
        let page = overview(&source, 2048, "");
        let start = "[= Model 0 wants oil weekly. Keep";
        assert_shows(&page, &["title: Pumps & valves]", "[= ## Model 0]", start, wrapping]);
        assert!(!page.contains("visit") && !page.contains("Our shop"), "{page}");
    }
}

#[test]
fn a_match_in_html_comes_with_its_heading_table_code_and_link() {
    for source in [manual("\n"), manual(" ")] {
        let page = overview(&source, 2048, "flange gasket");
        let table = "[= Part | Torque]\n[= Flange | 12\u{a0}Nm]";
        let code = "[=     if worn:]\n[=       replace(gasket)]";
        assert_shows(&page, &["## Model 40]", table, code, "gasket sheet (/sheet.pdf)."]);
    }
}

#[test]
fn a_gap_in_html_reads_the_text_that_it_hides() {
    let crlf = format!("Exit code 0\n{}", manual("\r\n"));
    let long_lines = numbered(&manual("\n").replace("dry. \n", &format!("dry. {:2000}\n", "")));
    for source in [manual("\n"), manual(" "), crlf, numbered(&manual("\n")), long_lines] {
        let page = overview(&source, 4096, "flange");
        let hidden = gap_after(&source, &page, "[= Flange");
        assert!(hidden.contains("Model 59 wants") && !hidden.contains("Model 40"), "{page}");
        let menu = gap_after(&source, &page, "[= title");
        assert!(menu.matches("Our shop").count() == 100 && !menu.contains("Model 0"), "{page}");
    }
}

#[test]
fn a_request_for_links_gets_their_urls_even_from_a_minified_fragment() {
    let item = |n| format!("<li><a class=file href=/v{n}.zip>Release {n}</a></li>");
    let source: String = (0..400).map(item).collect();
    assert_shows(&overview(&source[9..], 2048, "list the links"), &["- Release 3 (/v3.zip)"]);
}

#[test]
fn markup_is_shown_where_only_it_matches_the_hints() {
    let styles = ".wide { margin: 0 }\n".repeat(300);
    let source = format!("<html><style>\n{styles}.buy-button {{ color: red }}\n</style><p>Hello");
    assert_shows(&overview(&source, 2048, "buy-button"), &["Hello", ".buy-button { color: red }"]);
}

#[test]
fn other_texts_are_not_taken_for_web_pages() {
    for source in [
        "{% block body %}\n".to_owned() + &"<div><p>{{ name }}</p></div>\n".repeat(300),
        "<div><p><b>A</b></p></div>\n".repeat(4) + &"\n# Usage\n\nRun it.\n".repeat(300),
        "<feed>\n".to_owned() + &"<entry><title>A</title><id>1</id></entry>\n".repeat(300),
        "- name: build\n  run: make ref=main\n".repeat(300),
        "<html><script>".to_owned() + &"start();\n".repeat(900),
    ] {
        let page = overview(&source, 2048, "");
        assert!(!page.contains("an HTML page") && !page.contains("snapshot"), "{page}");
    }
}

fn playwright_snapshot() -> String {
    let mut text = "### New console messages\n".to_owned() + &"- [LOG] tick\n".repeat(150);
    text += "- [ERROR] no stock\n### Page state\n- Page URL: http://localhost/\n- Page Snapshot:\n```yaml\n";
    text += "- navigation [ref=e1]:\n";
    text += &"  - link \"Our shop\" [ref=e2] [cursor=pointer]:\n    - /url: /shop\n".repeat(80);
    text += "- main [ref=e3]:\n  - heading \"Parts\" [level=1] [ref=e4]\n  - table [ref=e5]:\n";
    text += "    - row \"Part Action\":\n      - columnheader \"Part\"\n      - columnheader \"Action\"\n";
    for n in 100..300 {
        let part = if n == 250 { "Gasket" } else { "Bolt" };
        let _ =
            writeln!(text, "    - row \"{part} {n} Buy\":\n      - cell \"{part} {n}\" [ref=c{n}]");
        let _ =
            writeln!(text, "      - cell:\n        - button \"Buy\" [ref=e{n}] [cursor=pointer]");
    }
    text + "  - textbox \"Coupon\" [ref=e6]: SPRING\n```\n"
}

#[test]
fn a_snapshot_gives_its_errors_landmarks_fields_and_matching_rows() {
    let text = playwright_snapshot();
    for source in [text.clone(), text.replace('\n', "\r\n"), numbered(&text)] {
        let page = overview(&source, 2048, "order a gasket");
        assert_shows(
            &page,
            &[
                "[ERROR] no stock",
                "Page URL: http://localhost/",
                "navigation [ref=e1]",
                "[= Part | Action]",
                "[= # Parts [ref=e4]]",
                r#"[= Gasket 250 (ref=c250) | button "Buy" [ref=e250]]"#,
                r#"textbox "Coupon" [ref=e6]: SPRING"#,
            ],
        );
        assert!(!page.contains("Our shop"), "{page}");
        let hidden = gap_after(&source, &page, "Gasket 250");
        assert!(hidden.contains("[ref=e299]") && !hidden.contains("e250"), "{page}");
    }
}

#[test]
fn a_label_in_a_coloured_search_of_chromes_snapshot_comes_with_its_value() {
    let mut source = String::new();
    for n in 0..400 {
        let name =
            if n == 200 { "\x1b[31mMelting\x1b[m point".into() } else { format!("Fact {n}") };
        let _ = writeln!(source, r#"{n}:  uid=1_{n} link "{name}" description="More" url="/{n}""#);
        let _ = writeln!(source, "{n}-    uid=2_{n} StaticText \"{name}\"");
        let _ = writeln!(source, "{n}-  uid=3_{n} StaticText \"{} K\"\n--", n * 7);
    }
    let page = overview(&source, 2048, "melting");
    assert_shows(&page, &[r#"uid=1_200 link "Melting point" (/200) 1400 K"#]);
}

/// Texts that start with `start`, and go on with `pieces` in any order and some long runs of them.
fn soup(start: &'static str, pieces: &'static str) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('~').collect::<Vec<_>>());
    let runs = prop::collection::vec((piece, prop_oneof![9 => Just(1), 1 => 1..400_usize]), 0..200);
    runs.prop_map(move |runs| {
        runs.into_iter().fold(start.to_owned(), |text, (piece, count)| text + &piece.repeat(count))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn malformed_pages_keep_to_the_cap_and_account_for_every_line(
        html in soup(
            "<html>",
            "<p>~</p>~<td>~<tr>~<li>~<pre>~</pre>~<h1>~</h1>~<nav>~<a href=é>~<a href=#>~</a>~<svg>~</svg>\
             ~<img alt=é>~<title>~</title>~<br>~¶~é~&eacute;~&~<~oil. ~ ~\t~\r\n~\n~\0",
        ),
        snapshot in soup(
            "### Snapshot\n- a [ref=e1]\n- a [ref=e2]\n- a [ref=e3]\n",
            "\n- link ~\n  - row ~\n - heading ~\n   - cell ~\n    - /url: ~\n- listitem ~\n - text: \
             ~\nuid=1_1 link ~\"é\"~\"~\\~ [ref=e1]~[~ url=\"~: ~oil. ~é~\x1b[1m~\r",
        ),
        cap in 1024..5000_usize,
    ) {
        overview(&html, cap, "oil");
        overview(&snapshot, cap, "oil");
    }
}

#[test]
fn a_definition_in_html_comes_with_its_term() {
    let entry = |n| {
        let meaning =
            if n == 300 { "The image has leaked clusters" } else { "Nothing of note happened" };
        format!("<dt>{n}</dt><dd><p>{meaning} in this run of the check.</p></dd>\n")
    };
    let list: String = (0..600).map(entry).collect();
    let page = overview(
        &format!("<!DOCTYPE html><html><body><dl>{list}</dl></body></html>"),
        1024,
        "leaked",
    );
    assert_shows(&page, &["[= 300]\n[= The image has leaked clusters"]);
}
