//! The `sql` query.

use serde_json::{Value, json};

use crate::tables::{ask, orders};

fn sql(source: &str, statement: &str) -> Result<Value, String> {
    ask(source, json!({"sql": statement}))
}

#[test]
fn numbers_in_csv_compare_as_numbers_and_answers_page() {
    let expected: Value = (15..60).rev().map(|id| json!({"id": id})).collect();
    let statement = "SELECT id FROM items WHERE total > 99 ORDER BY total DESC";
    assert_eq!(sql(&orders(60), statement), Ok(expected));
}

#[test]
fn every_shape_of_json_has_items() {
    let wide: Value = (0..1200).map(|key| (format!("k{key:04}"), key)).collect();
    for (source, statement, answer) in [
        (
            r#"[{"a":1},{"b":{"c":[7]}}]"#,
            "SELECT sum(a) a, max(b->>'$.c[0]') c FROM items",
            json!([{"a": 1, "c": 7}]),
        ),
        (
            "{\"a\":true}\n{\"a\":false}\n",
            "SELECT value FROM items WHERE a",
            json!([{"value": r#"{"a":true}"#}]),
        ),
        (
            r#"[{"value":2}]"#,
            "SELECT value, _value FROM items",
            json!([{"value": 2, "_value": r#"{"value":2}"#}]),
        ),
        (
            r#"[{"a":1,"A":2,"":3,"x\" y":4}]"#,
            "SELECT * FROM items",
            json!([{"a": 1, "A_2": 2, "column_3": 3, "x\" y": 4}]),
        ),
        (
            r#"["x","y"]"#,
            "SELECT rowid, * FROM items WHERE value = 'y'",
            json!([{"rowid": 1, "value": "y"}]),
        ),
        (r#"{"p":1,"q":2}"#, "SELECT key FROM items WHERE value = 2", json!([{"key": "q"}])),
        (
            &json!([wide]).to_string(),
            "SELECT k0999 a, value->>'k1199' a FROM items",
            json!([{"a": 999, "a_2": 1199}]),
        ),
        ("[]", "SELECT * FROM items", json!([])),
    ] {
        assert_eq!(sql(source, statement), Ok(answer), "{statement}");
    }
    let selected = json!({"select": "/b", "sql": "SELECT count(*) n FROM items"});
    assert_eq!(ask(r#"{"a":[1,2,3,4,5,6],"b":[1]}"#, selected), Ok(json!([{"n": 1}])));
}

#[test]
fn any_text_has_lines() {
    let log = "ok\r\nerror 17\r\nok";
    for source in [log, &json!({"log": log}).to_string()] {
        let found = sql(source, r"SELECT * FROM lines WHERE text REGEXP '\d+'");
        assert_eq!(found, Ok(json!([{"n": 2, "text": "error 17"}])));
    }
}

#[test]
fn the_replaced_functions_answer_as_sqlites_own() {
    let own = rusqlite::Connection::open_in_memory().unwrap();
    let statement = "SELECT json_array(instr('äbc', 'c'), instr('a', ''), instr('a', 'b'), \
        instr(NULL, 'a'), replace(1.5, '.', ','), replace('ab', '', 'x'), trim('xäxbx', 'äx'), \
        ltrim('xbx', 'x'), rtrim('xbx', 'x'), trim(' a ')) AS x";
    let expected: String = own.query_row(statement, [], |row| row.get(0)).unwrap();
    assert_eq!(sql("text", statement), Ok(json!([{"x": expected}])));
}

#[test]
fn a_statement_can_only_read_and_only_so_much() {
    let count = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c)";
    let doubled = |n| format!(", t{n} AS (SELECT 1 FROM t{0} a, t{0} b)", n - 1);
    let doubling: String = (1..40).map(doubled).collect();
    let nested = (0..40).fold("SELECT status a FROM items".to_owned(), |inner, _| {
        format!("SELECT a || a a FROM ({inner}) WHERE a > ''")
    });
    for (statement, cause) in [
        ("ATTACH ':memory:' AS other", "one SELECT"),
        ("PRAGMA temp_store = FILE", "one SELECT"),
        ("SELECT * FROM pragma_database_list", "one SELECT"),
        ("CREATE TEMP TABLE t AS SELECT 1", "one SELECT"),
        ("VACUUM", "one SELECT"),
        ("SELECT 1; SELECT 2", "one SELECT"),
        ("DELETE FROM items", "may not be modified"),
        ("SELECT load_extension('x')", "load_extension"),
        ("SELECT random()", "random"),
        ("SELECT zeroblob(1e9)", "too big"),
        (&format!("SELECT {}1", "hex(zeroblob(500000)), ".repeat(150)), "too big"),
        (&format!("{count} SELECT zeroblob(9000) || n FROM c ORDER BY 1"), "too much memory"),
        (&format!("WITH t0 AS (SELECT 1){doubling} SELECT * FROM t39"), "too many"),
        (&nested, "too big"),
        (r#"SELECT "totl" FROM items"#, "no such column"),
    ] {
        let error = sql(&orders(3), statement).unwrap_err();
        assert!(error.contains(cause), "{statement}: {error}");
        assert!(error.contains("items(id, status, total, value)"), "{error}");
    }
}

#[test]
fn the_example_in_an_error_works() {
    for source in ["plain text", r#"[{"order by":1}]"#, &orders(3)] {
        let error = sql(source, "SELECT nope FROM items").unwrap_err();
        let (_, example) = error.split_once("would work: sql=").unwrap();
        assert!(sql(source, example).is_ok(), "{error}");
    }
}
