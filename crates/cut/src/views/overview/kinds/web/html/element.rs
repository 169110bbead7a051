//! What an HTML element means to a reader.

use super::tokens::{Attribute, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    /// Its content is not text to read.
    Hidden,
    Title,
    Meta,
    Heading(u8),
    Main,
    Menu,
    /// A header, a footer or an aside, which is a menu unless it is in the main content.
    Margin,
    Preformatted,
    ListItem,
    Table,
    Row,
    Cell {
        is_header: bool,
    },
    /// Any other element that starts on a new line.
    Block,
    Break,
    Link,
    Image,
    /// An inline element whose text is a word of its own.
    Word,
    Inline,
}

impl Element {
    pub(super) fn named(name: &[u8]) -> Self {
        match name {
            b"script" | b"style" | b"svg" | b"noscript" | b"template" | b"iframe" => Self::Hidden,
            b"title" => Self::Title,
            b"meta" => Self::Meta,
            [b'h', level @ b'1'..=b'6'] => Self::Heading(level - b'0'),
            b"main" | b"article" => Self::Main,
            b"nav" | b"select" => Self::Menu,
            b"header" | b"footer" | b"aside" => Self::Margin,
            b"pre" => Self::Preformatted,
            b"li" => Self::ListItem,
            b"table" => Self::Table,
            b"tr" => Self::Row,
            b"td" | b"th" => Self::Cell { is_header: name == b"th" },
            b"p" | b"div" | b"section" | b"ul" | b"ol" | b"dl" | b"dt" | b"dd" | b"blockquote"
            | b"form" | b"fieldset" | b"details" | b"summary" | b"figure" | b"figcaption"
            | b"caption" | b"address" | b"dialog" | b"center" => Self::Block,
            b"br" | b"hr" => Self::Break,
            b"a" => Self::Link,
            b"img" => Self::Image,
            b"button" | b"label" | b"option" | b"input" | b"textarea" => Self::Word,
            _ => Self::Inline,
        }
    }

    /// The element that a start tag's role, class or id makes of it.
    pub(super) fn refined(self, tag: &Tag) -> Self {
        if !matches!(self, Self::Block | Self::Margin | Self::Table) {
            return self;
        }
        match tag.get(Attribute::Role) {
            b"main" => Self::Main,
            b"navigation" | b"banner" | b"contentinfo" | b"search" | b"menu" | b"menubar" => {
                Self::Menu
            }
            _ if names_menu(tag.get(Attribute::Class)) => Self::Menu,
            // A section's id is made from its heading, which may well be about menus.
            _ if tag.name == b"div"
                && tag.get(Attribute::Class) != b"section"
                && names_menu(tag.get(Attribute::Id)) =>
            {
                Self::Menu
            }
            _ => self,
        }
    }
}

/// Whether one of `names` ends as `site-nav` does. One such as `has-sidebar` names the menu's parent.
fn names_menu(names: &[u8]) -> bool {
    names.split(|&byte| byte == b' ').any(|name| {
        let last = name.rsplit(|byte| b"-_".contains(byte)).next().unwrap_or_default();
        matches!(
            last,
            b"nav"
                | b"navbar"
                | b"navigation"
                | b"menu"
                | b"sidebar"
                | b"sphinxsidebar"
                | b"toc"
                | b"breadcrumb"
                | b"breadcrumbs"
                | b"footer"
                | b"dropdown"
                | b"cookies"
                | b"consent"
        ) && ![&b"has-"[..], b"with-", b"no-"].iter().any(|prefix| name.starts_with(prefix))
    })
}
