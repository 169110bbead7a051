//! An HTML page, or a fragment of one: its title, headings and main text.

mod element;
mod parser;
mod tokens;

use self::element::Element;
use super::block::Role;
use super::document::Document;
use super::places::Places;
use super::selection;
use crate::views::overview::kinds::{ContentKind, FALLBACK, Malformed};
use crate::views::overview::page::OverviewPage;
use crate::views::overview::passages::{Anchor, Reach, grow};
use crate::views::overview::relevance::relevant_lines;
use crate::views::overview::source::Source;

const SAMPLE_BYTES: usize = 8192;

/// The lines that may come before the markup: of any sort, and of an HTTP response's head.
const MAX_STRAY_LINES: usize = 4;
const MAX_HEAD_LINES: usize = 200;

/// Hints with one of these words ask for links.
const LINK_WORDS: &[u8] = b"links urls hrefs hyperlinks downloads";

pub(in crate::views::overview::kinds) struct Html;

impl ContentKind for Html {
    fn name(&self) -> &'static str {
        "an HTML page"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        let Some(head_lines) = head_lines(source) else { return false };
        let mut sample = Vec::new();
        if source.lines().take(head_lines).any(|line| line.text.starts_with("{%")) {
            return false;
        }
        for line in source.lines().skip(head_lines) {
            let room = SAMPLE_BYTES.saturating_sub(sample.len());
            if room == 0 {
                break;
            }
            sample.extend(line.text.bytes().take(room).chain([b'\n']));
        }
        is_html(&String::from_utf8_lossy(&sample).to_ascii_lowercase())
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let (source, keywords) = (page.source(), page.keywords());
        let (body, head_lines) = (source.body(), head_lines(source).ok_or(Malformed)?);
        let mut places = Places::in_body(source, &body).ok_or(Malformed)?;
        let start = body.split_inclusive('\n').take(head_lines).map(str::len).sum();
        let inlines_urls = !keywords.set_in(LINK_WORDS).is_empty();
        let document =
            Document::collect(keywords, |sink| parser::parse(&body, start, inlines_urls, sink));
        if document.entries.iter().all(|entry| entry.role == Role::Title) {
            return Err(Malformed);
        }

        page.within(page.room() / 6, |page| show_head(page, head_lines));
        let first = places.line_of(start);
        // A runtime numbers the lines of a file, and whoever reads a file may mean to edit its markup.
        if body.len() != source.raw_body().len() {
            page.within(page.left() / 2, |page| selection::write(page, &document, places, first));
            return FALLBACK.fill(page);
        }
        selection::with_last_gap_labelled(page, |page| {
            selection::write(page, &document, places, first);
            if page.left() > page.room() / 4 {
                show_matching_markup(page, &document);
            }
        });
        Ok(())
    }

    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        let (body, head_lines) = (source.body(), head_lines(source).unwrap_or(0));
        let start = body.split_inclusive('\n').take(head_lines).map(str::len).sum();
        if let Some(places) = Places::in_body(source, &body) {
            places.outline(entry, |sink| parser::parse(&body, start, false, sink));
        }
    }

    fn queries(&self) -> &'static [&'static str] {
        &["about", "outline", "search", "lines"]
    }
}

/// How many lines come before the markup, if there is markup near the start.
fn head_lines(source: &Source<'_>) -> Option<usize> {
    let is_status = |text: &str| text.trim_start_matches("< ").starts_with("HTTP/");
    let has_head = source.lines().take(MAX_STRAY_LINES * 4).any(|line| is_status(line.text));
    let limit = if has_head { MAX_HEAD_LINES } else { MAX_STRAY_LINES + 1 };
    source.lines().take(limit).position(|line| starts_markup(line.text))
}

/// Whether `line` starts with a tag, or is a piece that was cut out of a minified page.
fn starts_markup(line: &str) -> bool {
    let sample = &line[..line.floor_char_boundary(SAMPLE_BYTES / 2)];
    match sample.trim_ascii_start().as_bytes() {
        [b'<', next, ..] => *next != b' ',
        [b'{' | b'[', ..] => false,
        _ => sample.matches("><").count() >= 24 && !sample.contains("=\\\""),
    }
}

/// Whether `sample`, in lower case, starts a page or is dense with a page's tags.
fn is_html(sample: &str) -> bool {
    // A template or a component is source code.
    if ["{%", "<?php", "<%", "<script setup", "<script lang="].iter().any(|it| sample.contains(it))
    {
        return false;
    }
    let names = sample.split('<').skip(1).map(|tag| {
        let tag = tag.trim_start_matches('/');
        &tag[..tag.find([' ', '>', '/', '\n']).unwrap_or(tag.len())]
    });
    let mut names = names.filter(|name| !name.starts_with("!--") && *name != "?xml").peekable();
    match names.peek().copied() {
        Some("html" | "head" | "body") => return true,
        Some("!doctype") => return sample.contains("<!doctype html"),
        Some("svg" | "template") => return false,
        _ => {}
    }
    let (mut tags, mut known) = (0, 0);
    for name in names {
        tags += 1;
        let is_inline =
            matches!(name, "span" | "code" | "b" | "i" | "em" | "strong" | "link" | "path");
        known += usize::from(is_inline || Element::named(name.as_bytes()) != Element::Inline);
    }
    // Markdown may start with a few tags.
    let is_markdown = sample.contains("\n#") && sample.contains("\n\n") || sample.contains("\n```");
    tags >= 12 && known * 10 >= tags * 8 && !is_markdown
}

/// Shows the lines before the markup. Of many, it shows a response's status and telling headers.
fn show_head(page: &mut OverviewPage<'_>, lines: usize) {
    const TELLING: [&str; 4] = ["http/", "content-type:", "location:", "retry-after:"];
    for line in page.source().lines().take(lines) {
        let start = line.text[..line.text.floor_char_boundary(64)].to_ascii_lowercase();
        if lines <= MAX_STRAY_LINES
            || TELLING.iter().any(|it| start.trim_start_matches("< ").starts_with(it))
            || !page.keywords().set_in(start.as_bytes()).is_empty()
        {
            page.show_within(line, 200, None);
        }
    }
}

/// Shows the lines with keywords that the text lacks, such as a class's name or a script's data.
fn show_matching_markup(page: &mut OverviewPage<'_>, document: &Document<'_>) {
    let keywords = page.keywords();
    let found = |text: &str| keywords.set_in(text.as_bytes()).iter();
    let texts = document.entries.iter().flat_map(|entry| found(document.contents.text(entry)));
    let in_text = texts.fold(0_u64, |set, keyword| set | 1 << keyword);
    let is_new = |keyword: usize| (in_text >> keyword) & 1 == 0 && keywords.weight(keyword) >= 1.0;
    let anchors: Vec<_> = relevant_lines(page.source(), keywords)
        .into_iter()
        .filter(|(line, _)| found(line.text).any(is_new))
        .map(|(line, score)| Anchor::new(line, score).after(Reach::new(0.5, 2.0)))
        .collect();
    grow(page, &anchors, |line| !line.text.contains("</"));
}
