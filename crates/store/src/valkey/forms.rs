//! First forms.

use std::collections::HashSet;
use std::time::SystemTime;

use redis::ToRedisArgs;

use super::eviction::{Eviction, Kind};
use super::keys::Partition;
use super::registration::FORMAT;
use super::script::script;
use super::{Valkey, milliseconds};
use crate::compression::Codec;
use crate::error::Result;
use crate::forms::{EPOCHS, FORM_OVERHEAD, RENEW_INTERVAL};
use crate::{FormEntry, Forms, ResultId, StoreError, StoredForm, millis};

impl Forms for Valkey {
    fn forms(&self, keys: &[[u8; 32]], now: SystemTime) -> Result<Vec<Option<StoredForm>>> {
        let partition = |key: &[u8; 32]| self.pool.partitions.of_hash(key);
        let found: Vec<Option<(Vec<u8>, String)>> =
            self.pool.run_for(keys, partition, |partition, keys| {
                let ids: Vec<_> = keys.iter().map(hex::encode).collect();
                let args = (millis(now), FORM_OVERHEAD, milliseconds(RENEW_INTERVAL), &ids);
                script!("forms/common", "forms/get").call(form_keys(partition, &ids), args)
            })?;
        let result = |id: &str| hex::decode_to_array(id).ok().map(ResultId);
        let results: Vec<_> = found.iter().flatten().filter_map(|(_, id)| result(id)).collect();
        let (mut exist, mut codec) = (self.exist(&results, now)?.into_iter(), Codec::default());
        let mut stored = |(form, id): (Vec<u8>, String)| {
            let is_orphan = result(&id).is_some() && exist.next() != Some(true);
            Ok(StoredForm { form: decompress(&mut codec, form)?, is_orphan })
        };
        found.into_iter().map(|found| found.map(&mut stored).transpose()).collect()
    }

    fn put_forms(&self, forms: &[FormEntry<'_>], now: SystemTime) -> Result<Vec<String>> {
        let (limit, partitions) = (self.retention.forms_bytes, self.pool.partitions);
        let (is_current, mut codec) = (self.format()? == FORMAT, Codec::default());
        let encode = |entry: &FormEntry<'_>| {
            let frame = is_current.then(|| codec.compress(entry.form)).flatten();
            let result = entry.result.map(|id| id.to_string()).unwrap_or_default();
            (
                entry.key,
                (hex::encode(entry.key), frame.unwrap_or_else(|| entry.form.into()), result),
            )
        };
        let rows: Vec<_> = forms.iter().map(encode).collect();
        let epoch_bytes = limit / EPOCHS / partitions.iter().len() as u64;
        let earlier: Vec<Option<Vec<u8>>> = self.pool.run_for(
            &rows,
            |(key, _)| partitions.of_hash(key),
            |partition, rows| {
                let rows: Vec<_> = rows.iter().map(|(_, row)| row).collect();
                let ids: Vec<_> = rows.iter().map(|(id, ..)| id.clone()).collect();
                let args = (millis(now), FORM_OVERHEAD, epoch_bytes, rows);
                script!("forms/common", "forms/put").call(form_keys(partition, &ids), args)
            },
        )?;

        if !is_current {
            self.index_some_old_forms(now)?;
        }
        let added = rows.iter().map(|(_, (_, form, _))| form.len() as u64 + FORM_OVERHEAD).sum();
        let keep: HashSet<_> = rows.into_iter().map(|(_, (id, ..))| id).collect();
        Eviction { kind: Kind::Forms, limit, added, keep: &keep }.run(&self.pool, now)?;
        let stored = |(entry, earlier): (&FormEntry<'_>, _)| match earlier {
            Some(earlier) => decompress(&mut codec, earlier),
            None => Ok(entry.form.to_owned()),
        };
        forms.iter().zip(earlier).map(stored).collect()
    }
}

impl Valkey {
    /// The store's format, which is known once a connection has registered.
    fn format(&self) -> Result<u32> {
        if self.pool.registration.format() == 0 {
            self.pool.register()?;
        }
        Ok(self.pool.registration.format())
    }
}

/// The keys that `lua/forms/common.lua` names.
pub(super) fn form_keys(partition: Partition, ids: &[String]) -> impl ToRedisArgs {
    let forms = ids.iter().map(|id| partition.form(id));
    partition.form_indexes().into_iter().chain(forms).collect::<Vec<_>>()
}

fn decompress(codec: &mut Codec, stored: Vec<u8>) -> Result<String> {
    codec.decompress(stored).ok_or_else(|| StoreError::Damaged("a form is unreadable".to_owned()))
}
