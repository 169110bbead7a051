//! The hashing behind a result's fingerprint. Stored forms are keyed by it, so it must not change.

use sha2::{Digest, Sha256};
use weir_cut::Span;

/// Hashes what `value` means, and not how a client happened to spell it.
pub(super) fn hash_value(value: Span<'_>, hash: &mut Sha256) {
    let mut members: Vec<_> =
        value.members().filter(|member| member.value.raw() != "null").collect();
    members.sort_by(|a, b| a.name.cmp(&b.name));
    hash.update(&value.raw()[..1]);
    for member in members {
        hash_text(member.name.as_bytes(), hash);
        hash_value(member.value, hash);
    }
    value.elements().for_each(|element| hash_value(element, hash));
    let is_container = value.is_object() || value.is_array();
    hash_text(
        value.as_str().as_deref().unwrap_or(if is_container { "" } else { value.raw() }).as_bytes(),
        hash,
    );
}

pub(super) fn hash_text(text: &[u8], hash: &mut Sha256) {
    hash.update((text.len() as u64).to_le_bytes());
    hash.update(text);
}
