//! Commands that run to their end.

use serde_json::json;

use super::{ERROR, exec, home_with_log, into_file, shell};
use crate::support::pages::{notice, token};
use crate::support::samples::prose;
use crate::support::{CAP, Home, Run, assert_contains, assert_includes, within};

#[tokio::test]
async fn a_command_keeps_its_input_its_folder_its_streams_and_its_code() {
    let home = Home::new();
    home.write("a file", "here");
    let run = Run::of(&mut exec(&home, "cat; cat 'a file' >&2; exit 7"), "typed").await;
    assert_eq!((run.code, run.stdout.as_str(), run.stderr.as_str()), (7, "typed", "here"));
    let expected = json!({"seam": "hook", "route": "exec", "tool": "exec", "decision": "pass"});
    assert_includes(&home.receipts("result")[0], &expected);
}

#[tokio::test]
async fn merged_streams_keep_their_order() {
    let home = Home::new();
    let mut command = exec(&home, "echo 1; echo 2 >&2; echo 3; echo 4 >&2");
    within("the command", into_file(&home, &mut command).spawn().unwrap().wait()).await.unwrap();
    assert_eq!(home.read("out"), "1\n2\n3\n4\n");
}

#[tokio::test]
async fn a_large_output_of_either_stream_becomes_a_page_that_reads_on() {
    for script in ["cat big.log; exit 3", "cat big.log >&2; exit 3"] {
        let home = home_with_log();
        let run = Run::of(&mut exec(&home, script), "").await;
        assert_eq!(run.code, 3);
        assert!(run.stdout.len() + run.stderr.len() <= CAP);
        assert_contains(&run.stdout, ERROR);
        let read = home.run(&format!("read {} --lines 2001-2001", token(&run.stdout))).await;
        assert_contains(&read.success(), ERROR);
    }
}

#[tokio::test]
async fn the_command_line_aims_the_overview() {
    let home = Home::new();
    home.write("notes", format!("{}The heron came back.\n{}", prose(900), prose(900)));
    let mut command = home.command("exec -- sh -c");
    command.arg("awk '{print} /heron/{seen=1}' notes");
    assert_contains(&Run::of(&mut command, "").await.success(), "The heron came back.");
    assert_eq!(home.receipts("result")[0]["policy"]["name"], "agent");
    assert!(!home.read("state/receipts.jsonl").contains("heron"));
}

#[tokio::test]
async fn without_a_store_the_command_runs_once_and_is_capped() {
    let home = home_with_log();
    home.write("state", "not a directory");
    let run = Run::of(&mut exec(&home, "echo ran >> runs; cat big.log; exit 3"), "").await;
    assert_eq!((run.code, run.stderr.as_str(), home.read("runs").as_str()), (3, "", "ran\n"));
    assert!(run.stdout.len() <= CAP && !notice(&run.stdout).contains("w1_"));
    assert_contains(&run.stdout, ERROR);

    let run = Run::of(&mut exec(&home, "echo small"), "").await;
    assert_eq!((run.stdout.as_str(), run.stderr.as_str()), ("small\n", ""));
}

#[tokio::test]
async fn observe_and_an_exemption_let_the_whole_output_through() {
    let exemption =
        json!({"tool": "exec", "reason": "audit", "owner": "ops", "expires": "2999-01-01"});
    for changes in [json!({"mode": "observe"}), json!({"exemptions": [exemption]})] {
        let home = Home::with_policy(changes);
        home.write("notes", prose(900));
        assert_eq!(Run::of(&mut exec(&home, "cat notes"), "").await.success(), prose(900));
    }
}

#[tokio::test]
async fn a_command_that_cannot_run_has_a_shells_code() {
    let home = Home::new();
    assert_contains(&home.run("exec -- no-such-program").await.failure(127), "no-such-program");
    assert_contains(&home.run("exec -- ./policy.json").await.failure(126), "policy.json");
}

#[tokio::test]
async fn a_bad_policy_stops_exec_but_not_a_runtimes_shell() {
    let home = home_with_log();
    home.write("policy.json", "{");
    home.run("exec --policy policy.json -- touch ran").await.failure(2);
    assert!(!home.path("ran").exists());

    let page = home.run("hook claude --policy policy.json --shell -- cat big.log").await.success();
    assert!(page.len() < 10_000);
    assert_contains(&page, ERROR);
}

#[tokio::test]
async fn binary_output_is_held_to_the_cap_too() {
    let home = home_with_log();
    for script in ["head -c 90000 /dev/zero", "echo %PDF-1.4; cat big.log", "gzip < big.log"] {
        let page = Run::of(&mut exec(&home, script), "").await.success();
        assert!(page.len() <= CAP, "{script}");
        assert_contains(&page, "weir read w1_");
    }
    let output = within("the command", exec(&home, r"printf '\0\0\0\377'").output()).await;
    assert_eq!(output.unwrap().stdout, b"\0\0\0\xff");
}

#[tokio::test]
async fn a_limit_on_file_size_does_not_kill_the_command() {
    let home = home_with_log();
    let script = "ulimit -f 16; exec \"$WEIR\" exec --policy policy.json -- cat big.log";
    let page = Run::of(&mut shell(&home, script), "").await.success();
    assert_contains(&page, ERROR);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn output_that_cannot_be_written_is_an_error() {
    let home = Home::new();
    let run = Run::of(&mut shell(&home, "\"$WEIR\" exec -- echo lost > /dev/full"), "").await;
    assert_contains(&run.failure(1), "No space left");
}
