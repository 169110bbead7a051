//! A state directory that is locked, damaged or on another clock.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::pages::{notice, token};
use crate::support::samples::prose;
use crate::support::{CAP, Home, MESSAGES, Provider, Upstream, assert_contains, history};

#[tokio::test]
async fn a_lock_that_is_never_released_still_gives_a_page() {
    let home = Home::new();
    fs::create_dir_all(home.path("state")).unwrap();
    let lock = File::create(home.path("state/store.lock")).unwrap();
    lock.lock().unwrap();

    let page = home.pipe(&prose(2000), "cut --policy policy.json").await.success();
    assert!(page.len() <= CAP);
    assert_contains(notice(&page), "unavailable");
}

#[tokio::test]
async fn a_lost_payload_is_restored_when_its_history_is_resent() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    let turn = || provider.receives(weir.call(MESSAGES).post(history("t", &[&prose(200)])));
    let sent = turn().await;
    let next = format!("/_weir/continue/{}", token(&sent));

    let file = fs::read_dir(home.path("state/results")).unwrap().next().unwrap().unwrap().path();
    fs::remove_file(file).unwrap();
    assert_eq!(weir.get(&next).await.problem(410), "expired");
    assert_eq!(turn().await, sent);
    assert_eq!(weir.get(&next).await.status, 200);
}

#[tokio::test]
async fn readiness_names_a_damaged_database_until_it_is_moved_away() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&tool.url).await;
    let first = weir.get("/").await;
    weir.stop().await;
    let path = home.path("state/store.db");
    let database = rusqlite::Connection::open(&path).unwrap();
    let sql = "SELECT rootpage FROM sqlite_schema WHERE name = 'bookmarks'";
    let page: u16 = database.query_row(sql, [], |row| row.get(0)).unwrap();
    drop(database);
    let mut bytes = fs::read(&path).unwrap();
    bytes[usize::from(page - 1) * 4096..][..4096].fill(0);
    fs::write(&path, bytes).unwrap();

    let weir = home.proxy(&tool.url).await;
    assert_eq!(weir.get(first.header("weir-next")).await.problem(503), "store_unavailable");
    let ready = weir.ops.call("/readyz").send().await;
    assert_eq!(ready.status, 503);
    assert_contains(ready.text(), "store.db is damaged");
    assert_contains(ready.text(), "move it away");

    fs::rename(path, home.path("damaged.db")).unwrap();
    assert_eq!(weir.ops.call("/readyz").send().await.status, 200);
    let next = weir.get("/").await;
    assert_eq!(weir.get(next.header("weir-next")).await.status, 200);
}

/// A test cannot set the wall clock forward, so this one starts the store's clock ten years back.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn only_elapsed_time_expires_a_result() {
    const DAY: i64 = 86_400_000;
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let move_store_clock = |days: i64| {
        let mut clock: Value = serde_json::from_str(&home.read("state/clock")).unwrap();
        clock["booted_at"] = json!(clock["booted_at"].as_i64().unwrap() + days * DAY);
        home.write("state/clock", clock.to_string());
    };
    home.proxy(&tool.url).await.stop().await;
    move_store_clock(-3650);
    let weir = home.proxy(&tool.url).await;
    let first = weir.get("/").await;
    weir.stop().await;

    for (days, status) in [(0, 200), (2, 410)] {
        move_store_clock(days);
        let weir = home.proxy(&tool.url).await;
        assert_eq!(weir.get(first.header("weir-next")).await.status, status);
        weir.stop().await;
    }
}
