//! Learns from a sample what the items of a list usually hold, to tell when one does not.

use rustc_hash::FxHashMap;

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
    /// Few items have the field.
    is_rare: bool,
    is_constant: bool,
    /// The templates that most values have. Empty if the values vary freely.
    usual: Vec<u64>,
}

/// How a value compares with its counterparts in the other items.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    pub(super) is_constant: bool,
    pub(super) is_unusual: bool,
    pub(super) is_failure: bool,
    /// A message in it reads like a failure.
    pub(super) is_complaint: bool,
    /// Equal for values that stand out in the same way.
    pub(super) signature: u64,
}

impl Profile {
    pub(super) fn of<'a>(sample: impl Iterator<Item = &'a [u8]>, is_json_lines: bool) -> Self {
        let mut seen = FxHashMap::<FieldPath, (Field, &[u8], Vec<u64>)>::default();
        let mut items = 0;
        for leaf in
            sample.inspect(|_| items += 1).flat_map(|it| Leaves::of_item(it).take(SAMPLED_LEAVES))
        {
            if seen.len() < MAX_FIELDS || seen.contains_key(&leaf.path) {
                let (field, first, templates) = seen.entry(leaf.path).or_insert_with(|| {
                    let field =
                        Field { role: Role::of(leaf.key), is_constant: true, ..<_>::default() };
                    (field, leaf.text, Vec::new())
                });
                field.count += 1;
                field.is_constant &= *first == leaf.text;
                templates.push(template(leaf.text));
            }
        }
        let is_regular = items >= MIN_ITEMS && seen.len() < MAX_FIELDS;
        let finish = |(path, (mut field, _, templates)): (FieldPath, (Field, _, _))| {
            field.is_rare = field.count * 12 <= items;
            field.is_constant &= field.count >= items.max(3);
            field.usual = usual_templates(templates);
            (path, field)
        };
        let fields: FxHashMap<_, _> = seen.into_iter().map(finish).collect();
        let has = |role| fields.values().any(|field| field.role == role && !field.is_rare);
        let is_log = is_json_lines && (has(Role::Message) || (has(Role::Time) && has(Role::State)));
        Self { fields, is_regular, is_log }
    }

    pub(super) fn traits<'a>(&self, leaves: impl Iterator<Item = Leaf<'a>>) -> Traits {
        let mut traits = Traits { is_constant: true, ..Traits::default() };
        for Leaf { path, key, text } in leaves {
            let field = self.fields.get(&path);
            let role = field.map_or_else(|| Role::of(key), |field| field.role);
            let usual = field.map_or(&[][..], |field| &field.usual);
            let is_usual = !usual.is_empty() && usual.contains(&template(text));
            let is_rare = self.is_regular && field.is_none_or(|field| field.is_rare);
            let is_failure = role.reports_failure(text);
            let is_unusual = is_rare || !(usual.is_empty() || is_usual);
            let complains = self.is_log && role == Role::Message && !is_usual && is_complaint(text);
            if is_failure || is_unusual || complains {
                let value = if is_rare && !is_failure && !complains { key } else { text };
                traits.signature = traits.signature.rotate_left(9) ^ template(value);
            }
            traits.is_constant &= is_usual && field.is_some_and(|field| field.is_constant);
            traits.is_unusual |= is_unusual;
            traits.is_failure |= is_failure;
            traits.is_complaint |= complains;
        }
        traits
    }
}

/// The templates that are each a tenth of all, if together they are most.
fn usual_templates(mut templates: Vec<u64>) -> Vec<u64> {
    templates.sort_unstable();
    let total = templates.len();
    let common = || templates.chunk_by(u64::eq).filter(|run| run.len() >= (total / 10).max(3));
    let are_most = common().map(<[u64]>::len).sum::<usize>() * 5 >= total * 4;
    common().filter(|_| are_most).map(|run| run[0]).collect()
}

/// A hash of the start of `text`. Digits count only in a short value, such as a status code.
fn template(text: &[u8]) -> u64 {
    let kept = text.iter().take(24).filter(|byte| text.len() <= 3 || !byte.is_ascii_digit());
    kept.fold(1, |hash: u64, &byte| hash.rotate_left(7) ^ u64::from(byte))
}
