//! The words by which tools say what happened.
//!
//! A phrase matches whole words, in any case unless it holds a capital. `^` ties it to the start of
//! the message, `$` to the end, and `*` lets a word run on at that side. `%` at the start stands for
//! a count other than zero, and `#` at the end for such a number. A phrase without `^`
//! needs four bytes.

use super::kind::LineKind;

#[rustfmt::skip]
pub(super) const PHRASES: &[(LineKind, &[&str])] = &[
    (LineKind::Verdict, &[
        "^##[error]Process completed", "^##[error]Bash exited", "^##[error]Cmd.exe exited",
        "^##[error]PowerShell exited", "^##[error]The operation was canceled",
        "^ERROR: Job failed", "^Finished: FAILURE", "^Finished: UNSTABLE", "^Finished: ABORTED",
        "^ERROR: script returned exit code", "marked build as failure", "^Exited with code",
        "^Too long with no output", "^Your build has been stopped", "failed and exited with",
        "^No output has been received", "The command exited with status", "Bad exit status from",
        "\" exited with #", "^The job exceeded the maximum", "^The log length has exceeded",
        "^dpkg-buildpackage: error", "^Build timed out", "^Command exited with code #",
    ]),
    (LineKind::Marker, &["^##[error]", "^::error", "^##vso[task.logissue type=error"]),
    (LineKind::Cleanup, &[
        "^Post job cleanup", "^Cleaning up orphan processes", "^Cleaning up project directory",
        "^Running after_script", "^Uploading artifacts for failed job", 
        "^[Pipeline] { (Declarative: Post Actions)", "^##[section]Starting: Post-job",
        "^~~~ Running global pre-exit", "^~~~ Running global post-command",
        "^EXCEPTION: [Error", "^| Cleanup  ", "^[PostBuildScript]",
    ]),
    (LineKind::Step, &[
        "^##[group]Run ", "^##[section]Starting:",  "^Executing \"step_script\"",
        "^#!/bin/bash -eo pipefail", "^~~~ Running commands", "^~~~ Running script",
        "^Executing(%", "travis_time:start:", "\" exited with 0.",
    ]),
    (LineKind::Title, &[
        "^Complete job name:", "^Running with gitlab-runner", "^Started by ", "^Mock Version:",
        "^sbuild (Debian", "^Build language:",
        "^Terraform will perform the following", "^OpenTofu will perform the following",
    ]),
    (LineKind::Command, &["^$ ", "^+ ", "^++ ", "^[command]", "^libtool: compile:", "^libtool: link:"]),
    (LineKind::Routine, &[
        // Tests that did not fail, whatever their names say.
        "^✓", "^✔", "^√", "^○", "^ok ", "^PASS", "^PASS:", "^SKIP", "^Passed ", "^--- PASS",
        "^--- SKIP", "^=== RUN", "^=== PAUSE", "^=== CONT", "^[       OK ]", "^[ RUN      ]",
        "... ok$", "... ignored", "... skipped", "PASSED", "SKIPPED", "XFAIL", "XPASS", ".Passed$",
        ".Skipped$", "   Passed  ", "[ OK ]", "(pass)", "^test result: ok", "s call  ", "s setup  ",
        "^# Subtest:", "^duration_ms:", ".... [",
        "level=debug", "\"level\":\"debug\"", "^##[debug]",
        // Advice that a tool gives after any failure.
        "To see the full stack trace", "Re-run Maven using",
        "For more information about the errors", "This is probably not a problem with npm",
        "A complete log of this run", "^Run with --*", "^> Run with --*",
    ]),
    (LineKind::Scaffold, &[
        "^##[endgroup]", "^[Pipeline] ", "^Stage \"", "^travis_time:", "^travis_fold:",
        "^section_start:", "^section_end:",
    ]),
    (LineKind::Progress, &[
        "^Compiling ", "^Checking ", "^Downloading", "^Downloaded", "^Collecting ", "^Installing ",
        "^Fresh ", "^Requirement already", "^Using cached", "^Get:*", "^Hit:*", "^Unpacking ",
        "^Setting up ", "^Preparing to unpack", "^Selecting previously", "^Receiving objects",
        "^Resolving deltas", "^remote: Co*", "^Updating files", "^Progress", "^go: downloading",
        "^checking for ", "^checking whether ", "^checking if ", "^-- Looking for", "^copying ",
        "^-- Performing Test", "^-- Installing", "] Building C*", "] Built target", "] Linking C*",
        "^[INFO] Download*", "^[INFO] Running ", "^inflating:", "^creating ", "^npm http",
        ": Entering directory", ": Leaving directory", "UP-TO-DATE$", "^Fetching ",
        "^- Installing ", "^- Downloading ", "^Download ", "^CC  ", "^CXX  ", "^CCLD  ", "^gcc -",
        "^g++ -", "^cc -", "^c++ -", "^clang -", "^clang++ -", "^/usr/bin/cc ", "^/usr/bin/c++ ",
        "^/usr/bin/gcc ", "^/usr/bin/g++ ", "^CompileC ", "^byte-compiling ",
        "^Unable to find image", "^* checking ", "^* installing ",
        "^Running unittests ", "^Running tests/*", "^Doc-tests ", "^all doctests ran ",
        "^running #", "^running 0 tests", ": Refreshing state...", ": Read complete after",
    ]),
    (LineKind::Summary, &[
        "% failed", "% failing", "% failure", "% failures", "% error", "% errors", "% error(s)",
        "% tests failed", "% test failed", "% problems", "% problem", "% offenses", "% Failed",
        "test result: FAILED", "BUILD FAILURE", "BUILD FAILED", "^Build FAILED", "^FAILED (",
        "^FAILURES!", "^Failed!", "^FAILURE: ", "tests failed out of",
        "^The following tests FAILED", "did NOT complete successfully", "^RPM build errors",
        "^ninja: build stopped", "% offense", "% examples failed", "% specs failed", "% FAILED",
        "^Result: FAIL", "TEST FAILED", "TESTS FAILED", "^Failed examples:", "^Test Summary Report",
        "^Summary of Failures", "^Done. Your build exited with #",
        "^The following build commands failed", "^Tests in error", " to destroy.$",
    ]),
    (LineKind::Failure, &[
        "FAILED", "FAIL", "FAILURE", "FAILURES", "ERRORS", "^not ok", "^✕", "^✗", "^✖", "^×", "^✘",
        "^❌", "^● ", "^Failed ", "^failures:", "^Failing tests", "^Failed tests", "^rspec ./*",
        "^---- ", "^___*", ".Failed$", "***Failed", "***Timeout", "(Failed)", "[Fail]", "(fail)",
        "^Failure:", "^-- Failure", "^── Failure", "^── Error", ". Failure:", "...*failed",
        "... failed", "...failed", "' failed (", "Failed test", "^Test Failed", "Dubious, test",
        "TIMEOUT  ", "... WARNING$",
    ]),
    (LineKind::Error, &[
        // Compilers, linkers and linters.
        "error:", "error[", "^error ", ": error ", " - error ", "  error  ", "error TS*", "fatal:",
        "fatal error", "undefined reference", "undefined symbol", "Undefined symbols",
        "multiple definition of", "unresolved external", "cannot find -l*", "^CMake Error", "^e: ",
        ": *** ", "^* What went wrong", "^Execution failed for", "^would reformat", "^Diff in ",
        "^[!] ", "^** (", "-- SC1*", "-- SC2*", "treated as error", "not formatted",
        "not properly formatted", "File not found:", "^Error in ", "^Execution halted",
        "compilation aborted", "rake aborted!", "^Bail out!", "^terminate called",
        "unknown revision", "an error occurred", "^Module not found", "== Invalid read of",
        "== Invalid write of",
        // Exceptions, assertions and crashes.
        "*Error:", "*Exception:", "*Error$", "*Exception$", "*Error [", "*Error)", "*Failure$",
        "^Exception in thread", "^Caused by", "^Traceback (most", "panicked at", "^panic:", "^E  ",
        "assertion failed", "^assertion `", "Assertion `", "^Expected:", "^Received:", "^Actual:",
        "^Failure/Error", "^Failed asserting", "^Error Message", ": Failure$", "segmentation fault",
        "core dumped", "SIGSEGV", "SIGABRT", "SIGKILL", "*Sanitizer:", "DATA RACE", "^<<<<<<< ",
        "out of memory", "^Killed", "unhandled exception", "^CONFLICT (",
        // Levels.
        "ERROR", "FATAL", "CRITICAL", "SEVERE", "PANIC", "[error]", "ERR!", "ERR_*", "^npm error",
        "^E: ", "level=error", "level=fatal", "\"level\":\"error\"", "\"level\": \"error\"",
        "\"level\":\"fatal\"", "\"level\":50", "\"level\":60",
        // Processes, packages and clusters.
        "command not found", ": not found$", "failed with exit", "command failed",
        "failed to solve", "non-zero exit", "non-zero code", "no space left on device",
        "^No match for argument", "nothing provides", "unmet dependencies", "ELIFECYCLE",
        "CrashLoopBackOff", "OOMKilled", "ImagePullBackOff", "ErrImagePull", "FailedScheduling",
        "^Error from server", "Back-off restarting", "could not resolve", "could not be resolved",
        "^Can't locate ", "could not find compatible", "no matching distribution",
        "no matching package", "unmet build dependencies", "conflicting requests",
        "(unpackaged) file", "^curl: (", " Killed  ", "cannot allocate memory", "memory exhausted",
        "^Timed out", "^Aborted",
    ]),
    (LineKind::Complaint, &[
        "^! ", "^diff -", "^@@ -", "failed:", "Failed", "coverage threshold", "minimum coverage",
        "uncommitted changes", "incorrectly", "misspell*", "rate limit", "^Problem", "^No package ",
        "^# Looks like you", "^Disconnected", "MISMATCH", "  ✖  ",
        // What a plan of infrastructure would lose.
        " must be replaced$", " will be destroyed$", "# forces replacement",
        // These programs name themselves only to complain.
        "^bash: ", "^sh: ", "^/bin/sh: ", "^/bin/bash: ", "^cp: ", "^mv: ", "^rm: ", "^ln: ",
        "^sed: ", "^tar: ", "^mkdir: ", "^chmod: ", "^cat: ", "^ld: ", "^/usr/bin/ld: ", "^ssh: ",
        "^lua: ",
    ]),
    (LineKind::Suspect, &[
        "error", "failed", "failure", "fatal", "exception", "cannot", "can't", "could not",
        "couldn't", "unable to", "not found", "no such file", "denied", "refused", "timed out",
        "unauthorized", "forbidden", "invalid", "unexpected", "mismatch", "aborted", "aborting",
        "does not exist", "does not match", "is not defined", "exit code", "exit status",
        "exited with", "exiting with", "deadline exceeded", "bad gateway", "ENOENT", "EACCES",
        "ECONN*", "ETIMEDOUT", "conflict", "missing", "not permitted", "unsupported", "timeout of",
        "too many", "rejected", "^expected", "but got", "but was", "^Got:", "permission denied",
        "connection refused", "connection reset", "connection timed out", "broken", "not met",
        "not satisf*", "incompatible", "undefined method", "undefined variable", "exceeded",
        "violation*",
        "out of date", "must be", "not installed", "not available", "illegal", "crashed",  " 404 ",
    ]),
    (LineKind::Warning, &[
        "warning:", "warning[", "^warning ", ": warning ", "  warning  ", "*Warning:", "WARNING",
        "WARN", "[warn]", "[warning]", "^npm warn", "level=warn*", "\"level\":\"warn*", "^W: ",
        " will be created$", " will be updated in-place$",
    ]),
];

/// Where a frame is in code that the reader did not write.
#[rustfmt::skip]
pub(super) const LIBRARY_FRAMES: &[&str] = &[
    "node_modules", "node:", "(<anonymous>)", "(&lt;anonymous&gt;)", "site-packages", "dist-packages", "/lib/python",
    "<frozen ", "/rustc/", "/.cargo/registry", "/gems/", "/vendor/", "/usr/lib/", "/go/src/",
    "/pkg/mod/", "at java.", "at jdk.", "at sun.", "at org.junit", "at org.gradle",
    "at org.apache.", "at org.eclipse.",
    "at org.codehaus", "at org.springframework", "at hudson.", "at System.",
    "at Microsoft.", ": core::", ": std::", ": __rust",
];
