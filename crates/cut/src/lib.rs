//! Weir's cutter: bytes, a cap and a query in; a page out.
//!
//! Nothing here touches a file, a socket or a clock. A caller stops a query with an [`Interrupt`].
//! No step needs memory in proportion to the result, so a caller can hand over a mapped file of any
//! size.
//!
//! 1. [`Content::sniff`] tells media from text, and names the encoding to convert from.
//! 2. [`Layout::survey`] reads the UTF-8 text once, and finds its shape and its main part.
//! 3. A [`Cutter`] makes a [`Draft`]: the first page, the page at a [`Cursor`], or the answer to a
//!    [`Query`]. A draft leaves a fixed room for its notice, so the wording never moves the cut.
//! 4. [`Draft::finish`] adds the notice, and gives the [`Page`].
//!
//! Each module uses only those before it: `interrupt`, `content`, `text`, `hints`, `layout`,
//! `request`, `cursor`, `notice`, `page`, `log`, `table`, `views`, `shorten`, `pager`, `query`, `cutter`.

mod content;
mod cursor;
mod cutter;
mod hints;
mod interrupt;
mod layout;
mod log;
mod notice;
mod page;
mod pager;
mod query;
mod request;
mod shorten;
mod sort;
mod table;
mod text;
mod views;

pub use content::{Charset, Content};
pub use cursor::Cursor;
pub use cutter::Cutter;
pub use hints::Hints;
pub use interrupt::Interrupt;
pub use layout::{Layout, LayoutOptions};
pub use notice::{ContinueVia, NoticeOptions};
pub use page::{Draft, Format, Page, TEXT_NOTICE_ROOM};
pub use query::{Coverage, ModelAnswer, Parts};
pub use request::{BadQuery, Query};
