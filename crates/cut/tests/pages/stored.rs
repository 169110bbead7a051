//! Layouts and cursors are stored as JSON and hashed into tokens, so their bytes must not change.

use weir_cut::{Cursor, Cutter, Layout, LayoutOptions, Query};
use weir_policy::Cap;

#[test]
fn a_layout_and_a_cursor_keep_their_stored_form() {
    let source = br#"[{"a":1},{"a":2}]"#;
    let layout = Layout::survey(source, &LayoutOptions::default());
    let part = r#"{"shape":"array","path":"","start":1,"end":16,"total":2,"lines":0}"#;
    let root = r#"{"start":0,"end":17,"children":2}"#;
    assert_eq!(
        serde_json::to_string(&layout).unwrap(),
        format!(r#"{{"main":{part},"root":{root},"underscores":0,"own_cursor":false}}"#)
    );

    let query = Query { search: Some("a".to_owned()), ..Query::default() };
    let draft = Cutter::new(source, &layout, Cap { bytes: 1024, items: 1 }).answer(&query).unwrap();
    let walk = r#"{"items":{"pattern":"a","until":2,"fields":[],"total":2}}"#;
    assert_eq!(
        serde_json::to_string(draft.next()).unwrap(),
        format!(r#"{{"part":{part},"walk":{walk},"at":{{"offset":7,"index":1}},"queried":true}}"#)
    );
}

#[test]
fn the_cursor_of_a_search_in_text_keeps_its_stored_form() {
    let stored = concat!(
        r#"{"part":{"shape":"text","path":"","start":0,"end":4,"total":4,"lines":2},"walk":{"matches":"#,
        r#"{"pattern":"a","rest":{"start":4,"end":4},"everywhere":false,"seen":1,"total":1}},"#,
        r#""at":{"offset":4,"index":0},"queried":true}"#,
    );
    let (source, cap) = (b"a\nb\n", Cap { bytes: 1024, items: 1 });
    let layout = Layout::survey(source, &LayoutOptions::default());
    let query = Query { search: Some("a".to_owned()), ..Query::default() };
    let draft = Cutter::new(source, &layout, cap).answer(&query).unwrap();
    assert_eq!(serde_json::to_string(draft.next()).unwrap(), stored);
    assert_eq!(&serde_json::from_str::<Cursor>(stored).unwrap(), draft.next());
}
