//! Pages through a result as a caller would, and checks what must hold of any page.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use weir_cut::{ContinueVia, Cutter, Draft, Format, Layout, LayoutOptions, NoticeOptions, Page};
use weir_policy::Cap;

use crate::model::{Entry, Json};

#[derive(Clone, Debug)]
pub(crate) struct Reader {
    /// The caps on bytes and on items, which the pages take in turn.
    pub(crate) budgets: Vec<(usize, usize)>,
    pub(crate) token: Option<String>,
    pub(crate) continue_via: ContinueVia,
    pub(crate) remarks: Vec<String>,
    pub(crate) detached: bool,
}

#[derive(Debug)]
pub(crate) struct Seen {
    pub(crate) page: Page,
    pub(crate) more: bool,
    pub(crate) items: Option<usize>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Notice {
    pub(crate) shown: usize,
    pub(crate) total: usize,
    pub(crate) more: bool,
    pub(crate) token: Option<String>,
    pub(crate) cut: Vec<Cut>,
    pub(crate) note: String,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Cut {
    pub(crate) path: String,
    pub(crate) shown: usize,
    pub(crate) total: usize,
}

impl Reader {
    pub(crate) fn new(bytes: usize, items: usize) -> Self {
        Self {
            budgets: vec![(bytes, items)],
            token: Some("w1_token".to_owned()),
            continue_via: ContinueVia::Http(String::new()),
            remarks: Vec::new(),
            detached: false,
        }
    }

    pub(crate) fn survey(&self, source: &str, items_at: Option<&str>) -> Layout {
        let options =
            LayoutOptions { items_at, page_bytes: self.budgets[0].0, ..LayoutOptions::default() };
        Layout::survey(source.as_bytes(), &options)
    }

    /// The page that `open` makes, and all that follow it.
    pub(crate) fn read(
        &self,
        source: &str,
        layout: &Layout,
        open: impl Fn(&Cutter<'_>) -> Draft,
    ) -> Vec<Seen> {
        let stored = round_trip(layout);
        let (mut pages, mut cursor) = (Vec::new(), None);
        for &(bytes, items) in self.budgets.iter().cycle() {
            let cutter = |layout| {
                Cutter::new(
                    source.as_bytes(),
                    layout,
                    Cap { bytes: bytes as u64, items: items as u64 },
                )
            };
            let (draft, twin) = match &cursor {
                None => (open(&cutter(layout)), open(&cutter(&stored))),
                Some(at) => (cutter(layout).resume(at), cutter(&stored).resume(&round_trip(at))),
            };
            let page = draft.finish(&self.notice_options());
            assert_eq!((&page, draft.next()), (&twin.finish(&self.notice_options()), twin.next()));
            assert!(page.body.len() <= bytes, "over {bytes} bytes: {}", page.body);
            assert!(draft.items().unwrap_or(0) <= items, "over {items} items: {}", page.body);
            assert_ne!(cursor.as_ref(), Some(draft.next()), "the page does not advance");
            assert!(pages.len() <= source.len(), "paging does not end");

            let seen = Seen { page, more: draft.more(), items: draft.items() };
            if seen.page.format == Format::Text {
                let wanted = self.token.as_deref().unwrap_or("unavailable");
                assert!(seen.text().1.contains(wanted), "no way on: {}", seen.text().1);
            }
            pages.push(seen);
            if !draft.more() {
                break;
            }
            cursor = Some(draft.next().clone());
        }
        pages
    }

    pub(crate) fn notice_options(&self) -> NoticeOptions<'_> {
        NoticeOptions {
            token: self.token.as_deref(),
            continue_via: &self.continue_via,
            remarks: &self.remarks,
            intact: true,
            detached: self.detached,
        }
    }
}

impl Seen {
    /// The content and the notice of a text page.
    pub(crate) fn text(&self) -> (&str, &str) {
        assert_eq!((self.page.format, &self.page.detached_notice), (Format::Text, &None));
        let (content, notice) = self.page.body.rsplit_once('\n').unwrap();
        assert!(notice.starts_with("[weir: ") && notice.ends_with(']'), "{notice}");
        assert!(notice.len() <= 400 && !notice.contains(char::is_control), "{notice}");
        (content, notice)
    }

    /// The content and the notice of a JSON page. JSON Lines come as an array.
    pub(crate) fn json(&self, key: &str) -> (Json, Notice) {
        let body = &self.page.body;
        let mut content = match self.page.format {
            Format::Json => Json::parse(body),
            Format::JsonLines => Json::array(body.lines().map(Json::parse)),
            Format::Text => panic!("not JSON: {body}"),
        };
        let notice = self.page.detached_notice.clone().unwrap_or_else(|| {
            let (name, notice): Entry = match &mut content {
                Json::Object(members) => members.pop().unwrap(),
                Json::Array(items) => items.pop().unwrap().1.entries()[0].clone(),
                Json::Atom(_) => panic!("no container: {body}"),
            };
            assert_eq!(name, format!("\"{key}\""));
            notice.spell("")
        });
        let notice: Notice = serde_json::from_str(&notice).unwrap();
        assert_eq!(notice.more, self.more);
        assert!(self.items.is_none_or(|items| items == notice.shown));
        (content, notice)
    }
}

fn round_trip<T: Serialize + DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}
