//! The overview of a JSON result.

use weir_json::Node;
use weir_policy::ViewName;

use super::Pager;
use crate::cursor::Cursor;
use crate::layout::Part;
use crate::page::Draft;

impl Pager<'_> {
    /// `root` is at `path` and holds `main`, or is `main`. JSON Lines have no root.
    pub(crate) fn json_overview(self, root: Option<Node>, path: &str, main: &Part) -> Draft {
        match root {
            Some(root) if !main.is(root) => {
                self.document_page(root, path, main, ViewName::Overview)
            }
            _ => self.entries_page(&Cursor::at_start(main), ViewName::Overview),
        }
    }
}
