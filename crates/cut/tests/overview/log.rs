//! Logs and test output.

use crate::page::overview;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// A name with no digit in it, so that no two tests look alike.
fn name(index: usize) -> String {
    format!("{index:03}").bytes().map(|digit| char::from(digit + 49)).collect()
}

#[track_caller]
fn assert_shows(page: &str, wanted: &[&str]) {
    for text in wanted {
        assert!(page.contains(text), "no {text:?} in:\n{page}");
    }
}

fn cargo_test(tests: usize, fails: impl Fn(usize) -> bool) -> String {
    let outcome = |n| if fails(n) { "FAILED" } else { "ok" };
    let results = lines(tests, |n| format!("test cart::sums_{} ... {}", name(n), outcome(n)));
    let details = (0..tests).filter(|&n| fails(n)).map(|n| {
        let test = format!("cart::sums_{}", name(n));
        format!(
            "---- {test} stdout ----\n\nthread '{test}' panicked at src/cart.rs:{n}:5:\n\
             assertion `left == right` failed\n  left: {n}\n right: 7\n\n"
        )
    });
    let details: String = details.collect();
    format!("running {tests} tests\n{results}\nfailures:\n\n{details}test result: FAILED.\n")
}

#[test]
fn one_failure_among_passes_is_a_short_page_in_any_wrapping() {
    let log = cargo_test(900, |n| n == 412);
    let numbered = log.lines().zip(1..).map(|(line, n)| format!("{n:6}\t{line}\n"));
    for source in [
        log.clone(),
        log.replace('\n', "\r\n"),
        log.replace("FAILED", "\x1b[31mFAILED\x1b[0m").replace(" ok", " \x1b[32mok\x1b[0m"),
        format!("\u{feff}$ cargo test\n{log}"),
        format!("<untrusted_context>\n{log}</untrusted_context>"),
        numbered.collect(),
        serde_json::json!({ "output": log }).to_string(),
    ] {
        let page = overview(&source, 16_384, "");
        assert_shows(&page, &["sums_ebc", "src/cart.rs:412:5", "left: 412", "right: 7"]);
        assert!(page.len() < 1600, "{page}");
    }
}

#[test]
fn forty_failed_tests_are_all_named_and_their_details_are_whole() {
    let page = overview(&cargo_test(400, |n| n % 10 == 0), 4096, "");
    let roster = page.lines().next().unwrap();
    assert!(roster.starts_with("[= 40 failed tests: cart::{sums_aaa, sums_aba, "), "{page}");
    assert!((0..40).all(|n| roster.contains(&name(n * 10))), "{page}");
    let (headings, values) =
        (page.matches(" stdout ----").count(), page.matches("right: 7").count());
    assert!(values >= 10 && headings <= values + 1, "{page}");
}

#[test]
fn the_hints_choose_whose_details_are_shown() {
    let log = cargo_test(400, |n| n % 10 == 0);
    assert!(!overview(&log, 3000, "").contains("left: 310"));
    assert_shows(&overview(&log, 3000, "why does sums_dba fail"), &["cart.rs:310:5", "left: 310"]);
}

#[test]
fn forty_compile_errors_are_all_placed_with_their_message_said_once() {
    let errors = lines(40, |n| {
        let (name, line) = (name(n), n + 100);
        format!(
            "error[E0425]: cannot find value `{name}` in this scope\n   --> src/a.rs:{line}:9\n    |\n\
             {line} |     n + {name}\n    |         ^^^ not found in this scope\n"
        )
    });
    let page = overview(&format!("{errors}error: aborting due to 40 previous errors\n"), 3000, "");
    assert_shows(&page, &["[= 40 × error[E0425]: cannot find value … in this scope: src/a.rs:{"]);
    for n in 0..40 {
        assert_shows(&page, &[&format!("{}:9 `{}`", n + 100, name(n))]);
    }
    assert_shows(&page, &["\n100 |     n + aaa\n"]);
}

#[test]
fn a_service_log_says_when_it_failed_and_what_changed_before() {
    let log = lines(3000, |n| {
        let message = match n {
            1200 => "INFO Poolgröße auf fünf gesenkt".to_owned(),
            2000 => "ERROR no free connection".to_owned(),
            _ => format!("INFO GET /charge/{n} 200"),
        };
        format!("2026-03-01T10:{:02}:{:02}Z {message}", n / 60, n % 60)
    });
    let page = overview(&log, 8192, "charge 2717");
    let change = "\n2026-03-01T10:20:00Z INFO Poolgröße";
    assert_shows(&page, &[change, "\n2026-03-01T10:33:20Z ERROR no free", "/charge/2717 "]);
    assert!(page.len() < 2000, "{page}");
}

#[test]
fn only_the_first_line_of_a_passage_keeps_a_ci_timestamp() {
    let progress = lines(400, |n| format!("   Compiling part-{n} v1.0.0"));
    let job = format!(
        "{progress}error: linking failed\n  no library z\n##[error]Process completed with exit code 1."
    );
    let stamped: String =
        job.lines().map(|line| ["2026-03-01T10:00:00.0000000Z ", line, "\n"].concat()).collect();
    let page = overview(&stamped, 4096, "");
    assert_shows(&page, &["0Z error: linking failed\n[…]   no library z\n[…] ##[error]"]);
}
