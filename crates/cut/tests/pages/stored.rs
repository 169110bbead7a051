//! Layouts and cursors are stored as JSON and hashed into tokens, so their bytes must not change.

use weir_cut::{Cutter, Layout, LayoutOptions, Query};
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
