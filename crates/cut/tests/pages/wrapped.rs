//! Queries over JSON that a runtime has wrapped in text.

use serde_json::{Value, json};

use crate::tables::ask;

fn orders() -> Vec<Value> {
    (0..30).map(|id| json!({"id": id, "status": (["paid", "paid", "open"][id % 3])})).collect()
}

#[test]
fn wrapped_json_has_the_items_of_bare_json() {
    let array = Value::from(orders());
    let records: Vec<_> = orders().iter().map(Value::to_string).collect();
    let pretty = format!("{array:#}");
    let numbered: Vec<_> = pretty.lines().zip(1..).map(|(it, n)| format!("{n:6}\t{it}")).collect();
    for source in [
        format!("<output>\n{array}\n</output>"),
        format!("Exit code: 0\nWall time: 1 seconds\nOutput:\n{pretty}"),
        format!("<output>\n{}\n\n</output>", records.join("\n")),
        format!("<untrusted_context>\nOutput: {array}\nExit Code: 0\n</untrusted_context>"),
        numbered.join("\n"),
        json!({"stdout": pretty}).to_string(),
    ] {
        for (query, expected) in [
            (json!({"items": "3-25"}), Value::from(&orders()[3..=25])),
            (
                json!({"fields": "id", "search": "open", "items": "0-5"}),
                json!([{"id": 2}, {"id": 5}]),
            ),
            (json!({"count_by": "status"}), json!({"paid": 20, "open": 10})),
            (json!({"sql": "SELECT max(id) AS last FROM items"}), json!([{"last": 29}])),
        ] {
            assert_eq!(ask(&source, query), Ok(expected), "{source}");
        }
    }
}

#[test]
fn select_leads_into_wrapped_json() {
    let source = format!("<output>\n{}\n</output>", json!({"meta": {"a": 1}, "orders": orders()}));
    assert_eq!(ask(&source, json!({"select": "/meta"})), Ok(json!({"a": 1})));
    assert_eq!(ask(&source, json!({"select": "/orders"})), Ok(orders().into()));
    let sql = json!({"select": "/orders", "sql": "SELECT count(*) AS n FROM items"});
    assert_eq!(ask(&source, sql), Ok(json!([{"n": 30}])));
    assert!(ask(&source, json!({"select": "/b"})).unwrap_err().contains("the keys meta, orders"));
}

#[test]
fn an_error_says_where_and_why_wrapped_text_is_not_json() {
    for (source, why) in [
        ("<output>\n[{\"a\": 1},\n{\"a\": NaN}]\n</output>", "expected value at line 3"),
        ("Exit code: 0\nOutput:\n[{\"a\": 1},\n{\"a\"", "breaks off in line 4"),
        ("<output>[{\"a\": true}]</output>", "`<output>` precedes the JSON in line 1"),
        ("<output>\nwarning\n{\"a\": 1}\n</output>", "`warning` precedes the JSON in line 3"),
        ("     1\t{\"a\": 1}", "`1` precedes the JSON in line 1"),
    ] {
        for query in [
            json!({"count_by": "a"}),
            json!({"select": "/a"}),
            json!({"sql": "SELECT a FROM items"}),
        ] {
            let error = ask(source, query).unwrap_err();
            assert!(error.contains(why), "{error}");
        }
    }
}
