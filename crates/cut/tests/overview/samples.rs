//! A synthetic result of each kind, at any size. The benchmarks use these too.

use std::io::{self, Write};

pub(crate) struct Sample {
    pub(crate) name: &'static str,
    /// What stands before, between and after the entries.
    frame: [&'static str; 3],
    entry: fn(usize) -> String,
}

/// Words that some entries of every sample hold.
pub(crate) const ABOUT: &str = "why does parse_invoice fail for the refund of order 4711?";

const WORDS: [&str; 13] = [
    "cart", "order", "invoice", "ledger", "refund", "price", "stock", "queue", "index", "report",
    "token", "batch", "route",
];

fn word(n: usize) -> &'static str {
    WORDS[n.wrapping_mul(2_654_435_761) / 7 % WORDS.len()]
}

fn name(n: usize) -> String {
    format!("{}_{}", word(n), word(n / 13 + 5))
}

fn sentence(n: usize) -> String {
    let words: Vec<_> = (0..6 + n % 9).map(|at| word(n * 3 + at * at)).collect();
    format!("The {} of {n}.", words.join(" "))
}

fn path(n: usize) -> String {
    format!("src/{}/{}{}/{}_{n}.rs", word(n / 400), word(n / 20), n / 20, word(n))
}

fn status(n: usize) -> &'static str {
    if n % 97 == 41 { "failed" } else { "ok" }
}

fn log_line(n: usize) -> String {
    let level = if status(n) == "ok" { "INFO" } else { "ERROR" };
    format!(
        "2030-01-01T{:02}:{:02}:{:02}Z {level} {} {n} {}",
        n / 3600 % 24,
        n / 60 % 60,
        n % 60,
        name(n),
        status(n)
    )
}

fn record(n: usize) -> String {
    format!(
        r#"{{"id":{n},"title":"{}","status":"{}","user":{{"login":"{}"}}}}"#,
        sentence(n),
        status(n),
        word(n)
    )
}

const fn lines(name: &'static str, entry: fn(usize) -> String) -> Sample {
    Sample { name, frame: ["", "\n", "\n"], entry }
}

pub(crate) const SAMPLES: &[Sample] = &[
    lines("prose", sentence),
    Sample { name: "one line", frame: ["", " ", ""], entry: sentence },
    lines("log", log_line),
    lines("JSON Lines log", |n| format!(r#"{{"level":"{}","msg":"{}"}}"#, status(n), log_line(n))),
    Sample {
        name: "JUnit",
        frame: [
            "<?xml version=\"1.0\"?>\n<testsuites><testsuite name=\"all\">\n",
            "\n",
            "\n</testsuite></testsuites>\n",
        ],
        entry: |n| {
            let failure = format!("<failure message=\"assert {n} == 0\">{}</failure>", sentence(n));
            let inside = if status(n) == "ok" { "" } else { &failure };
            format!("<testcase classname=\"{}\" name=\"test_{n}\">{inside}</testcase>", name(n))
        },
    },
    lines("source", |n| {
        let (name, text) = (name(n), sentence(n));
        format!(
            "def {name}_{n}(items):\n    \"\"\"{text}\"\"\"\n    for item in items:\n        yield item + {n}\n"
        )
    }),
    lines("Markdown", |n| format!("## {} {n}\n\n{}\n\n- `{}`\n", word(n), sentence(n), name(n))),
    lines("YAML", |n| {
        format!(
            "---\napiVersion: v1\nkind: Service\nmetadata:\n  name: {}-{n}\nspec:\n  port: {n}",
            word(n)
        )
    }),
    lines("diff", |n| {
        let (path, old, new) = (path(n), sentence(n), sentence(n + 1));
        format!(
            "diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1,2 +1,2 @@\n use x;\n-{old}\n+{new}"
        )
    }),
    lines("matches", |n| format!("{}:{}:    let {} = {n};", path(n / 5), n % 5 * 17 + 1, name(n))),
    lines("listing", |n| format!("./{}", path(n))),
    Sample {
        name: "HTML",
        frame: [
            "<!doctype html><html><head><title>Shop</title></head><body><main>\n",
            "\n",
            "</main></body></html>",
        ],
        entry: |n| {
            format!(
                "<h2>{} {n}</h2><p class=\"text\">{} <a href=\"/{n}\">More</a></p>",
                word(n),
                sentence(n)
            )
        },
    },
    lines("snapshot", |n| {
        let (word, text) = (word(n), sentence(n));
        format!(
            "- listitem [ref=e{n}]:\n  - link \"{word} {n}\" [ref=f{n}]:\n    - /url: /{n}\n  - text: {text}"
        )
    }),
    Sample {
        name: "CSV",
        frame: ["id,name,price,status,note\n", "\n", "\n"],
        entry: |n| format!("{n},{},{}.50,{},\"{}\"", name(n), n % 977, status(n), sentence(n)),
    },
    Sample {
        name: "Python records",
        frame: ["[", ", ", "]\n"],
        entry: |n| {
            format!("{{'id': {n}, 'name': '{}', 'status': '{}', 'paid': None}}", name(n), status(n))
        },
    },
    Sample {
        name: "JSON rows",
        frame: [r#"{"columns":["id","name","status"],"rows":["#, ",", "]}"],
        entry: |n| format!(r#"[{n},"{}","{}"]"#, name(n), status(n)),
    },
    Sample { name: "JSON", frame: [r#"{"total":1,"items":["#, ",", "]}"], entry: record },
    Sample {
        name: "log in JSON",
        frame: [r#"{"exit":1,"out":""#, r"\n", r#""}"#],
        entry: log_line,
    },
];

impl Sample {
    /// Writes a result of about `bytes`.
    pub(crate) fn write(&self, bytes: usize, out: &mut impl Write) -> io::Result<()> {
        let ([open, separator, close], mut size) = (self.frame, 0);
        for n in 0.. {
            let entry = (self.entry)(n);
            write!(out, "{}{entry}", if n == 0 { open } else { separator })?;
            size += entry.len() + separator.len();
            if size >= bytes {
                break;
            }
        }
        out.write_all(close.as_bytes())
    }
}
