//! `JUnit` reports.

use crate::page::overview;

/// A report of 600 tests, in which `problem` gives each one's content.
fn report(separator: &str, problem: impl Fn(usize) -> Option<String>) -> String {
    let case = |n| {
        let content = problem(n).unwrap_or_default();
        format!(r#"<testcase classname="shop.Cart" name="sums{n}">{content}</testcase>"#)
    };
    let cases = (0..600).map(case).collect::<Vec<_>>().join(separator);
    format!("<?xml version=\"1.0\"?>{separator}<testsuite name=\"shop\">{cases}</testsuite>\n")
}

fn mixed(n: usize) -> Option<String> {
    let content = match n {
        300 => {
            "<failure message=\"expected: &lt;1&gt; but was: &lt;2&gt;\">trace\n\
                \tat org.junit.Assert.fail(Assert.java:9)\n\tat shop.Cart.sums(Cart.java:41)\n</failure>"
        }
        400 => {
            "<error><![CDATA[IOException: disk <full>\n\tat shop.Disk.put(Disk.java:7)]]></error>"
        }
        500 => "<skipped/>",
        501 => "<skipped message=\"needs a GPU\"/>",
        _ => return None,
    };
    Some(content.to_owned())
}

#[test]
fn each_failure_has_its_message_and_place_however_the_report_is_laid_out() {
    let lines = report("\n", mixed);
    for source in [
        report("", mixed),
        lines.replace('\n', "\r\n"),
        format!("\u{feff}{lines}"),
        format!("$ cat report.xml\n{lines}"),
        lines.lines().zip(1..).map(|(line, n)| format!("{n:6}\t") + line + "\n").collect(),
    ] {
        let page = overview(&source, 4096, "");
        for wanted in [
            "[= 600 tests: 1 failed, 1 errors, 2 skipped, 596 passed]",
            "shop.Cart.sums300 at Cart.java:41: expected: <1> but was: <2>]",
            "shop.Cart.sums400 at Disk.java:7: IOException: disk <full>]",
            "[= skipped: shop.Cart.sums500]",
            "[= skipped (needs a GPU): shop.Cart.sums501]",
            "\tat shop.Cart.sums(Cart.java:41)",
        ] {
            assert!(page.contains(wanted), "no {wanted:?} in:\n{page}");
        }
        assert!(page.len() < 1200, "{page}");
    }
}

#[test]
fn a_message_that_many_failures_share_is_said_once() {
    let refused = |n| (n % 10 == 0).then(|| "<error message=\"connection refused\"/>".to_owned());
    let page = overview(&report("\n", refused), 2048, "");
    assert!((0..60).all(|n| page.contains(&format!("sums{}", n * 10))), "{page}");
    assert_eq!(page.matches("connection refused").count(), 1, "{page}");
}

#[test]
fn a_report_that_breaks_off_says_so_and_a_malformed_one_is_text() {
    let whole = report("\n", mixed);
    let page = overview(&whole[..whole.find("sums350").unwrap()], 4096, "");
    assert!(page.contains("349 passed, before the report breaks off]"), "{page}");
    assert!(page.contains("sums300 at Cart.java:41"), "{page}");
    let page = overview(&whole.replacen("</testcase>", "</test>", 1), 4096, "");
    assert!(page.contains("an overview of the text"), "{page}");
}
