//! Text is told from media, and read in its own encoding.

use weir_cut::Content;

fn read(bytes: &[u8], charset: Option<&str>) -> String {
    let Content::Encoded(charset) = Content::sniff(bytes, charset) else {
        panic!("{:?} needs no conversion", Content::sniff(bytes, charset));
    };
    let mut out = Vec::new();
    charset.convert(bytes, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn utf16_reads_in_either_order_with_or_without_a_bom() {
    let text = "build café 🦀 failed\r\n";
    for bom in ["", "\u{feff}"] {
        let units: Vec<u16> = format!("{bom}{text}").encode_utf16().collect();
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = units.iter().copied().flat_map(order).collect();
            assert_eq!(read(&bytes, None), text);
        }
    }
}

#[test]
fn legacy_text_is_read_as_declared_or_else_as_latin1() {
    assert_eq!(read(b"caf\xe9 ferm\xe9", None), "café fermé");
    assert_eq!(read(b"\xcf\xf0\xe8\xe2\xe5\xf2 world", Some("windows-1251")), "Привет world");
}

#[test]
fn a_declared_encoding_holds_even_where_its_bytes_look_like_utf8() {
    assert_eq!(read(b"\xe0\xa0\xa7 \xe2\xa5\xac \xa8", Some("cp866")), "раз тем и");
    assert_eq!(read(b"\x1b$BF|K\\\x1b(B", Some("iso-2022-jp")), "日本");
}

#[test]
fn an_encoding_is_assumed_unless_a_mark_or_a_declaration_names_it() {
    let table: [(&[u8], _, _); 6] = [
        (b"caf\xe9", None, ("windows-1252", true)),
        (b"caf\xe9", Some("no-such"), ("windows-1252", true)),
        (b"caf\xe9", Some("latin1"), ("windows-1252", false)),
        (b"caf\xc3\xa9 \xff", None, ("UTF-8", true)),
        (b"a\0b\0c\0", None, ("UTF-16LE", true)),
        (b"\xff\xfea\0", Some("gbk"), ("UTF-16LE", false)),
    ];
    for (bytes, label, expected) in table {
        let Content::Encoded(charset) = Content::sniff(bytes, label) else { panic!("{bytes:?}") };
        assert_eq!((charset.name(), charset.is_assumed()), expected, "{bytes:?}");
    }
}

#[test]
fn a_stray_byte_does_not_spoil_the_utf8_around_it() {
    let bytes = ["café ".as_bytes(), b"\xff", " thé".as_bytes()].concat();
    assert_eq!(read(&bytes, Some("iso-8859-1")), "café \u{fffd} thé");
}

#[test]
fn one_stray_byte_does_not_turn_text_with_control_codes_into_media() {
    let names = [b"main.rs\0".repeat(1000), b"caf\xe9\0".to_vec()].concat();
    assert!(read(&names, None).ends_with("main.rs\0café\0"));
}

#[test]
fn valid_utf8_outranks_the_declared_charset() {
    assert_eq!(Content::sniff("café".as_bytes(), Some("utf-16")), Content::Utf8);
}

#[test]
fn media_is_known_by_signature_or_by_being_no_text() {
    assert_eq!(Content::sniff(b"\x89PNG\r\n\x1a\nrest", None), Content::Media("image/png"));
    assert_eq!(Content::sniff(b"%PDF-1.7\n1 0 obj", None), Content::Media("application/pdf"));
    let unknown = Content::Media("application/octet-stream");
    let noise: Vec<u8> =
        (3..5000_u32).map(|n| n.wrapping_mul(2_654_435_761).to_be_bytes()[0]).collect();
    assert_eq!(Content::sniff(&noise, None), unknown);
    assert_eq!(Content::sniff(&[0; 4096], None), unknown);
}

#[test]
fn text_that_starts_like_a_binary_is_text() {
    for text in ["BMW recalls", "MZ-700 manual", "GIF89a is a format", "ID3 tags", "a.rs\0b.rs\0"] {
        assert_eq!(Content::sniff(text.as_bytes(), None), Content::Utf8, "{text}");
    }
}
