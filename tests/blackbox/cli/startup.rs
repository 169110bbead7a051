//! Where settings come from, and what stops Weir from starting.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use tokio::net::TcpListener;

use crate::support::{Home, Run, Upstream, Weir, assert_contains};

const OTHER_DIGEST: &str =
    "sha256:0000000000000000000000000000000000000000000000000000000000000000";

/// Runs a `weir serve` that must exit with 2, and returns its error message.
async fn refusal(home: &Home, arguments: &str) -> String {
    let complaint = Run::of(&mut home.serve_command(arguments), "").await.failure(2);
    assert!(!complaint.contains("listening"), "{complaint}");
    complaint
}

#[tokio::test]
async fn only_the_pinned_policy_starts() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    let digest = home.digest().await;
    let flags = format!("--policy policy.json --upstream {}", tool.url);
    let routes = json!([{"name": "tool", "upstream": tool.url}]);
    home.set_config(json!({"policy": {"digest": OTHER_DIGEST}, "routes": routes}));

    for arguments in [&*format!("{flags} --pin {OTHER_DIGEST}"), "--config weir.json"] {
        let complaint = refusal(&home, arguments).await;
        assert_contains(&complaint, OTHER_DIGEST);
        assert_contains(&complaint, &digest);
    }
    let weir = home.serve(&format!("--config weir.json --pin {digest}")).await;
    assert_eq!(weir.get("/").await.header("weir-policy"), digest);
}

#[tokio::test]
async fn a_bad_policy_is_named_by_line_and_column() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    let head = "kind: fak/tool-result-budget\nversion: 1.0.0\nname: typo\nmode: enforce\n";
    home.write("typo.yaml", format!("{head}default:\n  intial: {{bytes: 4KiB}}\n"));

    let complaint = refusal(&home, &format!("--policy typo.yaml --upstream {}", tool.url)).await;
    assert_contains(&complaint, "typo.yaml:6:3");
    assert_contains(&complaint, "initial");

    let complaint = refusal(&home, &format!("--policy absent.yaml --upstream {}", tool.url)).await;
    assert_contains(&complaint, "absent.yaml");
}

#[tokio::test]
async fn a_bad_config_is_named_by_line_and_column() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    home.write("typo.yaml", format!("routes:\n  - name: a\n    upstraem: {}\n", tool.url));

    let complaint = refusal(&home, "--config typo.yaml").await;
    assert_contains(&complaint, "typo.yaml:3:5");
    assert_contains(&complaint, "upstream");
}

#[tokio::test]
async fn serve_needs_exactly_one_source_of_routes() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    home.set_config(json!({"routes": [{"name": "tool", "upstream": tool.url}]}));

    assert_contains(&refusal(&home, "").await, "--upstream");
    let both = format!("--config weir.json --upstream {}", tool.url);
    assert_contains(&refusal(&home, &both).await, "--upstream");
}

#[tokio::test]
async fn listening_beyond_loopback_needs_callers() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    let addresses = "--listen 0.0.0.0:0 --ops-listen 127.0.0.1:0";
    let run = home.run(&format!("serve {addresses} --upstream {}", tool.url)).await;

    assert_contains(&run.failure(2), "allow_anonymous");
}

#[tokio::test]
async fn a_port_in_use_is_a_failure_that_names_it() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    let holder = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let taken = holder.local_addr().unwrap().to_string();
    let arguments =
        format!("serve --listen {taken} --ops-listen 127.0.0.1:0 --upstream {}", tool.url);

    assert_contains(&home.run(&arguments).await.failure(1), &taken);
}

#[tokio::test]
async fn a_flag_beats_the_environment_which_beats_the_config_which_beats_the_policy() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    home.set_config(json!({"mode": "off", "routes": [{"name": "tool", "upstream": tool.url}]}));

    for (flag, variable, mode) in [
        ("", None, "off"),
        ("", Some("observe"), "observe"),
        ("--mode enforce", Some("observe"), "enforce"),
    ] {
        let mut command = home.serve_command(&format!("--config weir.json {flag}"));
        command.envs(variable.map(|mode| ("WEIR_MODE", mode)));
        let reply = Weir::start(&home, &mut command).await.get("/").await;
        assert_eq!(reply.header("weir-mode"), mode);
        assert_eq!(reply.header("weir-policy"), home.digest().await);
    }
}

#[tokio::test]
async fn paths_in_a_config_start_at_its_directory() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    let config = json!({
        "policy": {"path": "../policy.json"},
        "state_dir": "kept",
        "routes": [{"name": "tool", "upstream": tool.url}],
    });
    fs::create_dir(home.path("etc")).unwrap();
    home.write("etc/weir.json", config.to_string());

    let mut command = home.serve_command("--config etc/weir.json");
    let weir = Weir::start(&home, command.env_remove("WEIR_STATE_DIR")).await;
    assert_eq!(weir.get("/").await.header("weir-policy"), home.digest().await);
    assert!(home.path("etc/kept").is_dir());
}

#[tokio::test]
async fn the_default_state_directory_is_private() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    let mut command = home.serve_command(&format!("--upstream {}", tool.url));
    let _weir = Weir::start(&home, command.env_remove("WEIR_STATE_DIR")).await;

    let mode = fs::metadata(home.path("xdg/weir")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
}
