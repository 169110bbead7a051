//! Each kind of failure reaches the first page from the middle of a long log.

use weir_policy::ViewName;

use crate::page::{assert_shows, body, content, filler, lines, progress};

const REPORTS: &[&str] = &[
    "a.c:3:5: error: 'x' undeclared\n    3 | x = 1;",
    "error[E0308]: mismatched types\n --> src/lib.rs:4:9",
    "App.java:9: error: cannot find symbol\n  symbol: variable total",
    "src/a.ts(4,7): error TS2322: Type 'string' is not assignable to type 'number'.",
    "# example.com/app\n./main.go:7:2: undefined: total",
    "main.cpp(12): error C2065: 'x': undeclared identifier",
    "main.c:(.text+0x1a): undefined reference to `total'",
    "make[2]: *** [Makefile:20: all] Error 2",
    "CMake Error at CMakeLists.txt:4 (find_package):\n  Could not find Zlib",
    "thread 'adds' panicked at src/lib.rs:9:5:\n  left: 1\n right: 2",
    ">       assert total == 3\nE       assert 2 == 3",
    "Traceback (most recent call last):\n  File \"app.py\", line 3, in run\nKeyError: 'id'",
    "  ● cart › adds\n    Expected: 3\n    Received: 2",
    "  1) cart adds:\n     AssertionError: expected 2 to equal 3",
    "--- FAIL: TestAdd (0.00s)\n    add_test.go:9: got 2, want 3",
    "[ERROR] Tests run: 4, Failures: 1, Errors: 0, Skipped: 0",
    "Failure/Error: expect(total).to eq(3)\n  expected: 3\n       got: 2",
    "Failed asserting that 2 is identical to 3.",
    "not ok 7 - adds",
    "  Failed Cart.Adds [4 ms]\n  Error Message:\n   Assert.Equal() Failure",
    "npm ERR! code ERESOLVE",
    "app.py:3:1: F401 'os' imported but unused",
    "* What went wrong:\nExecution failed for task ':app:test'.",
    "#9 ERROR: process \"/bin/sh -c make\" did not complete successfully: exit code: 2",
    "web-0   0/1   CrashLoopBackOff   6   9m",
    "│ Error: Unsupported argument\n│   on main.tf line 4",
    "ts=1 level=error msg=\"disk is full\"",
    "{\"level\":\"error\",\"msg\":\"disk is full\"}",
    "#   Failed test 'adds'\n#          got: '2'",
    "* checking Rd files ... WARNING\ncheckRd: cart.Rd has an empty section",
    "! Undefined control sequence.\nl.42 \\totl",
    "** (Mix) Could not compile dependency :ranch",
    "Bundler could not find compatible versions for gem \"rack\":\n  In Gemfile:",
    "DEBUG util.py:446:  Problem: package a requires b",
    "     [exec] not ok 7 - adds",
    "README.md:12:81 MD013/line-length Line length",
    "install: cannot stat 'out/app'",
    "mv: target 'out' is not a directory",
    "./run.sh: line 9:  4242 Killed                  ./app",
    "curl: (52) Empty reply from server",
];

#[test]
fn each_kind_of_report_is_shown_with_its_context() {
    for report in REPORTS {
        let log = format!("{0}{report}\n{0}", progress(1000));
        assert_shows(&content(&log, 1500, ViewName::Auto), report);
    }
}

#[test]
fn what_only_sounds_like_a_failure_is_left_out() {
    for decoy in [
        "test reports_error ... ok",
        "tests/test_a.py::test_raises[ValueError: bad] PASSED",
        "  ✓ prints ERROR for a bad flag",
        "Done with 0 errors and 0 failed",
        "    raises ArgumentError",
        "cc -Werror -Wno-error=unused -c error.c",
        "+ cd build\n+ echo 'error: no such target'\n+ make",
        "##[group]Run ./check\nreport 'error: no such target'\n##[endgroup]\n##[group]Run ./next",
    ] {
        let page = content(&format!("{0}{decoy}\n{0}", progress(1000)), 2048, ViewName::Auto);
        let suspect = decoy.lines().nth(1).unwrap_or(decoy);
        assert!(!page.contains(suspect), "{page}");
    }
}

#[test]
fn one_error_among_filler_is_shown() {
    let wide = lines(5, |_| "x".repeat(10_000));
    let halves = format!("{0}error: link failed\n{0}", filler(100_000));
    for log in [format!("{wide}error: link failed"), halves] {
        assert_shows(&content(&log, 1024, ViewName::Auto), "error: link failed");
    }
}

