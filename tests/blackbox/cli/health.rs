//! `weir health` and `weir completions`.

use std::fs;

use crate::support::{Home, Run, Upstream, assert_contains};

#[tokio::test]
async fn health_tells_running_from_ready_and_from_gone() {
    let (home, tool) = (Home::new(), Upstream::answering("unreached").await);
    let weir = home.proxy(&tool.url).await;
    let url = format!("http://{}", weir.ops.address);
    let health = async |flag: &str| home.run(&format!("health --ops-url {url} {flag}")).await;
    assert_eq!(health("").await.success(), "ok\n");
    assert_eq!(
        Run::of(home.command("health --ready").env("WEIR_OPS_URL", &url), "").await.success(),
        "ready\n"
    );

    // Permissions would not stop root, but a file where a directory should be does.
    fs::remove_dir_all(home.path("state/spool")).unwrap();
    home.write("state/spool", "");
    assert_eq!(health("").await.success(), "ok\n");
    let complaint = health("--ready").await.failure(1);
    assert!(complaint.contains("503") && complaint.contains("spool"), "{complaint}");

    weir.stop().await;
    assert_contains(&health("").await.failure(1), &url);
}

#[tokio::test]
async fn completions_name_the_commands_and_their_flags() {
    let home = Home::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = home.run(&format!("completions {shell}")).await.success();
        for word in ["selfcheck", "suggest", "ops-listen", "count-by"] {
            assert!(script.contains(word), "{shell} lacks {word}");
        }
    }
    assert_contains(&home.run("completions other").await.failure(2), "bash");
    assert!(!home.path("state").exists());
}
