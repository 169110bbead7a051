//! The rows of a table as items.

use serde_json::{Value, json};
use weir_cut::{Cutter, Query};
use weir_policy::Cap;

use crate::reader::Reader;

/// The entries on all pages of an answer, in pages of seven items, or the error.
pub(crate) fn ask(source: &str, query: Value) -> Result<Value, String> {
    let query: Query = serde_json::from_value(query).unwrap();
    let reader = Reader { detached: true, ..Reader::new(1500, 7) };
    let layout = reader.survey(source, None);
    let cutter = Cutter::new(source.as_bytes(), &layout, Cap { bytes: 1500, items: 7 });
    cutter.answer(&query).map_err(|error| error.to_string())?;
    let pages = reader.read(source, &layout, |cutter| cutter.answer(&query).unwrap());
    let pages = pages.iter().map(|seen| serde_json::from_str(&seen.page.body).unwrap());
    let join = |all, page| match (all, page) {
        (Value::Array(all), Value::Array(page)) => all.into_iter().chain(page).collect(),
        (Value::Object(all), Value::Object(page)) => all.into_iter().chain(page).collect(),
        other => panic!("pages of two shapes: {other:?}"),
    };
    Ok(pages.reduce(join).unwrap())
}

pub(crate) fn orders(rows: usize) -> String {
    let row = |id: usize| format!("{id},{},{}.5\n", ["paid", "paid", "open"][id % 3], id * 7);
    format!("id,status,total\n{}", (0..rows).map(row).collect::<String>())
}

#[test]
fn every_spelling_of_a_table_has_the_same_items() {
    let csv = "id,name,total\n1,\"Ng, A\",1200.5\n2,it's,\n";
    for source in [
        csv,
        &format!("\u{feff}{}", csv.replace('\n', "\r\n")),
        &format!("Orders of May,,\n\n{csv},,\n"),
        &format!("<tool_output>\nExit code: 0\nOutput:\n$ cat orders.csv\n{csv}</tool_output>"),
        &format!("```csv\n{csv}```\n"),
        &json!({"stdout": csv}).to_string(),
        "id;name;total;\n1;Ng, A;1.200,5;\n2;it's;N/A;\n",
        "id\tname\ttotal\n1\tNg, A\t1,200.5\n2\tit's\t\n",
        " id | name  | total\n----+-------+---\n  1 | Ng, A | 1200.5\n  2 | it's  |\n(2 rows)\n",
        "| id | name | total |\n|---|---|---|\n| 1 | Ng, A | 1200.5 |\n| 2 | it's | |\n",
        r#"[{'id': 1, 'name': 'Ng,\x20A', 'total': Decimal('1200.5')}, {'name': "it's", 'id': 2}]"#,
        r#"{"columns": ["id", "name", "total"], "rows": [[1, "Ng, A", 1200.5], [2, "it's", null]]}"#,
    ] {
        let items = json!([
            {"id": 1, "name": "Ng, A", "total": 1200.5},
            {"id": 2, "name": "it's", "total": null},
        ]);
        let fields = json!({"fields": "id,name,total"});
        assert_eq!(ask(source, fields), Ok(items.clone()), "{source}");
        assert_eq!(ask(source, json!({"sql": "SELECT * FROM items"})), Ok(items), "{source}");
    }
}

#[test]
fn cells_keep_what_they_say() {
    for (source, second) in [
        (
            "zip,note\n10115,a\n01067,\"b\n\"\"c\"\"\"\n",
            json!({"zip": "01067", "note": "b\n\"c\""}),
        ),
        ("id,ID,\n1,2,3\n4,5,6\n", json!({"id": 4, "ID_2": 5, "column_3": 6})),
        ("1,a,2\n3,b,4\n5,c,6\n", json!({"column_1": 3, "column_2": "b", "column_3": 4})),
        ("a\tb\nx\t1\n\"y\t2\nz\t3\n", json!({"a": "\"y", "b": 2})),
        (
            "[(False, None), (True, datetime.datetime(2026, 5, 1, 9, 30)), (Tr",
            json!({"column_1": true, "column_2": "2026-05-01 09:30:00"}),
        ),
    ] {
        assert_eq!(ask(source, json!({"items": "1"})), Ok(json!([second])), "{source}");
    }
}

#[test]
fn ranges_searches_and_counts_page_to_their_ends() {
    let csv = orders(300);
    let open: Value = (10..=99).filter(|id| id % 3 == 2).map(|id| json!({"id": id})).collect();
    for search in ["^open$", ",open,", r#""status":"open""#] {
        let query = json!({"items": "10-99", "search": search, "fields": "id"});
        assert_eq!(ask(&csv, query).as_ref(), Ok(&open));
    }
    assert_eq!(ask(&csv, json!({"count_by": "status"})), Ok(json!({"paid": 200, "open": 100})));
    let ids: Value = (0..300).map(|id| (id.to_string(), 1)).collect();
    assert_eq!(ask(&csv, json!({"count_by": "id"})), Ok(ids));
}

#[test]
fn json_rows_answer_to_names_and_still_to_indices() {
    let rows: Vec<_> =
        (0..30).map(|id| json!([id, if id < 4 { "failed" } else { "ok" }])).collect();
    let source = json!({"columns": ["id", "status"], "rows": rows}).to_string();
    for name in ["status", "1"] {
        assert_eq!(ask(&source, json!({"count_by": name})), Ok(json!({"ok": 26, "failed": 4})));
    }
    assert_eq!(ask(&source, json!({"items": "0"})), Ok(json!([[0, "failed"]])));
}

#[test]
fn errors_name_their_cause() {
    let unclosed = format!("{}1,\"{}", orders(200), "x".repeat(2 << 20) + "x");
    for (source, query, cause) in [
        (&*orders(30), json!({"fields": "id,nope"}), "nope. The columns are id, status, total"),
        (&orders(30), json!({"items": "30-"}), "There are only 30 items"),
        (&orders(30), json!({"items": "x"}), "items takes a range"),
        (&unclosed, json!({"count_by": "id"}), "Row 200 has over 2 MiB"),
        ("No table,\nbut prose.\n", json!({"items": "0"}), "This is text"),
    ] {
        let error = ask(source, query).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
