//! Turns HTML's tokens into blocks: a heading, a paragraph, a list item, a row, or lines of code.

use super::element::Element;
use super::tokens::{Attribute, Tag, TokenSink, tokenize};
use crate::views::overview::kinds::web::block::{Block, MAX_URL_BYTES, Role};

/// A block ends with the first sentence or line of code after this many bytes. Failing that, it ends
/// with the first word after twice as many, or the first character after three times as many.
const BLOCK_BYTES: usize = 400;

/// Deeper elements are read as if they had no tags. This also bounds the search for an end tag's element.
const MAX_DEPTH: usize = 128;

const CODE_INDENT: &[u8] = b"    ";

/// Gives `sink` the blocks of `html` from the offset `start`. With `inlines_urls`, every link's URL is
/// part of its block's text.
pub(super) fn parse(html: &str, start: usize, inlines_urls: bool, sink: &mut dyn FnMut(&Block)) {
    let mut parser = Parser { sink, inlines_urls, state: State::default() };
    tokenize(html, start, &mut parser);
    parser.flush();
}

/// An open element, and what it means for the text within it.
#[derive(Clone, Copy, Default)]
struct Scope {
    name: u64,
    role: Role,
    flow: Flow,
    is_in_main: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Flow {
    #[default]
    Blocks,
    /// Within a row or a heading, paragraphs run on.
    Line,
    Code,
    Hidden,
}

struct Parser<'a> {
    sink: &'a mut dyn FnMut(&Block),
    inlines_urls: bool,
    state: State,
}

#[derive(Default)]
struct State {
    scopes: Vec<Scope>,
    block: Block,
    /// The block's text so far, which may end within a character.
    text: Vec<u8>,
    /// What the next text starts with, such as a list item's dash.
    marker: &'static str,
    /// Where the open link's label starts in `text`, and its URL.
    link: Option<usize>,
    url: Vec<u8>,
    label_bytes: usize,
    has_data_cell: bool,
    has_main: bool,
}

impl TokenSink for Parser<'_> {
    fn tag(&mut self, tag: &Tag) {
        // Empty cells and links add to a block without any text that would end it.
        if self.state.text.len() > 4 * BLOCK_BYTES {
            self.flush();
        }
        let element = Element::named(&tag.name);
        if self.scope().flow == Flow::Hidden && element != Element::Hidden {
            return;
        }
        match element {
            Element::Link => self.link(tag),
            Element::Break if self.scope().flow == Flow::Code => self.text(b"\n", tag.span.end),
            Element::Break if self.scope().flow == Flow::Line => self.space(),
            Element::Break => self.flush(),
            Element::Image => self.aside("image: ", tag, Attribute::Alt),
            Element::Meta if tag.get(Attribute::Name) == b"description" => {
                self.aside("description: ", tag, Attribute::Content);
            }
            Element::Meta | Element::Inline => {}
            Element::Cell { is_header } if !tag.is_end => {
                self.state.has_data_cell |= !is_header;
                if !self.state.text.is_empty() {
                    self.space();
                    self.state.text.extend(b"| ");
                }
            }
            Element::Cell { .. } | Element::Word => self.space(),
            _ if tag.is_end => self.close(element, tag),
            _ if tag.is_self_closing => {}
            _ => self.open(element.refined(tag), tag),
        }
    }

    fn text(&mut self, text: &[u8], end: usize) {
        let Scope { flow, role, .. } = self.scope();
        let mut rest = if flow == Flow::Hidden { &[] } else { text };
        let is_blank = rest.trim_ascii_start().is_empty();
        while !rest.is_empty() {
            if self.state.text.is_empty() {
                let is_skipped = |byte: &&u8| match flow {
                    Flow::Code => **byte == b'\n',
                    _ => byte.is_ascii_whitespace(),
                };
                rest = &rest[rest.iter().take_while(is_skipped).count()..];
                if rest.is_empty() {
                    return;
                }
                self.start_block(role, flow, end.saturating_sub(rest.len()));
            }
            let taken = copy(&mut self.state.text, rest, flow == Flow::Code);
            rest = &rest[taken..];
            if taken > 0 && !is_blank {
                self.state.block.span.end = end.saturating_sub(rest.len());
            }
            if !rest.is_empty() {
                self.flush();
            }
        }
    }
}