#[test]
fn a_flood_of_one_error_leaves_room_for_the_others() {
    let flood = lines(3000, |n| format!("ERROR request {n} was refused"));
    let log = format!("{flood}ERROR the disk is full\n{flood}ERROR the key has expired\n{flood}");
    assert_shows(&content(&log, 2048, ViewName::Auto), "the disk is full\nthe key has expired");
}

#[test]
fn different_failures_share_the_page() {
    let detail = lines(80, |n| format!("    local_{n} = {n}"));
    let log = lines(12, |n| format!("--- FAIL: TestCase{n} (0.00s)\n{detail}"));
    let page = content(&log, 4096, ViewName::Auto);
    assert_shows(&page, &lines(12, |n| format!("TestCase{n} ")));
}

#[test]
fn a_failures_details_come_before_the_headings_of_suites_that_passed() {
    let reports = lines(4, |n| {
        let place =
            format!("---- case_{n} stdout ----\n\nthread 'case_{n}' panicked at a.rs:{n}:5:");
        format!("{place}\nassertion `left == right` failed\n  left: {n}\n right: 9{n}\n")
    });
    let later =
        ["cart", "stock", "ledger", "mail", "search", "audit", "export", "billing"].map(|name| {
            format!(
                "   Doc-tests {name}\n\nrunning 0 tests\n\ntest result: ok. 0 passed; 0 failed\n\n"
            )
        });
    let log = format!(
        "{}{reports}{}{}error: 1 target failed",
        progress(200),
        progress(200),
        later.concat()
    );
    assert_shows(&content(&log, 1024, ViewName::Auto), &lines(4, |n| format!("right: 9{n}")));
}

#[test]
fn the_readers_frame_is_found_beyond_the_frameworks() {
    let frames = lines(40, |n| format!("\tat org.junit.Runner.step{n}(Runner.java:{n})"));
    let own = "\tat shop.CartTest.adds(CartTest.java:14)";
    let log = format!("{0}java.lang.AssertionError: 2\n{frames}{own}\n{frames}{0}", progress(500));
    assert_shows(&content(&log, 1500, ViewName::Auto), own);
}

#[test]
fn the_end_that_matters_comes_before_the_clean_up() {
    let after = lines(500, |n| format!("removing layer {n}"));
    for (step, ending) in [
        (
            "##[group]Run ./verify",
            "##[error]Process completed with exit code 1.\nPost job cleanup.",
        ),
        ("$ ./verify", "Running after_script"),
    ] {
        let noise = progress(500);
        let log = format!("{noise}{step}\n##[endgroup]\n{noise}2 files differ\n{ending}\n{after}");
        assert_shows(&content(&log, 1500, ViewName::Auto), &format!("{step}\n2 files differ"));
    }
}

#[test]
fn the_end_is_found_behind_a_pipelines_scaffolding() {
    let stages = lines(90, |n| format!("[Pipeline] {{ (Stage {n})\n[Pipeline] }}"));
    let log = format!("{}2 files differ\n{stages}Finished: FAILURE\n", progress(500));
    assert_shows(&content(&log, 1024, ViewName::Auto), "2 files differ\nFinished: FAILURE");
}

#[test]
fn a_log_with_no_failure_shows_its_start_its_warnings_and_its_end() {
    let log = format!("begin\n{0}warning: unused import\n{0}finish\n", progress(1000));
    assert_shows(&content(&log, 1500, ViewName::Auto), "begin\nwarning: unused import\nfinish");
}

#[test]
fn a_log_inside_json_gets_the_view_and_the_other_fields_stay() {
    let stdout = format!("{0}error: cannot open \"C:\\new\"\n{0}", filler(3000));
    let stderr = format!("{0}fatal: bad object\n{0}", progress(3000));
    let (out, err) = (serde_json::json!(stdout), serde_json::json!(stderr));
    let source = format!(r#"{{"exit_code":1,"stdout":{out},"stderr":{err},"ms":3}}"#);
    let page: serde_json::Value =
        serde_json::from_str(&body(&source, 4096, ViewName::Auto, false)).unwrap();
    assert_eq!((page["exit_code"].as_u64(), page["ms"].as_u64()), (Some(1), Some(3)));
    assert_shows(page["stdout"].as_str().unwrap(), "error: cannot open \"C:\\new\"");
    assert_shows(page["stderr"].as_str().unwrap(), "fatal: bad object");
}
