//! Learns from a sample what the items of a list usually hold, to tell when one does not.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::leaves::{FieldPath, Leaf, Leaves};
use super::role::{Role, is_complaint};

const MAX_FIELDS: usize = 512;

/// The leaves of one sampled item that are read.
const SAMPLED_LEAVES: usize = 512;

/// Fewer items than this have no usual values.
const MIN_ITEMS: usize = 6;

#[derive(Default)]
pub(super) struct Profile {
    fields: FxHashMap<FieldPath, Field>,
    /// Enough items were sampled, and they have the same fields on the whole.
    is_regular: bool,
    /// The items are the records of a log.
    pub(super) is_log: bool,
}

#[derive(Default)]
struct Field {
    role: Role,
    count: usize,
    is_in_first: bool,
    /// Few items have the field.
    is_rare: bool,
    /// The value of the first item, if nearly all have it. The first item shows it for them.
    constant: Option<u64>,
    /// The templates that most values have. Empty if the values vary freely.
    usual: Vec<u64>,
    /// What any other template means.
    departure: Salience,
}

/// How much a value stands out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Salience {
    #[default]
    Usual,
    /// Most items have another value, or lack the field.
    Unusual,
    /// Nearly all items have another state or text.
    Exceptional,
    /// A log's message reads like a failure.
    Complaint,
    Failure,
}

/// How a value compares with its counterparts in the other items.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    pub(super) is_constant: bool,
    pub(super) salience: Salience,
    /// Equal for values that stand out in the same way.
    pub(super) signature: u64,
}

impl Profile {
    pub(super) fn of<'a>(sample: impl Iterator<Item = &'a [u8]>, is_json_lines: bool) -> Self {
        let mut seen = FxHashMap::<FieldPath, (Field, (&[u8], usize), Vec<u64>)>::default();
        let mut items = 0;
        let leaves =
            |(json, nth)| Leaves::of_item(json).take(SAMPLED_LEAVES).map(move |leaf| (leaf, nth));
        for (leaf, nth) in sample.inspect(|_| items += 1).zip(0..).flat_map(leaves) {
            if seen.len() < MAX_FIELDS || seen.contains_key(&leaf.path) {
                let (field, (first, repeats), templates) =
                    seen.entry(leaf.path).or_insert_with(|| {
                        (
                            Field { role: Role::of(leaf.key), ..Field::default() },
                            (leaf.text, 0),
                            Vec::new(),
                        )
                    });
                field.count += 1;
                field.is_in_first |= nth == 0;
                *repeats += usize::from(*first == leaf.text);
                templates.push(template(leaf.text));
            }
        }
        let is_regular = items >= MIN_ITEMS && seen.len() < MAX_FIELDS;
        let finish =
            |(path, (mut field, (first, repeats), templates)): (_, (Field, (&[u8], usize), _))| {
                field.is_rare = field.count * 12 <= items;
                let is_constant =
                    field.is_in_first && repeats >= 3 && repeats * 10 >= field.count.max(items) * 9;
                field.constant = is_constant.then(|| fingerprint(first));
                let covered;
                (field.usual, covered) = usual_templates(templates);
                let is_measure = field.role != Role::State && is_number(first);
                field.departure = match covered * 100 / field.count {
                    ..80 => Salience::Usual,
                    96.. if !is_measure => Salience::Exceptional,
                    _ => Salience::Unusual,
                };
                if field.departure == Salience::Usual {
                    field.usual.clear();
                }
                (path, field)
            };
        let fields: FxHashMap<_, _> = seen.into_iter().map(finish).collect();
        let has = |role| fields.values().any(|field| field.role == role && !field.is_rare);
        let is_log = is_json_lines && (has(Role::Message) || (has(Role::Time) && has(Role::State)));
        Self { fields, is_regular, is_log }
    }

    /// The traits of the first `most` of `leaves`.
    pub(super) fn traits(&self, leaves: &mut Leaves<'_>, most: usize) -> Traits {
        let mut traits = Traits { is_constant: true, ..Traits::default() };
        for Leaf { path, key, text } in leaves.take(most) {
            let field = self.fields.get(&path);
            let role = field.map_or_else(|| Role::of(key), |field| field.role);
            let usual = field.map_or(&[][..], |field| &field.usual);
            let is_usual = !usual.is_empty() && usual.contains(&template(text));
            let is_rare = self.is_regular && field.is_none_or(|field| field.is_rare);
            let (salience, reason) = match field {
                _ if role.reports_failure(text) => (Salience::Failure, text),
                _ if self.is_log && role == Role::Message && !is_usual && is_complaint(text) => {
                    (Salience::Complaint, text)
                }
                _ if is_rare => (Salience::Unusual, key),
                Some(field) if !is_usual => (field.departure, text),
                _ => (Salience::Usual, text),
            };
            // What is merely unusual would split a kind of failure into many.
            if salience > Salience::Usual && salience >= traits.salience.min(Salience::Exceptional)
            {
                let earlier = if traits.salience < salience.min(Salience::Exceptional) {
                    0
                } else {
                    traits.signature
                };
                traits.signature = earlier.rotate_left(9) ^ template(reason);
            }
            traits.salience = traits.salience.max(salience);
            traits.is_constant = traits.is_constant
                && field.and_then(|it| it.constant).is_some_and(|it| it == fingerprint(text));
        }
        traits
    }
}

/// The templates that are each a tenth of all, and how many they are together.
fn usual_templates(mut templates: Vec<u64>) -> (Vec<u64>, usize) {
    templates.sort_unstable();
    let least = (templates.len() / 10).max(3);
    let common = || templates.chunk_by(u64::eq).filter(|run| run.len() >= least);
    (common().map(|run| run[0]).collect(), common().map(<[u64]>::len).sum())
}

fn is_number(text: &[u8]) -> bool {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    digits.iter().take(24).all(|byte| matches!(byte, b'0'..=b'9' | b'.'))
}

/// Tells values apart, without reading all of a long one.
fn fingerprint(text: &[u8]) -> u64 {
    FxBuildHasher.hash_one((text.len(), &text[..text.len().min(512)]))
}

/// A hash of the start of `text`. Digits count only in a number, such as a status code.
fn template(text: &[u8]) -> u64 {
    let is_number = is_number(text);
    let kept = text[..text.len().min(24)].iter().filter(|byte| is_number || !byte.is_ascii_digit());
    kept.fold(1, |hash: u64, &byte| hash.rotate_left(7) ^ u64::from(byte))
}