impl Parser<'_> {
    fn scope(&self) -> Scope {
        self.state.scopes.last().copied().unwrap_or_default()
    }

    fn open(&mut self, element: Element, tag: &Tag) {
        let name = packed(&tag.name);
        // These need no end tag before their next sibling.
        if matches!(&tag.name[..], b"p" | b"li" | b"tr" | b"dt" | b"dd") {
            self.state.scopes.pop_if(|scope| scope.name == packed(b"p"));
            self.state.scopes.pop_if(|scope| scope.name == name);
        }
        let parent = self.scope();
        let mut scope = Scope { name, ..parent };
        let is_menu = parent.role == Role::Menu;
        self.separate(element, parent.flow);
        match element {
            Element::Hidden => scope.flow = Flow::Hidden,
            Element::Title => (scope.role, self.state.marker) = (Role::Title, "title: "),
            Element::Heading(level) if !is_menu || level == 1 => {
                (scope.role, scope.flow) = (Role::Heading(level), Flow::Line);
                self.state.marker = &"###### "[usize::from(6 - level)..];
                self.state.block.starts_main |= level == 1 && !self.state.has_main;
            }
            Element::Main => {
                (scope.role, scope.flow, scope.is_in_main) = (Role::Text, Flow::Blocks, true);
                self.state.block.starts_main |= !std::mem::replace(&mut self.state.has_main, true);
            }
            Element::Margin if parent.is_in_main => {}
            Element::Menu | Element::Margin => (scope.role, scope.flow) = (Role::Menu, Flow::Line),
            Element::Preformatted => scope.flow = Flow::Code,
            Element::ListItem if parent.flow == Flow::Blocks => self.state.marker = "- ",
            Element::Row if !is_menu => {
                (scope.role, scope.flow) = (Role::Row, Flow::Line);
                self.state.has_data_cell = false;
            }
            _ => {}
        }
        if self.state.scopes.len() < MAX_DEPTH || element == Element::Hidden {
            self.state.scopes.truncate(MAX_DEPTH);
            self.state.scopes.push(scope);
        }
    }

    fn close(&mut self, element: Element, tag: &Tag) {
        let name = packed(&tag.name);
        let Some(index) = self.state.scopes.iter().rposition(|scope| scope.name == name) else {
            return;
        };
        let closed = self.state.scopes[index];
        self.state.scopes.truncate(index);
        if closed.role == self.scope().role || element == Element::Hidden {
            self.separate(element, self.scope().flow);
        } else {
            self.flush();
        }
        self.state.marker = if element == Element::Hidden { self.state.marker } else { "" };
    }

    /// Ends a block or a word where `element` starts or ends.
    fn separate(&mut self, element: Element, flow: Flow) {
        match (element, flow) {
            (Element::Hidden, _) | (Element::Block, Flow::Code) => {}
            (Element::ListItem, Flow::Line) if self.state.text.len() < BLOCK_BYTES / 2 => {
                self.space();
                if !matches!(self.state.text[..], [] | [.., b';' | b'|', b' ']) {
                    self.state.text.pop();
                    self.state.text.extend(b"; ");
                }
            }
            (Element::Block, Flow::Line) => self.space(),
            _ => self.flush(),
        }
    }

    fn link(&mut self, tag: &Tag) {
        let State { text, url, link, block, label_bytes, .. } = &mut self.state;
        if !tag.is_end {
            *link = Some(text.len());
            return tag.get(Attribute::Href).clone_into(url);
        }
        let Some(start) = link.take().filter(|&start| start < text.len()) else { return };
        let is_local = url.is_empty() || url.starts_with(b"#") || url.starts_with(b"javascript:");
        let permalinks = ["¶", "§", "#", "\u{f0c1}"].map(str::as_bytes);
        if is_local && let Some(sign) = permalinks.iter().find(|it| text.ends_with(it)) {
            let is_alone = text.len() - sign.len() == start || start == 0 && text.len() < 10;
            if is_alone {
                return text.truncate(text.len() - sign.len());
            }
        }
        *label_bytes += text.len() - start;
        if is_local || url.len() > MAX_URL_BYTES {
            return;
        }
        let url = String::from_utf8_lossy(url);
        if self.inlines_urls {
            text.extend([" (", &url, ")"].iter().flat_map(|part| part.bytes()));
        } else {
            let end = text.trim_ascii_end().len();
            block.add_target(start..end, end, &url);
        }
    }

    /// Adds the text of an attribute, if the tag has it.
    fn aside(&mut self, label: &str, tag: &Tag, attribute: Attribute) {
        let value = tag.get(attribute);
        if !value.trim_ascii().is_empty() {
            let value = String::from_utf8_lossy(value);
            let starts_block = self.state.text.is_empty();
            self.text(format!("({label}{value})").as_bytes(), tag.span.end);
            if starts_block {
                self.state.block.span.start = tag.span.start;
            }
        }
    }

    fn start_block(&mut self, role: Role, flow: Flow, offset: usize) {
        let State { text, block, marker, .. } = &mut self.state;
        (block.role, block.span) = (role, offset..offset);
        let marker = std::mem::take(marker).as_bytes();
        text.extend(if flow == Flow::Code { CODE_INDENT } else { marker });
    }

    fn space(&mut self) {
        if !matches!(self.state.text.last(), None | Some(b' ')) {
            self.state.text.push(b' ');
        }
    }

    fn flush(&mut self) {
        let State { text, block, link, label_bytes, has_data_cell, .. } = &mut self.state;
        if text.is_empty() {
            return;
        }
        block.role = match block.role {
            Role::Row if !*has_data_cell => Role::HeaderRow,
            Role::Text if *label_bytes * 10 > text.len() * 9 && !self.inlines_urls => {
                Role::Secondary
            }
            role => role,
        };
        match simdutf8::basic::from_utf8(text) {
            Ok(text) => block.text += text,
            Err(_) => block.text += &String::from_utf8_lossy(text),
        }
        block.flush(self.sink);
        text.clear();
        (*link, *label_bytes) = (link.map(|_| 0), 0);
    }
}

