//! The kinds that are about files: diffs, matches from a search, and listings.

use crate::page::{assert_shows, overview};

fn join(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// A diff of one file in `5 + added` lines. Its removed line looks like a header.
fn patch(path: &str, added: usize) -> String {
    let lines = join(added, |line| format!("+let value_{line} = compute({line}); // {path}\n"));
    format!(
        "diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1 +1,{added} @@\n--- old\n{lines}"
    )
}

#[test]
fn a_diff_counts_every_file_and_shares_the_page_with_generated_files_last() {
    let source = patch("Cargo.lock", 95)
        + &patch("src/big.rs", 195)
        + "diff --git a/old.rs b/new.rs\nsimilarity index 100%\nrename from old.rs\nrename to new.rs\n"
        + "diff --git a/a.png b/a.png\nBinary files a/a.png and b/a.png differ\n"
        + &patch("src/small.rs", 2);
    for source in [source.clone(), source.replace('\n', "\r\n"), source.replace('\n', "\x1b[m\n")] {
        let page = overview(&source, 3000, "value_150");
        assert_shows(
            &page,
            &["5 files, +292 -3", "Cargo.lock +95 -1 @1]", "src/big.rs +195 -1 @101]"],
        );
        assert_shows(&page, &["new.rs renamed @301]", "a.png binary @305]"]);
        assert_shows(&page, &["compute(150); // src/big.rs", "compute(1); // src/small.rs"]);
        assert!(!page.contains("// Cargo.lock"), "{page}");
    }
}

#[test]
fn a_diff_with_more_files_than_fit_counts_them_by_folder() {
    let source = join(900, |file| patch(&format!("part{}/file_{file}.rs", file / 300), 1));
    let page = overview(&source, 2048, "");
    assert_shows(
        &page,
        &["900 files", "(300 files +300 -300 @1-1800)", "@1801-3600)", "@3601-5400)"],
    );
}

#[test]
fn a_search_counts_every_file_in_any_format() {
    type Format<'a> = &'a dyn Fn(&str, usize) -> String;
    let plain = |path: &str, n: usize| format!("{path}:{n}:    total += price({n})\n");
    let formats: [Format<'_>; 5] = [
        &plain,
        &|path, n| format!("{path}:    total += price({n})\n"),
        &|path, n| plain(&format!("C:\\shop\\{}", path.replace('/', "\\")), n),
        &|path, n| format!("{}{path}-{}-else:\n--\n", plain(path, n), n + 1),
        &|path, n| {
            let heading = if n == 0 { format!("\n{path}\n") } else { String::new() };
            format!("{heading}{}:total += price({n})\n", n + 1)
        },
    ];
    for format in formats {
        let source =
            join(300, |n| format("src/cart.py", n)) + &join(2, |n| format("src/tax.py", n));
        let page = overview(&source, 2048, "");
        assert_shows(&page, &["302 matches in 2 files", "cart.py 300 @", "tax.py 2 @"]);
        assert_eq!(page.matches("price(0)").count(), 2, "each file has a share:\n{page}");
    }
}

#[test]
fn a_match_in_a_minified_line_is_found_without_hints() {
    let filler = "function a(b){return b+1};".repeat(900);
    let others = join(12, |n| format!("src/m{n}.js:3:  return netTotal(cart)\n"));
    let page =
        overview(&format!("app.min.js:1:{filler}x=netTotal(y);{filler}\n{others}"), 2048, "");
    assert_shows(&page, &["app.min.js:1:", "x=netTotal(y)", "src/m11.js:3:"]);
}

#[test]
fn matches_with_as_many_commas_each_are_not_a_table() {
    let calls = join(400, |n| format!("src/m{}.py:{}:    find(db, {n}, 1)\n", n / 50, n % 50 + 1));
    assert_shows(&overview(&calls, 2048, ""), &["400 matches in 8 files", "m7.py"]);
}

#[test]
fn a_listing_names_every_file_when_the_names_fit() {
    let blocks = |heading: fn(usize) -> String, entry: fn(usize, usize) -> String| {
        join(20, |d| heading(d) + &join(10, |f| entry(d, f)))
    };
    let heading =
        |d| format!("\n/srv/checkouts/online-shop/services/backend/modules/python/m{d}:\n");
    for source in [
        blocks(|_| String::new(), |d, f| format!("/srv/checkouts/shop/m{d}/f{d}_{f}.py\n")),
        blocks(|_| String::new(), |d, f| format!("4.0K\t./checkouts/shop/m{d}/f{d}_{f}.py\r\n")),
        blocks(heading, |d, f| {
            format!("f{d}_{f}.py{}", if f % 5 == 4 { "\n" } else { "        " })
        }),
        blocks(heading, |d, f| format!("-rw-r--r-- 1 a a 12 Jan  2  2024 f{d}_{f}.py\n")),
        blocks(|d| format!("├── m{d}\n"), |d, f| format!("│\u{a0}\u{a0} ├── f{d}_{f}.py\n")),
    ] {
        let page = overview(&source, 4000, "");
        assert_shows(&page, &["a file listing"]);
        (0..200).for_each(|n| assert_shows(&page, &[&format!("f{}_{}.py", n / 10, n % 10)]));
    }
}

#[test]
fn a_huge_listing_opens_where_the_hints_point_and_keeps_caches_closed() {
    let source = join(30_000, |n| format!("./node_modules/p{}/refund{n}.js\n", n / 10))
        + &join(3000, |n| format!("./src/area{}/unit{n}.js\n", n / 100))
        + "./src/area29/deep/refund.js\n";
    let page = overview(&source, 2048, "refunds");
    assert_shows(&page, &["node_modules/(30000 @1-30000)", "\n./src/area29/deep/refund.js\n"]);
    assert_eq!(page.matches("refund").count(), 1, "{page}");
}

#[test]
fn other_output_that_has_paths_is_left_to_other_kinds() {
    let lines: [fn(usize) -> String; 8] = [
        |n| format!("    'lib/internal/a{n}.js',\n"),
        |n| format!("\tsrc/a{n}.c \\\n"),
        |n| format!("src/a{n}.c:{n}:5: error: no such name\n"),
        |n| format!("tests/test_a.py::test_{n} PASSED\n"),
        |n| format!("2024/01/02 10:11:{n} GET /a/b.html\n"),
        |n| format!("├── crate{n} v1.0.{n}\n"),
        |n| format!("https://example.com/{n}/a.html\n"),
        |n| format!("import shop.module{n}\n"),
    ];
    for line in lines {
        let page = overview(&join(400, line), 2048, "");
        assert!(!page.contains("file listing") && !page.contains("search's matches"), "{page}");
    }
}

#[test]
fn a_generated_file_that_the_hints_name_comes_first() {
    let source = patch("Cargo.lock", 5) + &join(40, |n| patch(&format!("src/file_{n}.rs"), 30));
    let page = overview(&source, 4096, "what changed in Cargo.lock?");
    assert_shows(&page, &["compute(4); // Cargo.lock"]);
}

#[test]
fn a_common_folder_opens_under_the_one_that_the_hints_name() {
    let files = |package: &str| join(20, |n| format!("doc/{package}/examples/{package}_{n}.c\n"));
    let source =
        join(300, |n| files(&format!("pkg{n}"))) + &files("zlib").replace("/zlib_", "/gun_");
    assert_shows(&overview(&source, 4096, "examples of zlib"), &["gun_0.c", "gun_19.c"]);
}
