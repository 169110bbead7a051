//! Tables: CSV and its relatives, and a Python repr of records.

use crate::page::overview;

fn rows(format: impl Fn(usize, &str, usize) -> String) -> Vec<String> {
    let status = |id| if id == 617 { "disputed" } else { ["paid", "open"][id % 2] };
    (1..=1000).map(|id| format(id, status(id), if id == 333 { 9000 } else { id % 97 })).collect()
}

#[test]
fn a_page_has_the_columns_both_ends_and_the_rows_that_stand_out() {
    for (delimiter, newline) in [(",", "\n"), (";", "\r\n"), ("\t", "\n"), ("|", "\n")] {
        let body =
            rows(|id, status, total| format!("{id},user{id}x,{status},{total}")).join(newline);
        let table =
            format!("Orders{newline}id,user,status,total{newline}{body}{newline}(1000 rows)");
        let page = overview(&table.replace(',', delimiter), 2048, "what did user480x order");
        for row in ["id,user,status,total", "1,user1x,", "user1000x", "user480x", "617,", "333,"] {
            assert!(page.contains(&row.replace(',', delimiter)), "no {row} in:\n{page}");
        }
        for summary in [
            "Orders",
            "[= 1000 rows, 4 columns]",
            "[= status: paid ×500, open ×499, disputed ×1]",
            "[= total: 0 to 9000]",
            "(1000 rows)",
        ] {
            assert!(page.contains(summary), "no {summary} in:\n{page}");
        }
    }
}

#[test]
fn records_on_one_line_are_quoted_with_their_indices() {
    let records = rows(|id, status, _| format!("{{'id': {id}, 'status': '{status}'}}"));
    let page = overview(&format!("[{}]", records.join(", ")), 2048, "");
    assert!(page.contains("[= id: 1 to 1000]"), "{page}");
    assert!(page.contains("[= item 616: {'id': 617, 'status': 'disputed'}]"), "{page}");
}

#[test]
fn other_texts_with_delimiters_are_no_tables() {
    let lines: [fn(usize) -> String; 5] = [
        |n| format!("2026-05-01 09:30:00,{n:03} INFO worker started\n"),
        |n| format!("09:30:00 | INFO | worker {n} started\n"),
        |n| format!("    call_number(first, {n});\n"),
        |n| {
            format!(
                "Then, as on day {n}, we walked to the harbour and looked at all of the boats.\n"
            )
        },
        |n| format!("ok  \texample/pkg{n}\t0.{n}s\n"),
    ];
    for line in lines {
        let page = overview(&(100..400).map(line).collect::<String>(), 2048, "");
        assert!(!page.contains("of a table"), "{page}");
    }
}

#[test]
fn code_that_is_aligned_with_tabs_is_no_table() {
    type Line = fn(usize) -> String;
    let lines: [(_, Line); 4] = [
        ("", |n| format!("#define KEY_{n}\t{n}\t/* a key */\n")),
        ("", |n| format!(".byte\t102,15,{n},0\n")),
        ("", |n| format!("\tpush\t{n}\n")),
        (".type\tencrypt,@function\n", |n| format!("\tmovq\t{n}(%rdx),%rax\n")),
    ];
    for (top, line) in lines {
        let page =
            overview(&(top.to_owned() + &(100..400).map(line).collect::<String>()), 2048, "");
        assert!(!page.contains("of a table"), "{page}");
    }
    let sparse = rows(|id, status, _| format!("\t{id}\t{status}\n")).concat();
    let page = overview(&format!("note\tid\tstatus\n{sparse}"), 2048, "");
    assert!(page.contains("of a table"), "{page}");
}
