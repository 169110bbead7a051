use std::path::Path;

use serde_json::{Value, json};

use super::Document;

fn rewrite(name: &str, text: &str, change: impl FnOnce(&mut Value)) -> String {
    let document = Document::parse(Path::new(name), text.to_owned()).unwrap();
    let mut target = document.value().clone();
    change(&mut target);
    document.rewritten(&target).unwrap().text().to_owned()
}

fn error(name: &str, text: &str) -> String {
    Document::parse(Path::new(name), text.to_owned()).unwrap_err().to_string()
}

#[test]
fn json_keeps_its_comments_indentation_line_ends_and_mark() {
    let text = "\u{feff}{\r\n\t// why\r\n\t\"z\": 1.50, /* é */\r\n\t\"a\": \"\\u00e9\"\r\n}\r\n";
    assert_eq!(
        rewrite("a.json", text, |settings| settings["m"] = json!({"k": true})),
        text.replace("e9\"\r\n", "e9\",\r\n\t\"m\": {\r\n\t\t\"k\": true\r\n\t}\r\n"),
    );
}

#[test]
fn words_go_before_the_arguments_in_an_arrays_own_layout() {
    for (name, before, after) in [
        ("a.json", r#"{"v": ["x", "y"]}"#, r#"{"v": ["a", "b", "x", "y"]}"#),
        (
            "a.json",
            "{\n  \"v\": [\n    \"x\", // why\n    \"y\"\n  ]\n}",
            "{\n  \"v\": [\n    \"a\",\n    \"b\",\n    \"x\", // why\n    \"y\"\n  ]\n}",
        ),
        ("a.toml", "v = ['x', 'y'] # why\n", "v = [\"a\", \"b\", 'x', 'y'] # why\n"),
    ] {
        assert_eq!(rewrite(name, before, |all| all["v"] = json!(["a", "b", "x", "y"])), after);
        assert_eq!(rewrite(name, after, |all| all["v"] = json!(["x", "y"])), before);
    }
}

#[test]
fn of_two_equal_keys_the_last_is_edited() {
    let rewritten = rewrite("a.json", r#"{"k": 1, "k": 2}"#, |settings| settings["k"] = 3.into());
    assert_eq!(rewritten, r#"{"k": 1, "k": 3}"#);
}

#[test]
fn toml_keeps_its_comments_dates_and_line_ends() {
    let text = "# why\r\nwhen = 2026-01-02\r\n\r\n[server]\r\ncommand = 'a'  # kept\r\n";
    let rewritten = rewrite("a.toml", text, |settings| {
        settings["server"]["command"] = "b".into();
        settings["hooks"] = json!({"After": [{"matcher": "m"}]});
    });
    let hook = "\r\n[[hooks.After]]\r\nmatcher = \"m\"\r\n";
    assert_eq!(rewritten, text.replace("'a'", "\"b\"") + hook);
}

#[test]
fn a_syntax_error_is_located_in_characters() {
    assert!(
        error("a.json", "\u{feff}{\r\n \"é\": 1,\r\n \"é\" 2\r\n}").starts_with("a.json:3:6: ")
    );
    assert!(error("a.json", "{'a': 1}").starts_with("a.json:1:2: "));
    assert!(error("a.toml", "a = 1\nb = = 2\n").starts_with("a.toml:2:5: "));
    assert_eq!(error("a.json", "[]"), "a.json:1:1: the settings must be an object");
}
