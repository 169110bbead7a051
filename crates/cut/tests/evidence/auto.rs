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

#[test]
fn output_that_opens_like_a_document_and_then_fails_gets_the_view() {
    let manifest = format!("{{\n{}}}\n", lines(300, |n| format!("  \"part-{n}\": \"^1.{n}\",")));
    let sentences = lines(300, |n| format!("It is time to build the part {n} of the app."));
    let stack = lines(20, |n| format!("    at async run{n} (/opt/build.js:{n}:9)"));
    let passes = lines(300, |n| format!("ok {n} - adds"));
    for log in [
        format!("{manifest}error: no plugin\n"),
        format!("Using this manifest:\n{manifest}    Error: no plugin\n{stack}"),
        format!("{sentences}Error: no plugin\nSee the log of the build for more.\n"),
        format!(
            "<untrusted_context>\n{passes}not ok 301 - no plugin\n{passes}</untrusted_context>"
        ),
    ] {
        let page = content(&log, 1024, ViewName::Auto);
        assert!(page.contains("no plugin"), "{page}");
    }
}

#[test]
fn a_terraform_plan_shows_its_totals_and_what_it_would_lose() {
    let updates = lines(60, |n| {
        format!(
            "  # bucket.b{n} will be updated in-place\n  ~ resource \"bucket\" \"b{n}\" {{\n      ~ size = {n}\n    }}\n"
        )
    });
    let plan = format!(
        "Terraform will perform the following actions:\n\n{updates}  # db.main must be replaced\n{updates}\
         Plan: 1 to add, 120 to change, 1 to destroy.\n\nNote: You didn't use the -out option to save this \
         plan, so Terraform can't\nguarantee to take exactly these actions if you run it now.\n"
    );
    let page = content(&plan, 1024, ViewName::Auto);
    assert!(page.contains("db.main must be replaced") && page.contains("Plan: 1 to add"), "{page}");
}

#[test]
fn commits_and_files_with_the_time_first_are_no_log() {
    for listing in [
        lines(300, |n| format!("2026-03-01 10:00:00 +0100 a{n:06x} Fix error {n}")),
        lines(300, |n| format!("2026-03-01T10:00:00Z c{n:06x} Add part {n}")),
        lines(300, |n| format!("2026-03-01 10:00:00.1234567890 {n} ./src/part {n}.rs")),
        lines(300, |n| format!("2026-03-01 10:00 src/part{n}.rs")),
    ] {
        let page = content(&listing, 1024, ViewName::Auto);
        assert!(listing.starts_with(&page), "{page}");
    }
    let requests = lines(300, |n| format!("2026-03-01 10:00:00 a{n:07x} info served"));
    assert!(content(&requests, 1024, ViewName::Auto).contains("[… lines "));
}

#[test]
fn the_rare_line_of_a_log_is_evidence_in_any_language() {
    let done = lines(2000, |n| format!("2026-03-01 10:00:00 заказ {n} оплачен"));
    let log = format!("{done}2026-03-01 10:00:01 нет связи с банком\n{done}");
    assert!(content(&log, 1024, ViewName::Auto).contains("нет связи с банком"));
}

#[test]
fn a_build_may_clean_up_after_its_failure() {
    let manifest = format!("{{\n{}}}\n", lines(300, |n| format!("  \"part-{n}\": \"^1.{n}\",")));
    let name = |n: usize| "abcdefghijklmnopqrstuvwxyz"[n % 20..][..5].to_owned();
    let sentences = lines(300, |n| format!("It is time to build the part {} of the app.", name(n)));
    let failure = "src/a.c:12:5: error: no plugin\nmake: *** [Makefile:3: all] Error 1\n";
    let cleanup = |count| "Removing temporary dir\n".repeat(count);
    for (opening, count) in [(&manifest, 5), (&manifest, 90), (&sentences, 5), (&sentences, 30)] {
        let page = content(&format!("{opening}{failure}{}", cleanup(count)), 1024, ViewName::Auto);
        assert!(page.contains("no plugin"), "{page}");
    }
    for document in [
        format!("# Builds\n\n{sentences}{failure}{}", cleanup(5)),
        format!("{sentences}{failure}{}{sentences}", cleanup(5)),
        format!("import os\n{manifest}LOG = \"\"\"\n{failure}{}\"\"\"\n", cleanup(5)),
    ] {
        let page = content(&document, 1024, ViewName::Auto);
        assert!(document.starts_with(&page), "{page}");
    }
}
