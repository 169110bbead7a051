//! The manual's links, commands and examples, and the files in `config/`.

use std::collections::HashMap;
use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;

use crate::support::{Home, Run, Weir};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub(crate) struct Page {
    path: PathBuf,
    text: String,
}

impl Page {
    fn open(path: PathBuf) -> Self {
        Self { text: fs::read_to_string(&path).unwrap(), path }
    }

    /// The part of a guide from the heading `from` to the next heading.
    pub(crate) fn section(guide: &str, from: &str) -> Self {
        let Self { path, text } = Self::open(Path::new(ROOT).join("docs/guide").join(guide));
        let (_, rest) = text.split_once(&format!("# {from}\n")).expect(from);
        Self { text: rest.split("\n#").next().unwrap().to_owned(), path }
    }

    fn readme() -> Self {
        Self::open(Path::new(ROOT).join("README.md"))
    }

    fn all() -> Vec<Self> {
        files_in("docs").map(Self::open).chain([Self::readme()]).collect()
    }

    fn prose(&self) -> impl Iterator<Item = &str> {
        self.text.split("```").step_by(2)
    }

    pub(crate) fn blocks(&self, language: &str) -> Vec<&str> {
        let blocks = self.text.split("```").skip(1).step_by(2);
        blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
    }

    fn has_anchor(&self, anchor: &str) -> bool {
        let headings = self.prose().flat_map(str::lines).filter(|line| line.starts_with('#'));
        headings
            .map(|line| line.replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), ""))
            .any(|heading| heading.trim().replace(' ', "-").to_lowercase() == anchor)
    }
}

/// The files in `folder` and in all its subfolders.
fn files_in(folder: impl AsRef<Path>) -> std::vec::IntoIter<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(Result::unwrap) {
        let kind = entry.file_type().unwrap();
        if kind.is_dir() {
            files.extend(files_in(entry.path()));
        } else if kind.is_file() {
            files.push(entry.path());
        }
    }
    files.into_iter()
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    for page in Page::all() {
        for found in page.prose().flat_map(|prose| link.captures_iter(prose)) {
            let target = match &found[1] {
                "" => page.path.clone(),
                relative => page.path.with_file_name(relative),
            };
            let leads = target.exists()
                && found.get(2).is_none_or(|anchor| Page::open(target).has_anchor(anchor.as_str()));
            assert!(leads, "{}: {}", name(&page.path), &found[0]);
        }
    }
    let readme = Page::readme().text;
    for path in files_in("docs") {
        let relative = path.strip_prefix(ROOT).unwrap().display();
        assert!(readme.contains(&format!("]({relative}) |")), "{}", name(&path));
    }
}

#[tokio::test]
async fn every_command_and_flag_exists() {
    let call = Regex::new(
        r"(?m)(?:^|[`(]|[|$] |-- )weir ((?:policy|session|store) [a-z]+|[a-z]+)([^`|#)\n]*)",
    );
    let (call, flag) = (call.unwrap(), Regex::new("--[a-z-]+").unwrap());
    let (home, mut helps) = (Home::new(), HashMap::new());
    for page in Page::all() {
        for found in page.prose().chain(page.blocks("sh")).flat_map(|text| call.captures_iter(text))
        {
            let command = found[1].to_owned();
            if !helps.contains_key(&command) {
                helps.insert(
                    command.clone(),
                    home.run(&format!("{command} --help")).await.success(),
                );
            }
            let own = found[2].split(" -- ").next().unwrap();
            for used in flag.find_iter(own) {
                let is_known =
                    flag.find_iter(&helps[&command]).any(|it| it.as_str() == used.as_str());
                assert!(is_known, "{}: {}", name(&page.path), &found[0]);
            }
        }
    }
}

#[tokio::test]
async fn the_reference_has_every_command_in_the_group_that_the_help_gives_it() {
    let overview = Home::new().run("--help").await.success();
    let listed = groups(&overview, "\nFor ", r"(?m)^  ([a-z]+) ");
    assert_eq!(listed.len(), 3);
    let reference = Page::open(Path::new(ROOT).join("docs/reference/commands.md")).text;
    assert_eq!(groups(&reference, "\n## For ", r"(?m)^\| `(?:weir )?([a-z]+)"), listed);
}

