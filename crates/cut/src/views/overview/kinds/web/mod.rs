//! Web pages, as HTML or as a browser's accessibility snapshot.
//!
//! Most of either is markup, so their pages hold summaries in place of the source's lines. A parser
//! turns the source into [`block`]s of readable text, a [`document`] keeps and scores a bounded number
//! of them, and a [`selection`] writes the best, with the [`places`] of the others.

mod block;
mod document;
mod html;
mod places;
mod selection;
mod snapshot;

pub(super) use self::html::Html;
pub(super) use self::snapshot::Snapshot;
