//! How lines look on the page.

use weir_policy::ViewName;

use crate::page::{assert_shows, content, lines, progress};

#[test]
fn repeats_collapse_into_numbered_gaps() {
    let log = format!("{0}error: no route\n{0}", "still waiting for the lock\n".repeat(500));
    let page = content(&log, 1024, ViewName::Auto);
    assert!(page.matches("still waiting").count() <= 5, "{page}");
    assert_shows(&page, "error: no route\n[… lines 2-");
}

#[test]
fn a_crowd_is_counted() {
    let log = format!("{0}{1}{0}", progress(300), "ERROR no route\n".repeat(70));
    assert_shows(&content(&log, 2048, ViewName::Auto), "ERROR no route [1 of 70 like it]");
}

#[test]
fn colours_go_and_only_a_failure_keeps_its_time() {
    let quiet = lines(300, |n| format!("2026-03-01T10:00:00.5Z \x1b[32mserved\x1b[0m {n}\r"));
    let log = format!("{quiet}2026-03-01T10:00:07.5Z \x1b[1;31merror\x1b[m: no route\r\n{quiet}");
    let page = content(&log, 1024, ViewName::Auto);
    assert!(
        page.contains("served 299\n2026-03-01T10:00:07.5Z error: no route\nserved 0\n"),
        "{page}"
    );
}

#[test]
fn the_columns_of_the_github_cli_go() {
    let log = format!("{}##[error]No route", progress(300));
    let log = log.lines().map(|line| ["test\tRun it\t2026-03-01T10:00:00.5Z ", line].concat());
    let page = content(&log.collect::<Vec<_>>().join("\n"), 1024, ViewName::Auto);
    assert!(page.ends_with("v1.0.299\n##[error]No route"), "{page}");
}

#[test]
fn a_redrawn_line_shows_its_last_state() {
    let bar = lines(5000, |n| format!("fetched {n} of 4999")).replace('\n', "\r");
    let page = content(&format!("{bar}\nerror: bad checksum\n"), 1024, ViewName::Auto);
    assert_eq!(page, "fetched 4999 of 4999\nerror: bad checksum");
}

#[test]
fn a_huge_line_is_clipped_around_its_error_and_fills_the_page() {
    let log = format!("{0} error: link failed {0}", "é".repeat(150_000));
    for cap in [1024, 8192, 200_000] {
        let page = content(&log, cap, ViewName::Auto);
        assert_shows(&page, "é […] é\né error: link failed é");
        assert!(page.len() > cap - 500, "{} of {cap}", page.len());
    }
}

#[test]
fn a_large_page_is_filled() {
    let page = content(&progress(40_000), 1 << 20, ViewName::Auto);
    assert!(page.len() > (1 << 20) - 500, "{}", page.len());
}

#[test]
fn a_large_page_shows_every_error_where_walks_overlap() {
    let error = |n| format!("error: cannot link unit{n} against libpart");
    let log =
        lines(40_000, |n| if n % 20 == 7 { error(n) } else { format!("step {n} went through") });
    let page = content(&log, 600_000, ViewName::Evidence);
    let shown: Vec<_> = page.lines().filter(|line| line.starts_with("error")).collect();
    assert_eq!(shown.len(), 2000);
    assert!(page.len() > 599_500, "{}", page.len());
}
