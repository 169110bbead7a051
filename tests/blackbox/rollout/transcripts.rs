//! `weir replay --transcripts` reads each format, and comes to no harm from bad input.

use std::fs;

use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{Dialect, Home, Run, assert_contains, assert_includes};

impl Home {
    async fn replay_transcripts(&self, paths: &str) -> Run {
        self.run(&format!("replay --policy policy.json --out report --transcripts {paths}")).await
    }

    /// The JSON summary of a replay of a file with this `content`.
    async fn replayed(&self, content: impl AsRef<[u8]>) -> Value {
        self.write("t.jsonl", content);
        self.replay_transcripts("t.jsonl --json").await.success().parse().unwrap()
    }
}

pub(super) fn lines(records: &[Value]) -> String {
    records.iter().map(|record| record.to_string() + "\n").collect()
}

fn assistant(id: &str, block: &Value, tokens: u64) -> Value {
    let usage = json!({"input_tokens": 1, "cache_read_input_tokens": tokens - 1});
    json!({"type": "assistant", "message": {"id": id, "role": "assistant", "content": [block], "usage": usage}})
}

fn call(id: &str) -> Value {
    json!({"type": "tool_use", "id": id, "name": "Read", "input": {"path": id}})
}

fn result(id: &str, text: &str) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": id, "content": text});
    json!({"type": "user", "uuid": id, "message": {"role": "user", "content": [block]}})
}

/// A session of Claude Code's, in which the answer quotes the end of a large result.
pub(super) fn session() -> Vec<Value> {
    vec![
        json!({"type": "user", "message": {"role": "user", "content": "Read the diary."}}),
        assistant("m1", &call("a"), 1000),
        result("a", &(prose(200) + "\nKey: k_4711")),
        assistant("m2", &json!({"type": "text", "text": "It is k_4711."}), 9000),
    ]
}

#[tokio::test]
async fn a_bom_crlf_a_torn_line_and_unknown_events_change_no_figure() {
    let home = Home::new();
    let clean = home.replayed(lines(&session())).await;
    assert_includes(&clean["totals"], &json!({"cases": 1, "cut": 1, "evidence_expected": 1}));

    let mut events = session();
    events.insert(2, json!({"type": "hologram"}));
    events.extend([json!({}), json!({"type": "user", "message": "no object"})]);
    let text = format!("\u{feff}{}\r\n", lines(&events).replace('\n', "\r\n"));
    let rough =
        home.replayed([text.as_bytes(), b"\xff\x00\n{\"type\":\"user\",\"mess\xc3"].concat()).await;
    for figure in ["totals", "corpus", "context"] {
        assert_eq!(rough[figure], clean[figure]);
    }
    assert_eq!(
        rough["transcripts"]["skipped_events"],
        json!({"hologram": 1, "untyped": 1, "user": 1})
    );
    assert_eq!(rough["transcripts"]["broken_lines"], 2);
}

#[tokio::test]
async fn the_blocks_of_one_message_are_one_turn_and_a_repeated_event_counts_once() {
    let events = [
        assistant("m1", &call("a"), 1000),
        result("a", "one"),
        assistant("m1", &call("b"), 1000),
        result("b", "two"),
        result("b", "two"),
        assistant("m2", &json!({"type": "text", "text": "Done."}), 2000),
    ];
    let home = Home::new();
    for content in [lines(&events), format!("{:#}", json!(events))] {
        let summary = home.replayed(content).await;
        assert_includes(&summary["transcripts"], &json!({"turns": 2, "results": 2}));
        assert_eq!(summary["context"]["without_policy"]["input_tokens"], 3000);
    }
}

#[tokio::test]
async fn each_dialect_is_read_as_a_request_a_list_and_lines_of_messages() {
    let home = Home::new();
    for dialect in Dialect::ALL {
        let request: Value = dialect.history("notes", &[&prose(200), "small"]).parse().unwrap();
        let list = ["messages", "input", "contents"].iter().find_map(|it| request[it].as_array());
        let list = list.unwrap();
        for content in [format!("\u{feff}{request:#}"), json!(list).to_string(), lines(list)] {
            let summary = home.replayed(content).await;
            assert_includes(&summary["tools"]["notes"], &json!({"cases": 2, "cut": 1}));
            assert_eq!(summary["transcripts"]["turns"], 2, "{dialect:?}");
        }
    }
}

#[tokio::test]
async fn a_log_of_requests_counts_each_conversation_once() {
    let requests = [&["a"][..], &["a", "b"], &["a", "b", "c"], &["x"], &["y", "z"]];
    let log = requests.map(|texts| Dialect::Chat.history("notes", texts)).join("\n");
    let summary = Home::new().replayed(log).await;
    assert_includes(&summary["transcripts"], &json!({"conversations": 3, "results": 6}));
}

#[tokio::test]
async fn a_folder_is_searched_once_and_a_file_in_no_known_format_is_named() {
    let home = Home::new();
    fs::create_dir_all(home.path("logs/deep")).unwrap();
    std::os::unix::fs::symlink("..", home.path("logs/deep/loop")).unwrap();
    std::os::unix::fs::symlink("gone", home.path("logs/dangling.txt")).unwrap();
    home.write("logs/deep/s.jsonl", lines(&session()));
    home.write("logs/package.json", r#"{"name": "x"}"#);
    home.write("logs/empty.jsonl", "");
    home.write("logs/notes.txt", "not looked at");
    let paths = "logs logs/deep/s.jsonl";
    let summary: Value =
        home.replay_transcripts(&format!("{paths} --json")).await.success().parse().unwrap();
    let unknown = ["logs/empty.jsonl", "logs/package.json"];
    assert_includes(
        &summary["transcripts"],
        &json!({"files": 1, "results": 1, "unknown_files": unknown}),
    );
    assert_contains(
        &home.replay_transcripts(paths).await.success(),
        "logs/package.json is in no known format",
    );
}

#[tokio::test]
async fn nothing_to_replay_is_an_error_that_names_the_cause_and_writes_no_report() {
    let home = Home::new();
    home.write("photo.json", b"\x89PNG\r\n\x1a\n\x00");
    home.write("deep.json", "[".repeat(100_000));
    home.write("chat.jsonl", lines(&session()[..1]));
    for (paths, cause) in [
        ("missing", "missing: No such file"),
        ("photo.json", "photo.json is in no known format"),
        ("deep.json", "deep.json is in no known format"),
        ("chat.jsonl", "hold no tool result"),
    ] {
        assert_contains(&home.replay_transcripts(paths).await.failure(2), cause);
    }
    assert!(!home.path("report").exists());
    let both = home.run("replay corpus --out report --transcripts chat.jsonl").await;
    assert_contains(&both.failure(2), "cannot be used with");
}
