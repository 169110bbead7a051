//! Source code, Markdown and YAML.

use std::fmt::Write;

use crate::page::overview;

fn joined(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// A word of its own for each index.
fn word(index: usize) -> String {
    const SYLLABLES: [&str; 10] = ["ba", "de", "fi", "go", "ku", "la", "me", "ni", "po", "ru"];
    format!("{index:03}").bytes().map(|digit| SYLLABLES[usize::from(digit - b'0')]).collect()
}

fn function(name: &str, docstring_lines: usize) -> String {
    let docstring = "    A long account of every parameter, and of its history.\n";
    format!(
        "def {name}(cart):\n    \"\"\"Sums it up.\n\n{}    \"\"\"\n{}",
        docstring.repeat(docstring_lines),
        body(name)
    )
}

fn body(name: &str) -> String {
    format!(
        "    if not cart.{name}_lines:\n        return None\n\n    return sum(cart.{name}_lines)\n\n"
    )
}

fn numbered(text: &str, first: usize) -> String {
    text.lines().zip(first..).fold("The file cart.py:\n".to_owned(), |mut all, (line, number)| {
        writeln!(all, "{number:6}\t{line}").unwrap();
        all
    })
}

#[test]
fn licences_and_docstrings_are_folded_before_any_code() {
    let licence = "# Copyright the authors. Use it as the licence allows.\n".repeat(30);
    let source = format!("{licence}\nimport os\n\n{}", joined(12, |at| function(&word(at), 20)));
    let page = overview(&source, 4096, "");
    assert!(page.contains("overview of source code") && page.contains(": comment]"), "{page}");
    assert!((0..12).all(|at| page.contains(body(&word(at)).trim_end())), "{page}");
    assert!(!page.contains("Copyright"), "{page}");
}

#[test]
fn the_definition_that_the_hints_name_is_whole_and_the_others_are_named() {
    let wanted = function("apply_discount", 6);
    let source = joined(60, |at| if at == 41 { wanted.clone() } else { function(&word(at), 6) });
    for source in [source.clone(), source.replace('\n', "\r\n")] {
        let page = overview(&source, 4096, "Cart.apply_discount is wrong").replace('\r', "");
        assert!(page.contains(wanted.trim_end()), "{page}");
        for at in (0..60).filter(|&at| at != 41) {
            let (name, line) = (word(at), at * wanted.lines().count() + 1);
            let is_named = page.contains(&format!(" {line} {name}"));
            assert!(is_named || page.contains(&format!("def {name}(")), "{name} in:\n{page}");
        }
    }
}

#[test]
fn a_method_is_shown_under_its_class_with_its_comment_and_attribute() {
    let method = |name: &str| {
        format!(
            "    /// Reads it.\n    #[inline]\n    fn {name}(&self) -> u32 {{\n        self.{name}\n    }}\n\n"
        )
    };
    let source = joined(30, |outer| {
        let methods = joined(10, |inner| method(&word(outer * 10 + inner)));
        format!("impl Shelf{outer} {{\n{methods}}}\n\n")
    });
    let page = overview(&source, 2048, &word(175));
    assert!(page.contains("\nimpl Shelf17 {\n") && page.contains(&method(&word(175))), "{page}");
}

#[test]
fn a_definition_is_found_at_the_end_of_a_very_large_file() {
    let wanted = function("apply_discount", 1);
    let source = function("total", 0).repeat(15_000) + &wanted + &function("total", 0);
    let page = overview(&source, 2048, "apply_discount");
    assert!(page.contains(wanted.trim_end()) && page.contains("[= 15002 sections;"), "{page}");
}

#[test]
fn a_fragment_may_start_in_a_docstring_and_says_how_its_lines_are_counted() {
    let whole = joined(12, |at| function(&word(at), 20));
    let fragment = whole.split_once("history.\n").unwrap().1;
    let page = overview(&numbered(fragment, 502), 4096, "");
    assert!(page.contains("[= marks count this result's lines; +500 gives the file's]"), "{page}");
    assert!((1..12).all(|at| page.contains(&format!("return sum(cart.{}_", word(at)))), "{page}");
}

#[test]
fn each_of_several_files_is_named() {
    let file =
        |at| format!("==> shop/{}.py <==\n{}", word(at), joined(9, |_| function("total", 4)));
    let page = overview(&joined(8, file), 2048, "");
    assert!((0..8).all(|at| page.contains(&format!("shop/{}.py", word(at)))), "{page}");
}

#[test]
fn a_guide_shows_the_section_that_the_hints_name_and_takes_no_comment_for_a_heading() {
    let section = |title: &str| {
        let text = format!("Something is said of {title} here, at length.\n").repeat(12);
        format!("## {title}\n\n{text}\n```sh\n# install it\nmake\n```\n\n")
    };
    let source =
        joined(30, |at| section(&if at == 21 { "Upgrading".to_owned() } else { word(at) }));
    let page = overview(&source, 3072, "how do I upgrade");
    assert!(page.contains(&section("Upgrading")), "{page}");
    assert!((0..30).all(|at| at == 21 || page.contains(&word(at))), "{page}");
    assert_eq!(page.matches("install it").count(), page.matches("# install it").count(), "{page}");
}

#[test]
fn every_kubernetes_object_is_named_and_the_odd_one_is_shown() {
    let pod = |at| {
        let state = if at == 37 { "waiting: CrashLoopBackOff" } else { "running: true" };
        format!(
            "apiVersion: v1\nkind: Pod\nmetadata:\n  managedFields:\n  - manager: kubelet\n    \
             operation: Update\n  name: web-{at}\n  namespace: shop\nspec:\n  containers:\n  \
             - name: web\n    image: shop/web\nstatus:\n  state:\n    {state}\n"
        )
    };
    let item = |at| format!("- {}\n", pod(at).trim_end().replace('\n', "\n  "));
    let list = format!("apiVersion: v1\nitems:\n{}kind: List\n", joined(60, item));
    for source in [joined(60, |at| format!("---\n{}", pod(at))), list] {
        let page = overview(&source, 3072, "");
        assert!(page.contains("CrashLoopBackOff") && !page.contains("kubelet"), "{page}");
        let is_named =
            |at| [" Pod/", "name: "].iter().any(|it| page.contains(&format!("{it}web-{at}")));
        assert!((0..60).all(is_named), "{page}");
    }
}

#[test]
fn output_that_only_resembles_a_document_is_not_taken_for_one() {
    for source in [
        joined(200, |at| format!("{}: done in {at} ms\n", word(at))),
        joined(200, |at| format!("  \"{}\": {{\n    \"size\": {at}\n  }},\n", word(at))),
        joined(60, |at| format!("{}E   AssertionError\n", function(&word(at), 0))),
        joined(200, |at| format!("# Sets the {} limit.\n#limit {at}\n\n", word(at))),
    ] {
        let page = overview(&source, 2048, "");
        let kinds = ["of source code", "of a document", "of YAML"];
        assert!(!kinds.iter().any(|kind| page.contains(kind)), "{page}");
    }
}

#[test]
fn code_that_is_mostly_a_commented_list_is_still_code() {
    let elements: [fn(usize) -> String; 2] = [
        |n| format!("    '{n}'     # {}\n", word(n)),
        |n| format!("    {n}: 7,\t#  {}\n", word(n)),
    ];
    for element in elements {
        let functions = joined(3, |n| format!("### Part {n}\n\n{}", function(&word(n), 1)));
        let source = format!("{functions}### Table\n\ntable = (\n{})\n", joined(400, element));
        let page = overview(&source, 2048, "");
        assert!(page.contains("of source code"), "{page}");
    }
}

#[test]
fn the_tables_of_a_toml_array_go_by_their_names() {
    let package = |n| format!("[[package]]\nname = \"{}\"\nversion = \"1.{n}.0\"\n\n", word(n));
    let page = overview(&joined(100, package), 4096, "");
    assert!(page.contains(&word(70)) && !page.contains(" package;"), "{page}");
}
