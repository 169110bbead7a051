//! `weir cut` and `weir read`.

use serde_json::{Value, json};

use crate::support::pages::{content, items, notice, token};
use crate::support::samples::{array, log, prose, prose_lines, rows};
use crate::support::{CAP, Home, Upstream, assert_contains, assert_includes};

#[track_caller]
fn capped(page: &str) -> &str {
    assert!(page.len() <= CAP, "a page of {} bytes", page.len());
    page
}

async fn cut_prose(home: &Home) -> String {
    let output = home.pipe(&prose(1000), "cut --policy policy.json").await.success();
    token(&output).to_owned()
}

#[tokio::test]
async fn what_fits_comes_out_as_it_went_in() {
    let home = Home::new();
    for input in ["", "no newline", "two\r\nlines\n", "[1, 2,\n 3]"] {
        assert_eq!(home.pipe(input, "cut").await.success(), input);
    }
}

#[tokio::test]
async fn reading_on_needs_no_policy_and_gives_everything_back() {
    let (home, log) = (Home::new(), log(300));
    let mut output = home.pipe(&log, "cut --policy policy.json --view head").await.success();
    let mut joined = String::new();
    loop {
        let page = capped(&output);
        joined += content(page);
        if !notice(page).contains("Next page: weir read w1_") {
            break;
        }
        output = home.run(&format!("read {}", token(page))).await.success();
    }
    assert_eq!(joined, log);
}

#[tokio::test]
async fn bytes_sets_the_cap() {
    let page = Home::new().pipe(&"x".repeat(50_000), "cut --bytes 1024").await.success();
    assert!(page.len() <= 1024 && content(&page).len() > 512, "{page}");
}

#[tokio::test]
async fn flags_derive_a_policy_with_its_own_digest() {
    let home = Home::new();
    home.write("rows.json", array(50));
    let first =
        home.run("cut rows.json --policy policy.json --tool list --items 3").await.success();
    let second = home.run(&format!("read {}", token(&first))).await.success();

    assert_eq!(items(&first.parse::<Value>().unwrap()), rows(3));
    assert_eq!(items(&second.parse::<Value>().unwrap()), rows(6)[3..]);
    let [receipt] = home.receipts("result").try_into().unwrap();
    let expected = json!({"seam": "cli", "tool": "list", "cap": {"bytes": CAP, "items": 3}});
    assert_includes(&receipt, &expected);
    assert_ne!(receipt["policy"]["digest"], home.digest().await);
}

#[tokio::test]
async fn the_tools_rule_and_the_mode_apply() {
    let home = Home::with_policy(json!({"rules": [{"tool": "build", "view": "tail"}]}));
    let cut = "cut --policy policy.json --tool build";

    let tail = home.pipe(&log(500), cut).await.success();
    assert!(content(capped(&tail)).ends_with("unit-500 ✓\r\n"), "{tail}");
    for mode in ["off", "observe"] {
        assert_eq!(home.pipe(&log(500), &format!("{cut} --mode {mode}")).await.success(), log(500));
    }
}

#[tokio::test]
async fn read_takes_a_range_of_lines() {
    let home = Home::new();
    let output = home.run(&format!("read {} --lines 700-702", cut_prose(&home).await)).await;
    assert_eq!(content(capped(&output.success())), prose_lines(700..=702));
}

#[tokio::test]
async fn read_reaches_a_servers_result_by_directory_or_by_url() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(1000)).await);
    let weir = home.proxy(&tool.url).await;
    let read = format!("read {} --lines 5-6", weir.get("/").await.header("weir-token"));
    let url = format!("--url http://{}", weir.client.address);

    for run in [home.run(&read).await, Home::new().run(&format!("{read} {url}")).await] {
        assert_eq!(content(capped(&run.success())), prose_lines(5..=6));
    }
    let page = Home::new().run(&format!("{read} {url}")).await.success();
    assert_contains(&page, "weir read w1_");
    assert_contains(&page, &url);
    assert_contains(&home.run(&format!("read w1_madeup {url}")).await.failure(1), "invalid_token");
}

#[tokio::test]
async fn a_local_read_is_refused_once_the_server_has_another_policy() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(1000)).await);
    let first = home.proxy(&tool.url).await.get("/").await;
    home.set_policy(json!({"version": "1.2.4"}));
    let _weir = home.proxy(&tool.url).await;

    let run = home.run(&format!("read {}", first.header("weir-token"))).await;
    assert_contains(&run.failure(1), "policy_changed");
}

#[tokio::test]
async fn a_refused_read_exits_with_1_and_names_the_code() {
    let home = Home::with_allowance(json!({"pages": 1}));
    let token = cut_prose(&home).await;
    assert_contains(&home.run(&format!("read {token} --lines 9-2")).await.failure(1), "bad_query");
    home.run(&format!("read {token} --lines 1-1")).await.success();

    assert_contains(
        &home.run(&format!("read {token} --lines 2-2")).await.failure(1),
        "budget_spent",
    );
    assert_contains(&home.run("read w1_madeup").await.failure(1), "invalid_token");
}

#[tokio::test]
async fn bad_usage_exits_with_2_and_names_the_fault() {
    let home = Home::new();
    let zeros = "0".repeat(64);
    for (arguments, fault) in [
        ("cut absent.log", "absent.log"),
        ("cut --policy absent.yaml", "absent.yaml"),
        ("cut --bytes 10", "1 KiB"),
        ("cut --items 0", "0 items"),
        ("cut --view sideways", "sideways"),
        (&format!("cut --pin sha256:{zeros}"), &zeros),
        ("read", "TOKEN"),
    ] {
        assert_contains(&home.run(arguments).await.failure(2), fault);
    }
}

#[tokio::test]
async fn cut_still_cuts_with_no_usable_state_directory() {
    let home = Home::new();
    home.write("state", "a file, not a directory");
    let output = home.pipe(&prose(1000), "cut --policy policy.json").await.success();

    assert_contains(notice(capped(&output)), "unavailable");
}

#[tokio::test]
async fn a_named_charset_is_read_and_a_guessed_one_is_admitted() {
    let home = Home::new();
    let table: [(_, &[u8], _); 2] = [
        ("GBK", b"\xb1\xe0\xd2\xeb\xca\xa7\xb0\xdc\n", "编译失败\n"),
        ("cp866", b"\x8e\xe8\xa8\xa1\xaa\xa0 \xe1\xa1\xae\xe0\xaa\xa8\n", "Ошибка сборки\n"),
    ];
    for (charset, bytes, text) in table {
        home.write("output", bytes.repeat(3000));
        let named = home.run(&format!("cut --charset {charset} output")).await.success();
        assert!(named.starts_with(text) && !named.contains("assumed"), "{named}");

        let guessed = home.run("cut output").await.success();
        assert!(guessed.contains("Weir assumed the encoding") && !guessed.contains("intact"));
    }
    assert_contains(&home.run("cut --charset klingon output").await.failure(2), "klingon");
}
