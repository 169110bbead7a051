//! Which terms a call gets.

use jiff::civil::{Date, date};
use weir_policy::{
    Allowance, Cap, InvalidOverride, Overrides, Policy, ValueSource, ViewName, Warning,
};

const TODAY: Date = date(2027, 3, 1);

fn policy(body: &str) -> Policy {
    let source =
        format!("kind: fak/tool-result-budget\nversion: 1.0.0\nname: test\nmode: enforce\n{body}");
    Policy::parse(source.as_bytes(), "p.yaml").expect("a valid policy")
}

#[test]
fn gaps_fill_with_the_embedded_policys_values() {
    for policy in [Policy::embedded(), policy("default: {}")] {
        let terms = policy.terms("r", "t");
        assert_eq!(terms.initial, Cap { bytes: 16_384, items: 100 });
        assert_eq!(terms.continuation, Allowance { bytes: 524_288, items: 5000, pages: 50 });
        assert_eq!((terms.ceiling, terms.media), (4_194_304, 5_242_880));
        assert_eq!((terms.view, terms.items_at, terms.rule), (ViewName::Auto, None, None));
    }
}

#[test]
fn each_value_comes_from_the_nearest_source() {
    let policy = policy(
        "default_budget: {bytes: 1.5 kib, items: 7}
media: {bytes: 1MB}
rules:
  - {tool: a, initial: {items: 3}, continuation: {pages: 0}, items_at: /results}
  - {tool: '*', initial: {bytes: 1MiB}, view: tail}",
    );
    let terms = policy.terms("r", "a");
    assert_eq!(terms.initial, Cap { bytes: 1536, items: 3 });
    assert_eq!(terms.continuation, Allowance { bytes: 524_288, items: 5000, pages: 0 });
    assert_eq!(
        (terms.view, terms.items_at, terms.media),
        (ViewName::Auto, Some("/results"), 1_000_000)
    );

    let explained = policy.explain("r", "a");
    let sources = [explained.initial_items, explained.initial_bytes, explained.ceiling]
        .map(|value| value.source);
    assert_eq!(sources, [ValueSource::Rule(0), ValueSource::Policy, ValueSource::Embedded]);
}

#[test]
fn an_exact_name_beats_a_glob_and_then_the_first_wins() {
    let policy = policy(
        "default: {}
rules:
  - {tool: 'search_*'}
  - {tool: '{search,list}_c*'}
  - {tool: search_code, route: github}
  - {tool: search_code}
  - {tool: search_code, route: gitlab}",
    );
    let cases = [
        ("github", "search_code", Some(2)),
        ("gitlab", "search_code", Some(3)),
        ("github", "search_commits", Some(0)),
        ("github", "search_a/b", Some(0)),
        ("github", "list_commits", Some(1)),
        ("github", "Search_code", None),
        ("github", "research_code", None),
    ];
    for (route, tool, rule) in cases {
        assert_eq!(policy.terms(route, tool).rule, rule, "{route} {tool}");
    }
}

#[test]
fn an_exemption_lasts_through_its_day() {
    let policy = policy(
        "default: {}
exemptions:
  - {tool: patch, reason: first, owner: o, expires: 2027-03-01}
  - {tool: patch, route: git, reason: renewed, owner: o, expires: 2027-03-02}",
    );
    let reason = |route, day| {
        policy
            .exemptions(route, "patch".into(), None, date(2027, 3, day))
            .next()
            .map(|e| e.reason.as_str())
    };
    assert_eq!([1, 2, 3].map(|day| reason("git", day)), [Some("first"), Some("renewed"), None]);
    assert_eq!(reason("other", 2), None);
    assert_eq!(
        [1, 2, 3].map(|day| policy.active_exemptions(date(2027, 3, day)).count()),
        [2, 1, 0]
    );
}

#[test]
fn overrides_beat_rules_for_one_literal_tool() {
    let base =
        policy("default: {}\nrules: [{tool: 'a*', initial: {bytes: 2KiB, items: 3}, view: head}]");
    let derived = base
        .derive("a*", Overrides { bytes: Some(4096), items: None, view: Some(ViewName::Tail) })
        .unwrap();
    let terms = derived.terms("r", "a*");
    assert_eq!((terms.initial, terms.view), (Cap { bytes: 4096, items: 3 }, ViewName::Tail));
    assert_eq!(derived.terms("r", "ab").initial, Cap { bytes: 2048, items: 3 });
}