/// The names that `entry` finds under each `heading` of `text`, without repeats.
fn groups<'a>(text: &'a str, heading: &str, entry: &str) -> Vec<Vec<&'a str>> {
    let entry = Regex::new(entry).unwrap();
    let names = |group: &'a str| {
        let mut names: Vec<_> =
            entry.captures_iter(group).map(|it| it.extract::<1>().1[0]).collect();
        names.dedup();
        names
    };
    text.split(heading).skip(1).map(names).collect()
}

/// `weir_policy` tests the examples of policies.
#[tokio::test]
async fn every_example_of_a_config_starts_weir() {
    let silent_store = TcpListener::bind("127.0.0.1:0").unwrap();
    let store = format!("redis://{}", silent_store.local_addr().unwrap());
    for page in Page::all().iter().filter(|page| name(&page.path) != "policy-v1.md") {
        for example in page.blocks("yaml") {
            let home = Home::new();
            home.write("policy.yaml", home.read("policy.json"));
            for secret in
                ["bedrock.auth", "ci.key", "github.auth", "tracker.secret", "weir", "admin"]
            {
                home.write(secret, secret.repeat(10));
            }
            let route = "routes: [{name: tool, upstream: 'http://127.0.0.1:3000'}]";
            let rest = if example.contains("routes:") { "" } else { route };
            home.write("weir.yaml", example.replace("/run/secrets/", "") + rest);
            let mut serve = home.serve_command("--config weir.yaml");
            let weir = Weir::start(&home, serve.env("VALKEY_URL", &store)).await;
            assert_eq!(weir.ops.call("/healthz").send().await.status, 200, "{example}");
        }
    }
}

#[test]
fn every_example_of_json_is_valid() {
    for page in Page::all() {
        for example in page.blocks("json") {
            assert!(serde_json::from_str::<Value>(example).is_ok(), "{example}");
        }
    }
}

#[tokio::test]
async fn the_shipped_files_load_and_have_no_part_without_effect() {
    let home = Home::new();
    for path in files_in("config") {
        home.write(name(&path), fs::read(&path).unwrap());
    }
    for path in files_in("config").filter(|path| name(path) != "weir.yaml") {
        let report = home.run(&format!("policy check --json {}", name(&path))).await.success();
        let report: Value = serde_json::from_str(&report).unwrap();
        assert_eq!(report["notes"], Value::Array(Vec::new()), "{report}");
    }
    let weir = home.serve("--config weir.yaml").await;
    assert_eq!(weir.ops.call("/readyz").send().await.status, 200);
}

#[test]
fn the_image_and_the_package_have_every_built_in_policy() {
    let read = |name| fs::read_to_string(Path::new(ROOT).join(name)).unwrap();
    let (source, ignored) = (read("crates/cli/builtin.rs"), read(".dockerignore"));
    let manifest = read("Cargo.toml");
    let embedded = Regex::new(r#"include_str!\("\.\./\.\./(config/[^/"]+)"#).unwrap();
    let paths: Vec<_> = embedded.captures_iter(&source).map(|it| it.extract::<1>().1[0]).collect();
    assert!(!paths.is_empty());
    for path in paths {
        assert!(ignored.contains(&format!("!{path}\n")), "{path}");
        assert!(manifest.contains(&format!("\"/{path}\"")), "{path}");
    }
}

#[tokio::test]
async fn the_readmes_before_and_after_is_what_weir_prints() {
    let (home, readme) = (Home::new(), Page::readme());
    let (command, shown) = readme.blocks("console")[0].split_once('\n').unwrap();
    let (arguments, path) = command.strip_prefix("$ weir ").unwrap().rsplit_once(' ').unwrap();
    let page = Run::of(home.command(arguments).arg(Path::new(ROOT).join(path)), "").await.success();

    let token = Regex::new(r"w1_[\w-]+").unwrap();
    assert_eq!(token.replace(&page, ""), token.replace(shown.trim_end(), ""));
}
