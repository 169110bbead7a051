//! The table of first forms.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, params};

use super::Embedded;
use super::database::{execute, query_value};
use crate::error::Result;
use crate::forms::TOUCH_INTERVAL;
use crate::{Forms, ResultId, StoredForm, millis};

impl Forms for Embedded {
    fn forms(&self, keys: &[[u8; 32]], now: SystemTime) -> Result<Vec<Option<StoredForm>>> {
        let mut to_touch = Vec::new();
        let forms = self.database.read(|db| {
            let mut find = db.prepare_cached(
                "SELECT form, result IS NOT NULL
                     AND NOT EXISTS (SELECT 1 FROM results WHERE id = result AND expires_at > ?2),
                 used_at FROM forms WHERE key = ?1",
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
                let sql = "UPDATE forms SET used_at = ? WHERE key = ?";
                to_touch.iter().try_for_each(|key| execute(db, sql, (millis(now), key)).map(drop))
            });
            // The forms are still returned: a failed timestamp must not change a model's history.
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
