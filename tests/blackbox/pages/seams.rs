//! `outline`, `about`, `context`, `bytes` and `sql` under the same names at every seam.

use serde_json::{Value, json};

use crate::support::pages::{content, token};
use crate::support::rpc::{page, said};
use crate::support::samples::{prose, prose_lines};
use crate::support::{Home, Relay, Upstream, assert_contains, assert_includes};

/// Each query as a URL, as flags and as arguments, and a text that its answer holds.
fn cases() -> Vec<(&'static str, &'static str, Value, String)> {
    let line = |number| prose_lines(number..=number);
    let around = format!("246-{}247-", line(246));
    vec![
        ("outline", "--outline", json!({"outline": true}), "of the outline".into()),
        ("outline=1", "--outline", json!({"outline": "true"}), format!("1:{}", line(1))),
        ("about=day+217", "--about 217", json!({"about": "day 217", "outline": false}), line(217)),
        (
            "search=250,&context=4",
            "--search 250, --context 4",
            json!({"search": "250,", "context": 4}),
            around.clone(),
        ),
        (
            "context=4&search=y+250",
            "--context 4 --search 250",
            json!({"search": "y 250", "context": "4"}),
            around,
        ),
        ("bytes=4-8", "--bytes 4-8", json!({"bytes": "4-8", "context": 0}), "river\n[weir:".into()),
        (
            "sql=SELECT+max(n)+AS+n+FROM+lines",
            "--sql SELECT(max(n))n/**/FROM(lines)",
            json!({"sql": "SELECT max(n) AS n FROM lines"}),
            r#"[{"n":400},{"_weir""#.into(),
        ),
    ]
}

#[tokio::test]
async fn http_and_the_command_line_answer_them() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(400)).await);
    let weir = home.proxy(&tool.url).await;
    let first = weir.get("/").await;
    let read = format!("read {}", first.header("weir-token"));
    let remote = format!("--url http://{}", weir.client.address);

    for (query, flags, _, expected) in cases() {
        assert_contains(weir.get(&first.query(query)).await.text(), &expected);
        assert_contains(&home.run(&format!("{read} {flags}")).await.success(), &expected);
        assert_contains(&home.run(&format!("{read} {flags} {remote}")).await.success(), &expected);
    }
    assert_eq!(weir.get(&first.query("outline&about=x")).await.problem(400), "bad_query");
    let refusal = home.run(&format!("{read} --context 3")).await.failure(1);
    assert_contains(&refusal, "context needs a search");
}

#[tokio::test]
async fn read_more_answers_them() {
    let mut relay = Relay::start(&Home::new()).await;
    let first = page(&relay.call("t", said(&prose(400))).await).to_owned();
    for (_, _, arguments, expected) in cases() {
        assert_contains(page(&relay.read_more(&first, arguments).await), &expected);
    }
    let bare = relay.read_more(&first, json!({"search": "250,", "context": 0})).await;
    assert_eq!(content(page(&bare)), format!("250:{}", prose_lines(250..=250)));
    let refusal = relay.read_more(&first, json!({"bytes": "0-9", "lines": 1})).await;
    assert_contains(page(&refusal), "bytes does not combine with lines");
}

#[tokio::test]
async fn they_are_charged_and_their_receipts_hold_only_their_names() {
    let home = Home::with_allowance(json!({"pages": 5}));
    let page = home.pipe(&prose(400), "cut --policy policy.json").await.success();
    let read = async |flags| home.run(&format!("read {} {flags}", token(&page))).await;
    let queries = [
        ("--about secretive", json!(["about"])),
        ("--outline", json!(["outline"])),
        ("--search secretive --context 1", json!(["search", "context"])),
        ("--bytes 0-9", json!(["bytes"])),
        ("--sql SELECT'secretive'", json!(["sql"])),
    ];
    for (flags, _) in &queries {
        read(*flags).await.success();
    }
    assert_contains(&read("--about more").await.failure(1), "budget_spent");

    let receipts = home.receipts("continuation");
    for (at, (_, names)) in queries.into_iter().enumerate() {
        assert_includes(&receipts[at], &json!({"query": names, "charged": true}));
    }
    assert!(!json!(receipts).to_string().contains("secretive"));
}
