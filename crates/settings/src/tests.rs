use serde::Deserialize;

use super::*;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Sample {
    name: String,
    size: Option<ByteSize>,
    parts: Vec<Sample>,
}

fn read(source: impl AsRef<[u8]>) -> Result<Sample, String> {
    SettingsFile::parse(source.as_ref(), "f.yaml")
        .and_then(|file| file.read())
        .map_err(|error| error.to_string())
}

fn confidential_error(source: &str) -> String {
    let file = SettingsFile::parse_confidential(source.as_bytes(), "f.yaml");
    file.and_then(|file| file.read::<Sample>()).unwrap_err().to_string()
}

#[test]
fn a_diagnostic_has_a_cause_a_place_and_a_fix() {
    let expected = "\
unknown key `sise`
 --> f.yaml:2:19
  |
2 | parts: [{name: é, sise: 1}]
  |                   ^^^^
  |
  = help: did you mean `size`?";
    assert_eq!(read("name: a\nparts: [{name: é, sise: 1}]\n").unwrap_err(), expected);
}

#[test]
fn faults_are_named_where_they_are() {
    let cases: [(&[u8], &str, &str); _] = [
        (b"name: a\nname: b\n", "2:1", "duplicate key `name`"),
        (br#"{"name": "a", "name": "b"}"#, "1:15", "duplicate key `name`"),
        (b"name: 12\n", "1:7", "expected text, found a number"),
        (b"name:\n", "1:1", "expected text, found nothing"),
        (b"parts: [[a]]\n", "1:9", "expected a mapping, found a list"),
        (b"parts: [{size:1}]\n", "1:10", "`size:` is not followed by a space"),
        (b"size: 16K\n", "1:7", "unknown unit `K`"),
        (b"size: 9007199254740993\n", "1:7", "too large"),
        (b"size: 99999999999999999999999\n", "1:7", "too large"),
        (b"parts:\n\t- name: a\n", "2:", "indented with a tab"),
        (b"name: a\n---\nname: b\n", "", "more than one document"),
        (b"name: a\n# caf\xe9\n", "2:6", "not valid UTF-8"),
        (b"```yaml\nname: a\n```\n", "1:1", "Markdown fence"),
        (b"name: -\n", "1:7", "a lone `-`"),
        (b"size: 1\nname:\xc2\xa0a\nparts: []\n", "2:6", "no-break space"),
        (b"", "1:1", "the file is empty"),
        (b"# nothing\n", "1:1", "the file is empty"),
    ];
    for (source, place, cause) in cases {
        let error = read(source).unwrap_err();
        assert!(error.contains(&format!("f.yaml:{place}")) && error.contains(cause), "{error}");
    }
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text = "name: é😀\r\nsize: 1 kib\r\nparts:\r\n";
    let marked = format!("\u{feff}{text}");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let forms = [
        text.into(),
        text.replace("\r\n", "\r").into(),
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(text, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        "{\n\t\"name\":\"\\u00e9\\ud83d\\ude00\",\n\t\"size\":\t1024.0\n}".into(),
    ];
    for form in forms {
        assert_eq!(
            read(form),
            Ok(Sample { name: "é😀".into(), size: Some(ByteSize(1024)), parts: vec![] })
        );
    }
}

#[test]
fn scalars_are_those_of_yaml_1_2() {
    for text in ["off", "no", "2027-03-01", "1_000", "12:30"] {
        assert_eq!(read(format!("name: {text}")).unwrap().name, text);
    }
}

#[test]
fn aliases_and_merges_are_expanded() {
    let sample = read("parts: [&a {name: a, size: 1}, {<<: *a, name: b}]").unwrap();
    assert_eq!(
        sample.parts[1],
        Sample { name: "b".into(), size: Some(ByteSize(1)), parts: vec![] }
    );
}

#[test]
fn control_characters_stay_text() {
    let error = read("\"\\e[2J\\x9b\": 1 # \u{202e}").unwrap_err();
    assert!(error.contains(r"unknown key `\u{1b}[2J\u{9b}`"), "{error}");
    assert!(!error.contains(['\x1b', '\u{9b}', '\u{202e}']), "{error}");
}

#[test]
fn a_later_check_points_at_its_value() {
    let file = SettingsFile::parse(b"parts:\n  - name: a\n  - name: b\n", "f.yaml").unwrap();
    let second = file.root().key("parts").items().nth(1).unwrap();
    assert!(second.key("name").error("cause; fix").to_string().contains("f.yaml:3:11"));
    assert!(second.key("absent").error("cause; fix").to_string().contains("f.yaml:3:5"));
}

#[test]
fn a_confidential_file_keeps_its_other_values_out_of_diagnostics() {
    let cases = [
        ("{name: hunter2, sise: hunter2} # hunter2", "1:17"),
        ("{name: hunter2, size: 1X}", "1:23"),
        ("{name: hunter2, name: hunter2}", "1:17"),
        ("{name:hunter2}", "1:2"),
        ("parts: hunter2", "1:8"),
        ("name: hunter2: x", "1:"),
        ("name: *hunter2", "1:"),
        ("name: !hunter2", "1:"),
    ];
    for (source, place) in cases {
        let error = confidential_error(source);
        assert!(
            error.contains(&format!("f.yaml:{place}")) && !error.contains("hunter2"),
            "{error}"
        );
    }
}
