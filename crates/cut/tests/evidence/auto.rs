//! The texts for which `auto` shows an exact prefix.

use weir_policy::ViewName;

use crate::page::{content, filler, lines, progress};

#[test]
fn documents_stay_exact_however_often_they_say_error() {
    let sample = format!("{}error: link failed\n", progress(300));
    for document in [
        lines(300, |n| format!("fn f{n}() -> Result<(), Error> {{\n    Err(error({n}))\n}}")),
        format!("import unittest\n\nSAMPLE = \"\"\"\n{sample}\"\"\"\n"),
        format!("#!/bin/sh\ncat <<EOF\n{sample}EOF\n"),
        lines(300, |n| format!("{n:6}\tlog(\"error: {n} failed\");")),
        lines(300, |n| format!("src/m{n}.rs:{n}:    eprintln!(\"error: failed\");")),
        format!("diff --git a/a b/a\n@@ -0,0 +1 @@\n{}", lines(300, |n| format!("+error: {n}"))),
        format!("# Errors\n\nA build may end so:\n\n```\n{sample}```\n"),
        "An error is a sign that the build failed, and it is best to read it.\n".repeat(300),
        format!("<html>\n{}", lines(300, |n| format!("<p>error: {n} failed</p>"))),
        lines(300, |n| format!("check{n}:\n  error: failed\n  level: fatal")),
        format!("time,level,text\n{}", lines(300, |n| format!("2026-03-01 10:00:00,ERROR,{n}"))),
        lines(300, |n| format!("| {n} | error: failed |")),
        lines(3000, |n| n.to_string()),
        filler(300),
        format!("{{\"rows\": [\n{}", lines(300, |n| format!("{{\"error\": \"{n} failed\"}},"))),
    ] {
        let page = content(&document, 1024, ViewName::Auto);
        assert!(document.starts_with(&page), "{page}");
    }
}

#[test]
fn logs_get_the_view_without_a_failure() {
    for log in [
        progress(300),
        lines(300, |n| format!("2026-03-01 10:00:00,120 INFO served {n}")),
        lines(300, |n| format!("Mar  1 10:00:00 web sshd[{n}]: session opened")),
        lines(300, |n| format!("level=info msg=served n={n}")),
        lines(300, |n| format!("[INFO] module {n}")),
        format!("{}bye\n", lines(300, |n| format!("{{\"level\":\"info\",\"n\":{n}}}"))),
    ] {
        assert!(content(&log, 1024, ViewName::Auto).contains("[… lines "), "{log}");
    }
}

#[test]
fn a_failure_far_from_either_end_is_found_in_a_chatty_log() {
    let word =
        |n: usize| n.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    let chat = lines(900, |n| format!("{} {}", if n % 6 == 0 { "image:" } else { "Got" }, word(n)));
    let log = format!("{chat}error Command failed with exit code 1.\n{chat}{chat}");
    assert!(content(&log, 1024, ViewName::Auto).contains("error Command failed"));
}

#[test]
fn a_test_run_that_quotes_source_is_output() {
    let dots = lines(9, |n| format!("{} [ {n}0%]", ".".repeat(72)));
    let quoted = lines(200, |n| format!("    def helper_{n}():\n        return {n}"));
    let log = format!("{dots}{quoted}E   assert 1 == 2\n1 failed, 640 passed in 2.00s\n");
    assert!(content(&log, 1024, ViewName::Auto).contains("E   assert 1 == 2"));
}
