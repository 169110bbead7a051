//! The step that failed gets the page, whatever the other steps of the job print.

use weir_policy::ViewName;

use crate::page::{assert_shows, content, filler, lines, progress};

/// A word for each number, so that lines which hold it do not form a family.
fn word(n: usize) -> String {
    n.to_string().bytes().map(|digit| char::from(digit + 49)).collect()
}

fn harmless_errors() -> String {
    lines(200, |n| format!("ERROR no answer from {}", word(n)))
}

/// The log's only error is too far from either end to be shown for its position alone.
fn failing(cause: &str) -> String {
    format!("{0}{cause}\n{0}", filler(300))
}

fn travis(command: &str, output: &str, status: u8) -> String {
    format!(
        "travis_time:start:0a\r\x1b[0K$ {command}\r\n{output}travis_time:end:0a:duration=9\r\x1b[0K\
         \x1b[31;1mThe command \"{command}\" exited with {status}.\x1b[0m\r\n"
    )
}

#[test]
fn each_travis_command_that_failed_is_shown() {
    let install = format!("travis_time:start:0a\r\x1b[0K$ ./install\r\n{}", harmless_errors());
    let log = [
        install,
        travis("make lint", &failing("Could not read the rules"), 65),
        travis("make unit", &harmless_errors(), 0),
        travis("make docs", &failing("Unable to open the index"), 3),
        travis("make dist", &failing("Cannot sign the archive"), 1),
        harmless_errors(),
        "Done. Your build exited with 1.\r\n".to_owned(),
    ];
    let page = content(&log.concat(), 4096, ViewName::Auto);
    assert_shows(&page, "read the rules\nopen the index\nsign the archive\n$ make docs");
    assert!(!page.contains("travis_time"), "{page}");
}

#[test]
fn a_package_builder_does_not_hide_the_end_of_the_build() {
    for ending in [
        "EXCEPTION: [Error()]",
        "dpkg-buildpackage: error: debian/rules binary subprocess returned exit status 2",
    ] {
        let log = format!("{}2 files differ\n{ending}\n{}", progress(500), harmless_errors());
        assert_shows(&content(&log, 2048, ViewName::Auto), "2 files differ");
    }
}

#[test]
fn the_last_command_of_a_script_comes_first() {
    let (noise, last) = (harmless_errors(), failing("ERROR the key has expired"));
    let log = format!("+ ./probe\n{noise}+ ./sign\n{last}Finished: FAILURE\n");
    assert_shows(&content(&log, 1500, ViewName::Auto), "the key has expired");
}

#[test]
fn a_cause_with_no_telling_word_is_found_behind_progress() {
    let log = format!("{}2 files differ\n{}Exited with code 1\n", progress(500), progress(150));
    assert_shows(&content(&log, 2048, ViewName::Auto), "2 files differ");
}

#[test]
fn a_job_that_mostly_prints_its_script_is_output() {
    let script = lines(300, |n| format!("  {} = await fetch();", word(n)));
    let log = format!("Complete job name: check\n{script}Cleaning up orphan processes\n");
    assert!(content(&log, 1024, ViewName::Auto).contains("[… lines "));
}

#[test]
fn progress_in_a_bulleted_list_is_output() {
    let log = lines(300, |n| format!("* checking {} ... OK", word(n)));
    assert!(content(&log, 1024, ViewName::Auto).contains("[… lines "));
}
