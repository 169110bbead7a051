//! The metrics of commands, through a server or a textfile.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::time::Duration;

use serde_json::json;

use crate::support::samples::prose;
use crate::support::{Home, Upstream, Weir, within};

const RECEIPTS: &str = "state/receipts.jsonl";
const RESULTS: &str = "weir_results_total";

async fn cut(home: &Home) {
    home.pipe(&prose(500), "cut --policy policy.json --tool default").await.success();
}

async fn following(home: &Home, tool: &Upstream) -> Weir {
    home.serve(&format!("--policy policy.json --command-metrics --upstream {}", tool.url)).await
}

fn results_in(text: &str) -> u64 {
    let series = text.lines().filter(|line| line.starts_with(RESULTS));
    series.map(|line| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap()).sum()
}

/// Writes the textfile, and returns the results that it counts.
async fn textfile(home: &Home) -> u64 {
    home.run("metrics --textfile weir.prom").await.success();
    results_in(&home.read("weir.prom"))
}

fn append(home: &Home, text: &str) {
    let mut file = File::options().append(true).open(home.path(RECEIPTS)).unwrap();
    file.write_all(text.as_bytes()).unwrap();
}

#[tokio::test]
async fn a_server_adds_commands_to_its_own_series_only_when_asked() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(500)).await);
    let (plain, weir) = (home.proxy(&tool.url).await, following(&home, &tool).await);
    // A page is sent only once its receipt is written, so all three are in the file.
    plain.get("/").await;
    weir.get("/").await;
    cut(&home).await;

    assert_eq!(plain.metric(RESULTS, &[]).await, 1);
    let metrics = weir.ops.call("/metrics").send().await;
    let series: Vec<_> = metrics.text().lines().filter(|it| it.starts_with(RESULTS)).collect();
    let labels = format!(r#"digest="{}",mode="enforce",tool="default""#, home.digest().await);
    assert_eq!(series, [format!(r#"{RESULTS}{{decision="cut",{labels}}} 2"#)]);
    assert_eq!(weir.metric("weir_overhead_seconds_count", &[]).await, 2);
    assert_eq!(weir.metric("weir_store_up", &[]).await, 1);

    weir.set_mode("observe").await;
    assert_eq!(weir.metric("weir_policy_info", &[]).await, 1);
    assert_eq!(weir.metric("weir_policy_info", &[("mode", "observe")]).await, 1);
}

#[tokio::test]
async fn each_receipt_counts_once_among_servers_and_across_a_restart() {
    let (home, tool) = (Home::new(), Upstream::answering("fine").await);
    let (first, second) = (following(&home, &tool).await, following(&home, &tool).await);
    for count in 1..=3 {
        cut(&home).await;
        let sum = async || first.metric(RESULTS, &[]).await + second.metric(RESULTS, &[]).await;
        within("a server to count the cut", async { while sum().await < count {} }).await;
        assert_eq!(sum().await, count);
    }
    first.kill().await;
    second.stop().await;

    cut(&home).await;
    assert_eq!(following(&home, &tool).await.metric(RESULTS, &[]).await, 1);
    assert_eq!(textfile(&home).await, 0);
}

#[tokio::test]
async fn a_server_leaves_out_old_receipts_and_waits_for_no_other_follower() {
    let (home, tool) = (Home::new(), Upstream::answering("fine").await);
    cut(&home).await;
    let time = home.receipts("result")[0]["time"].as_str().unwrap().to_owned();
    append(&home, &home.read(RECEIPTS).replace(&time, "2020-01-01T00:00:00.000Z"));
    let lock = File::create(home.path("state/receipts.jsonl.counted.lock")).unwrap();
    lock.lock().unwrap();

    let weir = following(&home, &tool).await;
    assert_eq!(weir.metric(RESULTS, &[]).await, 0);
    lock.unlock().unwrap();
    assert_eq!(weir.metric(RESULTS, &[]).await, 1);
}

#[tokio::test]
async fn the_textfile_is_replaced_whole_and_outlives_its_receipts() {
    let home = Home::new();
    assert_eq!(textfile(&home).await, 0);
    cut(&home).await;
    let before = File::open(home.path("weir.prom")).unwrap();
    assert_eq!((textfile(&home).await, textfile(&home).await), (1, 1));
    let after = fs::metadata(home.path("weir.prom")).unwrap();
    assert_ne!(after.ino(), before.metadata().unwrap().ino());
    assert_eq!(after.permissions().mode() & 0o777, 0o644);

    cut(&home).await;
    let rotated = home.path("state/receipts.jsonl.1");
    fs::rename(home.path(RECEIPTS), &rotated).unwrap();
    cut(&home).await;
    assert_eq!(textfile(&home).await, 3);
    fs::remove_file(rotated).unwrap();
    cut(&home).await;
    assert_eq!(textfile(&home).await, 4);
}

#[tokio::test]
async fn torn_lines_and_receipts_of_an_earlier_weir_lose_nothing() {
    let home = Home::new();
    cut(&home).await;
    assert_eq!(home.receipts("result")[0]["from_command"], json!(true));
    let line = home.read(RECEIPTS);
    let (start, end) = line.split_at(200);

    append(&home, start);
    assert_eq!(textfile(&home).await, 1);
    append(&home, end);
    assert_eq!(textfile(&home).await, 2);
    append(&home, &format!("no receipt\n{start}{line}"));
    assert_eq!(textfile(&home).await, 3);

    let unmarked = line.replace(r#""from_command":true,"#, "");
    append(&home, &unmarked);
    assert_eq!(textfile(&home).await, 4);
    append(&home, &unmarked.replace(r#""seam":"cli""#, r#""seam":"mcp""#));
    assert_eq!(textfile(&home).await, 4, "a server may have written that one");
}

#[tokio::test]
async fn every_keeps_the_textfile_current() {
    let home = Home::new();
    let _running = home.command("metrics --textfile weir.prom --every 10ms").spawn().unwrap();
    for count in 1..=2 {
        cut(&home).await;
        let counted =
            || results_in(&fs::read_to_string(home.path("weir.prom")).unwrap_or_default());
        within("the textfile to count the cut", async {
            while counted() != count {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        })
        .await;
    }
}

#[tokio::test]
async fn a_failure_names_its_cause_and_loses_no_count() {
    let home = Home::new();
    cut(&home).await;
    for (arguments, cause) in [
        ("--textfile missing/weir.prom", "cannot write missing/weir.prom"),
        ("--textfile weir.prom --receipts none.jsonl", "there is no receipts file none.jsonl"),
        ("--textfile weir.prom --receipts -", "must name a file"),
        ("--textfile weir.prom --every 0s", "such as 15s"),
    ] {
        let error = home.run(&format!("metrics {arguments}")).await.failure(2);
        assert!(error.contains(cause), "{error}");
    }
    assert_eq!(textfile(&home).await, 1);

    home.write("state/receipts.jsonl.counted", "{");
    let error = home.run("metrics --textfile weir.prom").await.failure(2);
    assert!(error.contains("receipts.jsonl.counted") && error.contains("delete"), "{error}");
    assert_eq!(results_in(&home.read("weir.prom")), 1);

    let tool = Upstream::answering("fine").await;
    let mut weir = following(&home, &tool).await;
    weir.logged("cannot count the receipts of commands").await;
    fs::remove_file(home.path("state/receipts.jsonl.counted")).unwrap();
    assert_eq!(weir.metric(RESULTS, &[]).await, 1);
}