/// Copies `from` until `block` is full, and returns the bytes taken. Outside code, spaces collapse.
fn copy(block: &mut Vec<u8>, from: &[u8], is_code: bool) -> usize {
    // Most pieces of text fit, and have only single spaces. A loop with no branch tells that.
    let is_plain = || {
        let is_odd = |(&before, &byte): (&u8, &u8)| {
            u8::from(byte < b' ') | u8::from(before < b' ') | u8::from(before.max(byte) == b' ')
        };
        let first = (block.last().unwrap_or(&b'x'), &from[0]);
        from.iter().zip(&from[1..]).map(is_odd).fold(is_odd(first), |any, odd| any | odd) == 0
    };
    if block.len() + from.len() <= BLOCK_BYTES && is_plain() {
        block.extend_from_slice(from);
        return from.len();
    }
    for (taken, &byte) in from.iter().enumerate() {
        let last = block.last().copied();
        if block.len() > BLOCK_BYTES && is_full(block, byte, is_code) {
            return taken;
        }
        if byte > b' ' && last != Some(b'\n') {
            block.push(byte);
        } else if is_code {
            if last == Some(b'\n') && byte != b'\n' {
                block.extend(CODE_INDENT);
            }
            match byte {
                b'\t' => block.extend(CODE_INDENT),
                b'\n' if last == Some(b'\n') => {}
                _ => block.push(byte),
            }
        } else if last != Some(b' ') {
            block.push(b' ');
        }
    }
    from.len()
}

fn is_full(block: &[u8], next: u8, is_code: bool) -> bool {
    let starts_character = next & 0xc0 != 0x80;
    match block {
        [.., b'\n'] => true,
        [.., b'.', b' '] if !is_code => true,
        [.., b' '] if block.len() > 2 * BLOCK_BYTES => true,
        _ => block.len() > 3 * BLOCK_BYTES && starts_character,
    }
}

/// The last eight bytes of a tag's name, which tell the names of [`Element`]s apart.
fn packed(name: &[u8]) -> u64 {
    name.iter().fold(0, |packed, &byte| packed << 8 | u64::from(byte))
}
