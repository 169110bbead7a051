//! The part of `ask` that needs no model: the numbered parts that a model reads, and the page that holds
//! its answer beside what it cites.

mod citations;
mod page;
mod pick;
mod units;

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

pub(crate) use self::page::answer_page;
use self::units::{Numbering, Unit, Units};
use super::select::select;
use super::{BadQuery, Query, combine};
use crate::hints::{Hints, Keywords};
use crate::layout::{Part, Shape};
use crate::pager::Pager;

/// How much of a result a model was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    All,
    Part,
}

/// What a model reads of a result.
pub struct Parts {
    text: String,
    /// The units in `text`, in order.
    shown: Vec<Unit>,
    scope: Scope,
}

/// What the parts were drawn from, and how much of it they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Scope {
    part: Part,
    numbering: Numbering,
    coverage: Coverage,
    shown: usize,
    total: usize,
}

/// A model's words, and the places in the result that they cite. It is stored as JSON.
#[derive(Clone, Serialize, Deserialize)]
pub struct ModelAnswer {
    words: String,
    cited: Vec<Unit>,
    /// How many citations named nothing that the model was given.
    dropped: usize,
    scope: Scope,
}

pub(crate) fn check_ask(pager: Pager<'_>, query: &Query) -> Result<(), BadQuery> {
    combine::check(query)?;
    query.select.as_deref().map(|path| select(pager, path)).transpose().map(drop)
}

pub(crate) fn parts(
    pager: Pager<'_>,
    query: &Query,
    hints: &Hints,
    room: usize,
) -> Result<Parts, BadQuery> {
    let selected = query.select.as_deref().map(|path| select(pager, path)).transpose()?;
    let (part, node) = selected.unwrap_or_else(|| (pager.layout.main.clone(), None));
    let (part, frame) = match (part.shape, node) {
        // An object has neither items nor lines of its own, so it is read as `lines` and `bytes` read it.
        (Shape::Object, Some(node)) => {
            (Part::text(pager.source, node.start, node.end, &part.path), Some(String::new()))
        }
        (Shape::Object, None) => {
            (Part::text(pager.source, 0, pager.source.len(), ""), Some(String::new()))
        }
        _ if query.select.is_some() => (part, Some(String::new())),
        _ => {
            let frame = frame(pager, &part, room / 8);
            (part, frame)
        }
    };
    let question = query.ask.as_deref().unwrap_or_default();
    let task = [question, "\n", &hints.task].concat();
    let keywords = Keywords::new(&Hints { task, ..hints.clone() });

    let (units, mut text) = (Units::of(pager, &part), frame.clone().unwrap_or_default());
    let picked = pick::pick(&units, &keywords, room.saturating_sub(text.len()));
    let mut is_whole = frame.is_some() && picked.units.len() == picked.total;
    for unit in &picked.units {
        let (content, is_clipped) = units.content(unit, picked.widest);
        is_whole &= !is_clipped;
        let _ = writeln!(text, "[{}] {content}", unit.number);
    }
    let coverage = if is_whole { Coverage::All } else { Coverage::Part };
    let (numbering, shown) = (units.numbering, picked.units.len());
    let scope = Scope { part: part.clone(), numbering, coverage, shown, total: picked.total };
    Ok(Parts { text, shown: picked.units, scope })
}

/// A line with the rest of the JSON document around its `main` part, unless that is over `room`.
fn frame(pager: Pager<'_>, main: &Part, room: usize) -> Option<String> {
    if pager.layout.root.is_none_or(|root| main.is(root)) {
        return Some(String::new());
    }
    let around = [&pager.source[..main.start], &pager.source[main.end..]];
    let around =
        (around.iter().map(|bytes| bytes.len()).sum::<usize>() <= room).then_some(around)?;
    let [before, after] = around.map(|bytes| units::one_line(&String::from_utf8_lossy(bytes)));
    Some(format!("Around the parts: {before}…{after}\n"))
}

impl Parts {
    /// One line for each part, which starts with the part's number in brackets.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn coverage(&self) -> Coverage {
        self.scope.coverage
    }

    /// How many parts there are of how many, such as `120 of 4000 lines`.
    pub fn extent(&self) -> String {
        self.scope.extent()
    }

    /// Checks the citations in a model's `words`. `None` if the words say nothing besides.
    pub fn answer(&self, words: &str) -> Option<ModelAnswer> {
        let find = |number| self.shown.binary_search_by_key(&number, |unit| unit.number).ok();
        let checked = citations::check(words, |number| find(number).is_some())?;
        let cited = checked.numbers.into_iter().filter_map(find).map(|at| self.shown[at].clone());
        let (words, dropped, scope) = (checked.words, checked.dropped, self.scope.clone());
        Some(ModelAnswer { words, cited: cited.collect(), dropped, scope })
    }
}

impl Coverage {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Part => "part",
        }
    }
}

impl Scope {
    fn extent(&self) -> String {
        format!("{} of {} {}", self.shown, self.total, self.numbering.plural())
    }
}

impl ModelAnswer {
    pub fn citations(&self) -> usize {
        self.cited.len()
    }

    pub fn dropped_citations(&self) -> usize {
        self.dropped
    }
}

/// The parts quote a result, so they never reach a log.
impl fmt::Debug for Parts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parts").finish_non_exhaustive()
    }
}

/// Nor does an answer.
impl fmt::Debug for ModelAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelAnswer").finish_non_exhaustive()
    }
}
