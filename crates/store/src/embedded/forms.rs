//! The table of first forms.

use std::collections::HashSet;
use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction, params};

use super::database::{execute, query_value, to_sql};
use super::eviction::evict_forms;
use super::schema::{self, COMPRESSED_FORMS};
use super::{Embedded, integrity};
use crate::compression::Codec;
use crate::error::Result;
use crate::forms::{EPOCHS, FORM_OVERHEAD, RENEW_INTERVAL};
use crate::{FormEntry, Forms, ResultId, StoredForm, millis};

impl Forms for Embedded {
    fn forms(&self, keys: &[[u8; 32]], now: SystemTime) -> Result<Vec<Option<StoredForm>>> {
        let (mut codec, mut to_renew) = (Codec::default(), Vec::new());
        let rows: Vec<_> = self.database.read(|db| {
            let sql = "SELECT max(epoch_at, ?) FROM totals";
            let due: Option<i64> = query_value(db, sql, [millis(now - RENEW_INTERVAL)])?;
            let mut find = db.prepare_cached(
                "SELECT coalesce(compressed, form), result, size, used_at
                 FROM forms LEFT JOIN results ON id = result AND expires_at > ?2 WHERE key = ?1",
            )?;
            let find = |key| {
                find.query_row(params![key, millis(now)], |row| {
                    if Some(row.get(3)?) <= due {
                        to_renew.push(key);
                    }
                    Ok((integrity::form(row, 0, &mut codec)?, row.get(1)?, row.get(2)?))
                })
                .optional()
            };
            Ok(keys.iter().map(find).collect::<Result<_, _>>()?)
        })?;
        self.renew(&to_renew, now);
        let stored = |(form, result, size): (String, Option<[u8; 12]>, Option<i64>)| {
            let is_whole =
                |id| size.is_some_and(|size| self.has_payload(ResultId(id), size.unsigned_abs()));
            StoredForm { form, is_orphan: result.is_some_and(|id| !is_whole(id)) }
        };
        Ok(rows.into_iter().map(|row| row.map(stored)).collect())
    }

    fn put_forms(&self, forms: &[FormEntry<'_>], now: SystemTime) -> Result<Vec<String>> {
        let (mut codec, limit) = (Codec::default(), self.retention.forms_bytes);
        let frames: Vec<_> = forms.iter().map(|entry| codec.compress(entry.form)).collect();
        let keys: HashSet<_> = forms.iter().map(|entry| entry.key).collect();
        self.database.write(|db| {
            let mut find =
                db.prepare_cached("SELECT coalesce(compressed, form) FROM forms WHERE key = ?")?;
            let (mut stored, mut added) = (Vec::new(), 0);
            let compresses = schema::format(db)? >= COMPRESSED_FORMS;
            for (entry, frame) in forms.iter().zip(&frames) {
                let first = find.query_row([entry.key], |row| integrity::form(row, 0, &mut codec));
                let first = first.optional()?;
                if first.is_none() {
                    let frame = frame.as_deref().filter(|_| compresses);
                    added += insert(db, entry, frame, now)? + FORM_OVERHEAD;
                }
                stored.push(first.unwrap_or_else(|| entry.form.to_owned()));
            }
            execute(db, "UPDATE totals SET epoch_bytes = epoch_bytes + ?", [to_sql(added)])?;
            let next_epoch =
                "UPDATE totals SET epoch_at = ?, epoch_bytes = 0 WHERE epoch_bytes > ?";
            execute(db, next_epoch, [millis(now), to_sql(limit / EPOCHS)])?;
            evict_forms(db, (limit, added), |key| keys.contains(key), now)?;
            Ok(stored)
        })
    }
}

impl Embedded {
    /// A failure is only logged, because it must not keep a model's history from its forms.
    fn renew(&self, keys: &[&[u8; 32]], now: SystemTime) {
        if keys.is_empty() {
            return;
        }
        let renewed = self.database.write(|db| {
            let sql = "UPDATE forms SET used_at = ? WHERE key = ?";
            keys.iter().try_for_each(|key| execute(db, sql, (millis(now), key)).map(drop))
        });
        if let Err(error) = renewed {
            tracing::warn!(%error, "cannot renew stored forms");
        }
    }
}

/// Stores `frame` if there is one, or else the form's text. Returns the size of what it stored.
fn insert(
    db: &Transaction<'_>,
    FormEntry { key, form, result }: &FormEntry<'_>,
    frame: Option<&[u8]>,
    now: SystemTime,
) -> Result<u64> {
    let (result, used_at) = (result.map(|id| id.0), millis(now));
    if let Some(frame) = frame {
        let sql = "INSERT INTO forms VALUES (?, '', ?, ?, ?)";
        execute(db, sql, params![key, result, used_at, frame])?;
    } else {
        let sql = "INSERT INTO forms (key, form, result, used_at) VALUES (?, ?, ?, ?)";
        execute(db, sql, params![key, form, result, used_at])?;
    }
    Ok(frame.map_or(form.len(), <[u8]>::len) as u64)
}
