//! The table of first forms.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, params};

use super::database::{execute, query_value};
use super::{Embedded, integrity};
use crate::error::Result;
use crate::forms::TOUCH_INTERVAL;
use crate::{Forms, ResultId, StoredForm, millis};

impl Forms for Embedded {
    fn forms(&self, keys: &[[u8; 32]], now: SystemTime) -> Result<Vec<Option<StoredForm>>> {
        let mut to_touch = Vec::new();
        let rows: Vec<_> = self.database.read(|db| {
            let mut find = db.prepare_cached(
                "SELECT form, result, size, used_at
                 FROM forms LEFT JOIN results ON id = result AND expires_at > ?2 WHERE key = ?1",
            )?;
            let find = |key| {
                find.query_row(params![key, millis(now)], |row| {
                    if row.get::<_, i64>(3)? < millis(now - TOUCH_INTERVAL) {
                        to_touch.push(key);
                    }
                    Ok((integrity::json(row, 0)?, row.get(1)?, row.get(2)?))
                })
                .optional()
            };
            Ok(keys.iter().map(find).collect::<Result<_, _>>()?)
        })?;
        if !to_touch.is_empty() {
            let touched = self.database.write(|db| {
                let sql = "UPDATE forms SET used_at = ? WHERE key = ?";
                to_touch.iter().try_for_each(|key| execute(db, sql, (millis(now), key)).map(drop))
            });
            // The forms are still returned: a failed timestamp must not change a model's history.
            if let Err(error) = touched {
                tracing::warn!(%error, "cannot renew stored forms");
            }
        }
        let stored = |(form, result, size): (String, Option<[u8; 12]>, Option<i64>)| {
            let is_whole =
                |id| size.is_some_and(|size| self.has_payload(ResultId(id), size.unsigned_abs()));
            StoredForm { form, is_orphan: result.is_some_and(|id| !is_whole(id)) }
        };
        Ok(rows.into_iter().map(|row| row.map(stored)).collect())
    }

    fn put_form(
        &self,
        key: &[u8; 32],
        form: &str,
        result: Option<ResultId>,
        now: SystemTime,
    ) -> Result<Option<String>> {
        self.database.write(|db| {
            let earlier = query_value(db, "SELECT form FROM forms WHERE key = ?", [key])?;
            if earlier.is_none() {
                let row = params![key, form, result.map(|id| id.0), millis(now)];
                execute(db, "INSERT INTO forms VALUES (?, ?, ?, ?)", row)?;
            }
            Ok(earlier)
        })
    }
}
