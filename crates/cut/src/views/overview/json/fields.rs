//! Weighs the members of a record: first those that tell one item from another.

use weir_json::{Entry, ValueKind};

use super::SketchInput;
use super::leaves::{FieldPath, Leaves, unquoted};
use super::profile::{Profile, Salience};
use super::role::Role;
use crate::views::overview::relevance::float;

/// A member with this factor is shown whenever its record is.
const CORE: f32 = 1.0;
const ORDINARY: f32 = 0.35;

/// The factor of a small member around the main part, such as a count or a status.
const ENVELOPE: f32 = 8.0;

/// The factor of a long string there, such as a description, and of a few comments.
const PROSE: f32 = 2.0;

/// The factor of a member that the reader needs whole: a cursor, or a table's header.
const ESSENTIAL: f32 = 256.0;

/// A value up to this long is small, and so is a log's record that is shown whole or not at all.
const SMALL_BYTES: usize = 400;

/// How much of a member is read to weigh it.
const READ_LEAVES: usize = 512;
const READ_BYTES: usize = 4096;

/// Where a record stands.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    /// The profile of the list that the record is in, at any depth.
    pub(super) profile: &'a Profile,
    pub(super) path: FieldPath,
    pub(super) bytes: usize,
    /// The length of the longest list that the record is in.
    pub(super) peers: usize,
    pub(super) holds_main: bool,
    /// The record is the first item, which shows what fields the items have.
    pub(super) is_example: bool,
    /// The record is, or is in, an item that matches the hints.
    pub(super) is_relevant: bool,
}

/// The factor of each of `members`. The greatest is at least [`CORE`].
pub(super) fn factors(
    input: &SketchInput<'_>,
    record: Record<'_>,
    members: &[Entry<'_>],
) -> Vec<f32> {
    let roles: Vec<_> = members.iter().map(|member| Role::of(unquoted(member.key))).collect();
    let is_named = roles.contains(&Role::Name);
    // A record with no name is told from the others by its first few values.
    let mut stand_ins = if is_named { 0 } else { 3 };
    let (mut times, mut factors) = (0, Vec::with_capacity(members.len()));
    for (member, role) in members.iter().zip(roles) {
        let (key, value) = (unquoted(member.key), member.value);
        let raw = input.tree.raw(value);
        let leaves = &mut Leaves::new(raw, record.path.member(key), key);
        let traits = record.profile.traits(leaves, READ_LEAVES);
        let is_small = raw.len() <= SMALL_BYTES;
        let is_leaf = matches!(input.tree.kind(value), ValueKind::String | ValueKind::Scalar);
        let matches_hints =
            |text: &[u8]| !input.keywords.set_in(&text[..text.len().min(READ_BYTES)]).is_empty();

        let noise = noise_factor(role, key, raw);
        let mut factor = noise.unwrap_or(match role {
            Role::Id if is_named => {
                if key == b"id" {
                    0.72
                } else {
                    0.45
                }
            }
            Role::Details if is_named => ORDINARY,
            Role::Time if times > 0 => 0.45,
            Role::Time => 0.75,
            Role::Other | Role::Cursor | Role::Columns if is_small => ORDINARY,
            // A body is detail in a long list, and the substance of a record that stands alone.
            Role::Other | Role::Cursor | Role::Columns => {
                float(record.peers.max(1)).sqrt().recip().max(0.3)
            }
            _ => CORE,
        });
        times += usize::from(role == Role::Time && noise.is_none());
        if noise.is_none() {
            if matches_hints(key) {
                factor = factor.max(if is_leaf { CORE } else { 0.7 });
            } else if traits.salience == Salience::Unusual
                || (record.is_relevant && matches_hints(raw))
            {
                factor = factor.max(0.6);
            }
            if record.is_example && is_leaf && is_small {
                factor = CORE;
            } else if traits.is_constant && !record.is_example {
                factor *= if role == Role::State { 0.4 } else { 0.1 };
            } else if stand_ins > 0 && is_small {
                (factor, stand_ins) = (CORE, stand_ins - 1);
            }
        }
        let is_short_record = record.profile.is_log && record.bytes <= SMALL_BYTES;
        let is_bulk = value.len() * 4 >= input.main.end - input.main.start;
        let least = if noise.is_some() { Salience::Failure } else { Salience::Exceptional };
        if traits.salience >= least || is_short_record || is_bulk {
            factor = CORE;
        }
        if record.holds_main {
            factor = match role {
                _ if input.main.is(value) && is_leaf => PROSE,
                _ if input.main.is_within(value) || input.main.is(value) => CORE,
                Role::Cursor | Role::Columns if value.len() <= input.room / 2 => ESSENTIAL,
                // The order settles which are shown when there is no room for all.
                _ if is_small && noise.is_none() => {
                    ENVELOPE * (1.0 + factor) / (1.0 + float(member.at.index) / 64.0)
                }
                _ if is_small && !is_leaf => ENVELOPE,
                _ if noise.is_some() => factor,
                _ if is_leaf || (value.len() <= input.room && value.children <= 5) => PROSE,
                _ => 0.8,
            };
        }
        factors.push(factor);
    }
    let greatest = factors.iter().copied().fold(0.0, f32::max).min(CORE);
    factors.into_iter().map(|factor| factor / greatest).collect()
}

/// The factor of a member that seldom tells a reader anything.
fn noise_factor(role: Role, key: &[u8], raw: &[u8]) -> Option<f32> {
    let text = unquoted(raw);
    let is_url = (text.starts_with(b"https://") || text.starts_with(b"http://"))
        && text.len() <= SMALL_BYTES
        && !text.contains(&b' ');
    match raw {
        _ if role == Role::Internal || (is_url && text.contains(&b'{')) => Some(0.02),
        b"null" | b"\"\"" | b"[]" | b"{}" => Some(0.08),
        _ if !is_url || role != Role::Other => None,
        _ if matches!(key, b"html_url" | b"web_url" | b"url" | b"link" | b"href") => Some(0.2),
        _ => Some(0.05),
    }
}