#[test]
fn a_derived_digest_names_the_base_the_tool_and_the_overrides() {
    let (base, other) = (Policy::embedded(), policy("default: {}"));
    let digest = |base: &Policy, tool, items| {
        *base.derive(tool, Overrides { items, ..Overrides::default() }).unwrap().digest()
    };
    assert_eq!(digest(&base, "a", None), *base.digest());
    let derived = digest(&base, "a", Some(1));
    assert_eq!(derived, digest(&base, "a", Some(1)));
    for different in [
        *base.digest(),
        digest(&base, "a", Some(2)),
        digest(&base, "b", Some(1)),
        digest(&other, "a", Some(1)),
    ] {
        assert_ne!(derived, different);
    }
}

#[test]
fn a_view_for_every_tool_beats_rules_and_keeps_the_pin() {
    let base = policy("default: {}\nrules: [{tool: a, initial: {items: 3}, view: head}]");
    let derived = base.with_view(ViewName::Overview);
    assert_eq!(["a", "b"].map(|tool| derived.terms("r", tool).view), [ViewName::Overview; 2]);
    assert_eq!(derived.terms("r", "a").initial.items, 3);
    assert_ne!(derived.digest(), base.digest());
    assert_ne!(derived.digest(), base.with_view(ViewName::Tail).digest());
    assert_eq!(derived.verify_pin(base.digest()), Ok(()));
    assert!(derived.verify_pin(derived.digest()).is_err());
}

#[test]
fn overrides_have_a_policys_bounds() {
    let refusal =
        |bytes, items| Policy::embedded().derive("a", Overrides { bytes, items, view: None }).err();
    assert_eq!(refusal(Some(1024), Some(1)), None);
    assert_eq!(refusal(Some(1023), None), Some(InvalidOverride::TooFewBytes(1023)));
    assert_eq!(refusal(None, Some(0)), Some(InvalidOverride::NoItems));
    assert_eq!(refusal(Some(1024), Some(u64::MAX)), Some(InvalidOverride::TooLarge(u64::MAX)));
}

#[test]
fn notes_name_what_has_no_effect() {
    let policy = policy(
        "default: {}
on_unshapable_response: micro_context
rules:
  - {tool: 'get_*', route: a}
  - {tool: 'get_*'}
  - {tool: 'get_x*'}
  - {tool: get_x}
  - {tool: get_x, route: a}
  - {tool: log, view: tail, initial: {items: 5}}
exemptions: [{tool: patch, reason: r, owner: o, expires: 2027-02-28}]",
    );
    let expected = [
        Warning::ShadowedRule { rule: 2, tool: "get_x*", by: 1 },
        Warning::ShadowedRule { rule: 4, tool: "get_x", by: 3 },
        Warning::ItemsUnderTextView { rule: 5, view: ViewName::Tail },
        Warning::LapsedExemption {
            exemption: 0,
            tool: "patch",
            owner: "o",
            expires: date(2027, 2, 28),
        },
        Warning::MicroContext,
    ];
    assert_eq!(policy.warnings(TODAY), expected);
}

#[test]
fn a_rule_without_a_view_takes_the_default_one() {
    let policy = policy(
        "default: {view: overview}
rules: [{tool: a, initial: {items: 3}}, {tool: b, view: auto}]",
    );
    let view = |tool| {
        let view = policy.explain("r", tool).view;
        (view.value, view.source)
    };
    assert_eq!(view("a"), (ViewName::Overview, ValueSource::Policy));
    assert_eq!(view("b"), (ViewName::Auto, ValueSource::Rule(1)));
    assert_eq!(view("c"), (ViewName::Overview, ValueSource::Policy));
    assert_eq!(policy.warnings(TODAY), []);
}

#[test]
fn item_settings_under_an_inherited_text_view_get_a_warning() {
    let policy = policy(
        "default: {view: head}
rules: [{tool: a, items_at: /rows}, {tool: b, items_at: /rows, view: overview}]",
    );
    let expected = Warning::ItemsUnderTextView { rule: 0, view: ViewName::Head };
    assert_eq!(policy.warnings(TODAY), [expected]);
}
