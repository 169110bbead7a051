//! The table of first forms.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, params};

use super::Embedded;
use crate::forms::TOUCH_INTERVAL;
use crate::{Forms, ResultId, StoreError, StoredForm, millis};

impl Forms for Embedded {
    fn forms(
        &self,
        keys: &[[u8; 32]],
        now: SystemTime,
    ) -> Result<Vec<Option<StoredForm>>, StoreError> {
        let mut to_touch = Vec::new();
        let forms = self.database.read(|db| {
            let mut find = db.prepare_cached(
                "SELECT form, result IS NOT NULL AND NOT EXISTS (SELECT 1 FROM results WHERE id = result AND expires_at > ?2), used_at
                 FROM forms WHERE key = ?1",
            )?;
            let find = |key| {
                find.query_row(params![key, millis(now)], |row| {
                    if row.get::<_, i64>(2)? < millis(now - TOUCH_INTERVAL) {
                        to_touch.push(key);
                    }
                    Ok(StoredForm { form: row.get(0)?, is_orphan: row.get(1)? })
                })
                .optional()
            };
            Ok(keys.iter().map(find).collect::<Result<_, _>>()?)
        })?;
        if !to_touch.is_empty() {
            let touched = self.database.write(|db| {
                let mut touch = db.prepare_cached("UPDATE forms SET used_at = ? WHERE key = ?")?;
                Ok(to_touch
                    .iter()
                    .try_for_each(|key| touch.execute(params![millis(now), key]).map(drop))?)
            });
            // The forms were read, and a history must not change for want of a timestamp.
            if let Err(error) = touched {
                tracing::warn!(%error, "cannot renew stored forms");
            }
        }
        Ok(forms)
    }

    fn put_form(
        &self,
        key: &[u8; 32],
        form: &str,
        result: Option<ResultId>,
        now: SystemTime,
    ) -> Result<Option<String>, StoreError> {
        self.database.write(|db| {
            let earlier = db
                .prepare_cached("SELECT form FROM forms WHERE key = ?")?
                .query_row([key], |row| row.get(0))
                .optional()?;
            if earlier.is_none() {
                db.prepare_cached("INSERT INTO forms VALUES (?, ?, ?, ?)")?.execute(params![
                    key,
                    form,
                    result.map(|id| id.0),
                    millis(now)
                ])?;
            }
            Ok(earlier)
        })
    }
}
