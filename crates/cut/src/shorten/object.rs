//! Shares a room among the fields of an object, so that a huge one cannot push the others out.

use weir_json::{Entry, Node, Position, ValueKind, pointer};

use super::{Fragment, Shortener};
use crate::page::Cut;
use crate::sort;

/// A shortened field is worth its entry in the notice only if it can keep about this much.
const WORTH_KEEPING: usize = 48;

/// A field, and the room that its value needs to stay whole.
struct Claim<'a> {
    field: Entry<'a>,
    size: usize,
}

/// The room that a field's key and comma take.
fn overhead(field: &Entry<'_>) -> usize {
    field.key_room() + 1
}

impl<'a> Shortener<'a> {
    /// The fields of `node` without their braces. The caller has kept room for a cut at `path`.
    pub(super) fn fields(&self, node: Node, path: &str, room: usize) -> Fragment {
        let fields = self.tree.children(node);
        let find_holder = || fields.clone().find(|field| self.holds_main(field.value));
        let holder = self.holds_main(node).then(find_holder).flatten();
        let others = fields.filter(|field| !self.holds_main(field.value));

        let mut parts = Vec::new();
        let mut left = room;
        if let Some(holder) = holder.filter(|holder| overhead(holder) < room) {
            left -= overhead(&holder);
            let share = self.main_share(others.clone(), left);
            let fragment = self.fit(holder.value, &pointer::child(path, &holder), share);
            left -= fragment.cost();
            parts.push((holder, fragment));
        }
        parts.extend(self.share(others, path, left));
        assemble(parts, path, node.children)
    }

    /// Those of an item's fields that were asked for, in the source's order.
    pub(super) fn chosen_fields(&self, item: Node) -> Vec<Entry<'a>> {
        let found = self.only.iter().filter_map(|(name, key)| {
            let value = pointer::field(self.tree, item, name)?;
            Some(Entry { at: Position::default(), key: key.as_bytes(), value })
        });
        let mut fields: Vec<_> = found.collect();
        sort::ascending(&mut fields, |field| field.value.start);
        fields
    }

    /// As much of an item's chosen fields as costs at most `room`.
    pub(super) fn reduced(&self, item: Node, path: &str, room: usize) -> Fragment {
        let fields = self.chosen_fields(item);
        let Some(inside) = room.checked_sub(Cut::room(path, fields.len()) + 2) else {
            return Fragment::default();
        };
        let parts = Self { only: &[], ..*self }.share(fields.iter().copied(), path, inside);
        assemble(parts, path, fields.len()).enclosed(b'{', b'}')
    }

    /// The room for the field that holds the main part: all that the others leave, if they can
    /// stay whole, and otherwise a fair share.
    fn main_share(&self, others: impl Iterator<Item = Entry<'a>> + Clone, room: usize) -> usize {
        let least = (room / 8).max(160).min(room);
        let left_by_whole = others.clone().try_fold(room - least, |left, field| {
            let left = left.checked_sub(overhead(&field))?;
            Some(left - self.tree.size(field.value, left)?)
        });
        if let Some(left) = left_by_whole {
            return least + left;
        }

        let rivals = others.filter(|field| field.value.len() > room / 2).take(2).count();
        let fair = room / (1 + rivals.max(1));
        // An item that is shortened here is not shown again, so make way for the first one.
        let first_item = self.main.filter(|(main, _)| !main.is_text()).and_then(|(main, _)| {
            let first = main.entries(self.tree, <_>::default()).next()?;
            let frame = Cut::room(&main.path, main.total) + 2 + first.key_room();
            Some(frame + self.tree.size(first.value, (room - room / 8).checked_sub(frame)?)?)
        });
        fair.max(first_item.unwrap_or(0))
    }

    /// Gives each field what it needs or an equal share of what is left, the smallest first.
    fn share(
        &self,
        fields: impl Iterator<Item = Entry<'a>> + Clone,
        path: &str,
        room: usize,
    ) -> Vec<(Entry<'a>, Fragment)> {
        let Some(mut claims) = self.claims(fields.clone(), path, room) else {
            return self.small_fields(fields, room);
        };
        sort::ascending(&mut claims, |claim| claim.size);
        let mut left = room - claims.iter().map(|claim| overhead(&claim.field)).sum::<usize>();
        let mut wanted: usize = claims.iter().map(|claim| claim.size).sum();
        let mut parts = Vec::with_capacity(claims.len());
        for (served, Claim { field, size }) in claims.iter().enumerate() {
            let share = if wanted <= left { *size } else { left / (claims.len() - served) };
            let fragment = self.fit(field.value, &pointer::child(path, field), share);
            (left, wanted) = (left - fragment.cost(), wanted - size);
            parts.push((*field, fragment));
        }
        parts
    }

    /// Every field's claim, unless there are too many for each to show something.
    fn claims(
        &self,
        fields: impl Iterator<Item = Entry<'a>>,
        path: &str,
        room: usize,
    ) -> Option<Vec<Claim<'a>>> {
        let mut left = room;
        fields
            .map(|field| {
                let size =
                    self.tree.size(field.value, room).unwrap_or(field.value.len().max(room + 1));
                let shortened = Cut::room(path, size) + field.key.len() + WORTH_KEEPING;
                let stays_whole = self.tree.kind(field.value) == ValueKind::Scalar && size <= room;
                let least = if stays_whole { size } else { size.min(shortened) };
                left = left.checked_sub(overhead(&field) + least)?;
                Some(Claim { field, size })
            })
            .collect()
    }

    /// A leading run of whole fields, passing over the large ones.
    fn small_fields(
        &self,
        fields: impl Iterator<Item = Entry<'a>>,
        room: usize,
    ) -> Vec<(Entry<'a>, Fragment)> {
        let mut left = room;
        let small = fields.filter_map(|field| {
            Some((field, self.whole(field.value, (room / 4).checked_sub(overhead(&field))?)?))
        });
        let leading = small.map_while(|(field, fragment)| {
            left = left.checked_sub(overhead(&field) + fragment.cost())?;
            Some((field, fragment))
        });
        leading.collect()
    }
}

/// Joins the kept fields. If any is gone with no cut of its own, the object gets one.
fn assemble(mut parts: Vec<(Entry<'_>, Fragment)>, path: &str, total: usize) -> Fragment {
    sort::ascending(&mut parts, |(field, _)| field.value.start);
    let (mut object, mut shown, mut accounted) = (Fragment::default(), 0, 0);
    for (field, fragment) in parts {
        shown += usize::from(!fragment.json.is_empty());
        accounted += usize::from(fragment.cost() > 0);
        object.push(&field, fragment, b',');
    }
    if accounted < total {
        object.note_cut(path, shown, total);
    }
    object
}
