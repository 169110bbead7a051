//! `weir --help`, and what a command says to someone who has taken a wrong turn.

use crate::support::{Home, Upstream, assert_contains};

#[tokio::test]
async fn every_way_to_ask_for_help_gives_the_groups() {
    let home = Home::new();
    let help = home.run("--help").await.success();
    let (developer, operator) = help.split_once("\nFor an operator").unwrap();
    assert_contains(developer, "\n  init ");
    assert_contains(operator, "\n  serve ");
    assert_contains(operator, "\nOptions:\n  -h, --help");

    for arguments in ["-h", "help"] {
        assert_eq!(home.run(arguments).await.success(), help);
    }
    assert_eq!(home.run("").await.failure(2), help);
}

#[tokio::test]
async fn a_command_has_its_own_help_and_the_same_summary() {
    let home = Home::new();
    let own = home.run("help policy").await.success();
    assert_eq!(home.run("policy --help").await.success(), own);
    assert_contains(&own, "\nCommands:\n  init ");
    assert_contains(&home.run("--help").await.success(), own.lines().next().unwrap());
}

#[tokio::test]
async fn completions_offer_no_hidden_command() {
    let script = Home::new().run("completions fish").await.success();
    assert!(script.contains("doctor") && !script.contains("drain"), "{script}");
}

#[tokio::test]
async fn a_command_line_in_one_argument_is_explained() {
    let home = Home::new();
    for (command, code) in [("exec --", 127), ("mcp --", 2)] {
        for (program, is_explained) in [("no-such server", true), ("no-such-server", false)] {
            let output = home.command(command).arg(program).output().await.unwrap();
            let complaint = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(code), "{complaint}");
            assert_eq!(complaint.contains("sh -c"), is_explained, "{complaint}");
        }
    }
}

#[tokio::test]
async fn an_empty_list_of_sessions_says_how_to_start_one() {
    let home = Home::new();
    assert_contains(&home.run("session list").await.stderr, "`weir run");
    assert_eq!(home.run("session list --json").await.stderr, "");
}

#[tokio::test]
async fn a_local_mode_without_a_policy_says_whose_it_is() {
    let home = Home::new();
    assert_contains(&home.run("mode --local").await.stderr, "--policy builtin:claude");
    assert_eq!(home.run("mode --local --policy builtin:claude").await.stderr, "");
}

#[tokio::test]
async fn an_upstream_does_not_answer_for_weirs_health() {
    let (home, tool) = (Home::new(), Upstream::answering("ok\n").await);
    let weir = home.proxy(&tool.url).await;
    let asked = home.run(&format!("health --ops-url http://{}", weir.client.address)).await;
    assert_contains(&asked.failure(1), "is the agents' port");
}

#[tokio::test]
async fn a_key_that_resembles_none_gets_the_list_and_no_guess() {
    let home = Home::new();
    home.write("weir.yaml", "listen: 127.0.0.1:0\n");
    let complaint = home.run("policy check weir.yaml").await.failure(2);
    assert_contains(&complaint, "help: the keys here are `kind`, ");
}
