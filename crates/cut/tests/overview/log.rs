//! Logs and test output.

use crate::page::{assert_shows, overview};

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// A name with no digit in it, so that no two tests look alike.
fn name(index: usize) -> String {
    format!("{index:03}").bytes().map(|digit| char::from(digit + 49)).collect()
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

fn stamp(second: usize) -> String {
    format!("2026-03-01T{:02}:{:02}:{:02}Z", second / 3600, second / 60 % 60, second % 60)
}

#[test]
fn the_rare_line_is_shown_however_its_fields_are_joined() {
    let wordy = format!("TIME запрос {}OUTCOME", "параметр ".repeat(20));
    for (form, usual, rare) in [
        ("第NUMBER个文件OUTCOME", "处理完成，耗时31毫秒", "校验失败，已损坏"),
        ("TIME [worker] 第NUMBER个文件OUTCOME", "处理完成", "校验失败"),
        ("TIME ジョブHASH、OUTCOME。", "完了しました", "こわれました"),
        ("TIME|jobNUMBER|HASH|OUTCOME", "готово", "ОШИБКА"),
        ("hostNUMBER:OUTCOME", "up", "DOWN"),
        ("diskNUMBEROUTCOME", "fine", "lost"),
        (&wordy, "готово", "ОТКАЗ"),
    ] {
        let log = lines(4000, |n| {
            form.replace("TIME", &stamp(n))
                .replace("NUMBER", &n.to_string())
                .replace("HASH", &format!("{:08x}", (n as u64 + 9) * 2_654_435_761 % (1 << 32)))
                .replace("OUTCOME", if n == 1777 { rare } else { usual })
        });
        let page = overview(&log, 8192, "");
        assert_shows(&page, &[rare]);
        assert!(page.len() < 3000, "{page}");
    }
}

#[test]
fn counts_that_are_not_the_usual_zero_fill_the_page() {
    let counts = lines(999, |n| format!("src/{}.h:{}", name(n), if n % 9 == 4 { n } else { 0 }));
    assert_shows(&overview(&counts, 8192, ""), &["src/aae.h:4\n", "src/eaa.h:400\n"]);
}

#[test]
fn a_repeated_error_has_its_first_time_its_last_and_its_count() {
    for (last, step) in [(1600, 300), (2990, 10), (2990, 2)] {
        let fails = |n| (1000..=last).contains(&n) && (n - 1000) % step == 0;
        let log = lines(4000, |n| match stamp(n) {
            time if fails(n) => format!("{time} ERROR db refused"),
            time => format!("{time} INFO request id={n}"),
        });
        let (page, count) = (overview(&log, 8192, ""), (last - 1000) / step + 1);
        let end = format!("the last of {count} like it]\n{} ERROR db refused", stamp(last));
        assert_shows(&page, &[&format!("{} ERROR db refused", stamp(1000)), &end]);
        assert!(page.matches("INFO").count() < 10, "{page}");
    }
}

#[test]
fn a_rare_line_keeps_its_time_within_a_passage() {
    let log = lines(4000, |n| match n {
        1777 => format!("{} 事务已回滚", stamp(n)),
        _ => format!("{} 用户 {} 请求处理完成", stamp(n), ["张三", "李四", "王五"][n % 3]),
    });
    assert_shows(&overview(&log, 8192, ""), &["2026-03-01T00:29:37Z 事务已回滚"]);
}
