//! What the format accepts and refuses, and its digest.

use weir_policy::{Mode, PinMismatch, Policy};
use weir_settings::Diagnostic;

const HEAD: &str = "kind: fak/tool-result-budget\nversion: 1.0.0\nname: small\nmode: enforce\n";
const DEFAULT: &str = "default: {initial: {bytes: 8KiB, items: 20}}\n";

/// From `sha256sum`, over canonical JSON that was written out separately.
const DIGEST: &str = "sha256:25cd4b0650d9b9db68b130184ef3fdea7c3e257b93aac5f580ae294f2f2d2b9c";

fn parse(source: &str) -> Result<Policy, Diagnostic> {
    Policy::parse(source.as_bytes(), "p.yaml")
}

#[track_caller]
fn assert_refused(source: &str, place: &str, cause: &str) {
    let error = parse(source).expect_err(source).to_string();
    assert!(error.contains(&format!("p.yaml:{place}\n")) && error.contains(cause), "{error}");
    assert!(error.contains("help: ") && !error.contains('\x1b'), "{error}");
}

#[test]
fn the_digest_depends_on_the_data_alone() {
    let json = r#"{"mode": "enforce", "default": {"initial": {"items": 2e1, "bytes": "8KiB"}},
        "name": "sm\u0061ll", "version": "1.0.0", "kind": "fak\/tool-result-budget"}"#;
    let commented = format!("\u{feff}# note\n---\n{DEFAULT}{HEAD}").replace('\n', "\r\n");
    for source in [&format!("{HEAD}{DEFAULT}"), json, &commented] {
        let policy = parse(source).unwrap();
        assert_eq!(
            (policy.name(), policy.version(), policy.mode()),
            ("small", "1.0.0", Mode::Enforce)
        );
        assert_eq!(policy.digest().to_string(), DIGEST);
    }
}

#[test]
fn a_respelled_value_breaks_the_pin() {
    let pinned = DIGEST.parse().unwrap();
    assert_eq!(parse(&format!("{HEAD}{DEFAULT}")).unwrap().verify_pin(&pinned), Ok(()));
    let respelled = parse(&format!("{HEAD}{DEFAULT}").replace("8KiB", "8192")).unwrap();
    assert_eq!(
        respelled.verify_pin(&pinned),
        Err(PinMismatch { pinned, actual: *respelled.digest() })
    );
}

#[test]
fn modes_are_words_in_any_case() {
    for (word, mode) in [("off", Mode::Off), ("OBSERVE", Mode::Observe), ("Enforce", Mode::Enforce)]
    {
        assert_eq!(
            parse(&format!("{HEAD}{DEFAULT}").replace("enforce", word)).unwrap().mode(),
            mode
        );
    }
}

#[test]
fn faults_in_the_required_keys_are_placed() {
    let cases = [
        ("fak/tool-result-budget", "Pod", "1:7", "unknown kind `Pod`"),
        ("1.0.0", "2.0.0", "2:10", "format 1, not 2"),
        ("1.0.0", "1.0", "2:10", "not a semantic version"),
        ("small", r#""a\e[0m""#, "3:7", "control or invisible character"),
        ("name: small\n", "", "1:1", "missing key `name`"),
        ("enforce", "on", "4:7", "`off` or `observe` or `enforce`"),
        (DEFAULT, "", "1:1", "no default budget"),
        (DEFAULT, "default:\n", "5:1", "no default budget"),
        ("bytes", "byts", "5:21", "did you mean `bytes`?"),
        ("8KiB", "1kB", "5:28", "at least `1 KiB`"),
        ("20", "0", "5:41", "at least 1"),
        ("20", "-1", "5:41", "found a negative number"),
        ("20", "9007199254740993", "5:41", "2^53"),
    ];
    for (good, bad, place, cause) in cases {
        assert_refused(&format!("{HEAD}{DEFAULT}").replace(good, bad), place, cause);
    }
}

#[test]
fn faults_in_the_optional_keys_are_placed() {
    let cases = [
        ("default_budget: {items: 5}", "6:17", "another spelling"),
        ("ceiling: {bytes: 0}", "6:18", "too small"),
        ("turn: {bytes: 0}", "6:15", "too small"),
        ("rules: [{tool: \"a[\"}]", "6:16", "not a glob"),
        ("rules: [{tool: a, items_at: results}]", "6:29", "not a JSON pointer"),
        ("rules: [{tool: a, items_at: /a~b}]", "6:29", "`~0`"),
        ("exemptions: [{tool: a, reason: r, expires: 2027-01-01}]", "6:14", "missing key `owner`"),
        (
            "exemptions: [{tool: a, reason: ' ', owner: o, expires: 2027-01-01}]",
            "6:32",
            "reason is empty",
        ),
        ("exemptions: [{expires: 2027-02-30}]", "6:24", "not a date"),
        ("exemptions: [{expires: 2027-02-01T10:00}]", "6:24", "not a date"),
        (
            "contracts: [{tool: a*, argument: /n, dimension: items, maximum: 1}]",
            "6:20",
            "exact name",
        ),
        (
            "contracts: [{tool: a, argument: /n, dimension: items, minimum: 2, maximum: 1}]",
            "6:76",
            "below the minimum",
        ),
        ("delegation: {timeout: 5m}", "6:23", "write a number"),
        ("exemptions: [{calls: 0}]", "6:22", "too few"),
    ];
    for (line, place, cause) in cases {
        assert_refused(&format!("{HEAD}{DEFAULT}{line}\n"), place, cause);
    }
}

#[test]
fn the_schema_has_the_formats_keys() {
    let schema = Policy::schema();
    assert_eq!(schema["required"], serde_json::json!(["kind", "version", "name", "mode"]));
    assert_eq!(schema["additionalProperties"], false);
    assert_eq!(
        schema["$defs"]["Exemption"]["required"],
        serde_json::json!(["tool", "reason", "owner", "expires"])
    );
    assert_eq!(schema["$defs"]["Rule"]["properties"]["tool"]["type"], "string");
}

#[test]
fn the_starter_is_valid_with_and_without_its_examples() {
    assert_eq!(parse(Policy::STARTER).unwrap().rule_count(), 0);
    assert_eq!(parse(&Policy::STARTER.replace("\n#  ", "\n  ")).unwrap().rule_count(), 2);
}

#[test]
fn the_manuals_examples_load() {
    let manual = include_str!("../../../docs/reference/policy-v1.md");
    let blocks = manual.split("```").filter_map(|block| block.strip_prefix("yaml"));
    let (whole, sections): (Vec<_>, Vec<_>) = blocks.partition(|block| block.contains("kind"));
    for section in sections {
        parse(&format!("{}{section}", whole[0])).unwrap();
    }
    let policies: Vec<_> = whole.into_iter().map(|block| parse(block).unwrap()).collect();
    assert_eq!(policies.iter().map(Policy::name).collect::<Vec<_>>(), ["reviewers", "small"]);
    assert_eq!(policies[1].digest().to_string(), DIGEST);
    assert!(manual.contains(DIGEST));
}
