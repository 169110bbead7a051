//! The form in which each result was first sent to a model.

use std::time::{Duration, SystemTime};

use rusqlite::{OptionalExtension, params};

use crate::database::millis;
use crate::error::StoreError;
use crate::{ResultId, Store};

/// A form is dropped after this long without being asked for.
pub(crate) const FORM_LIFETIME: Duration = Duration::from_hours(90 * 24);

/// Recording a use at most this often keeps most requests from writing anything.
const TOUCH_INTERVAL: Duration = Duration::from_hours(24);

/// A form as it was stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredForm {
    /// The form, which the store does not interpret.
    pub form: String,
    /// It refers to a result that is no longer stored.
    pub is_orphan: bool,
}

impl Store {
    /// The form under each of `keys`, where there is one.
    pub fn forms(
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

    /// Stores `form` under `key`, unless another got there first. If so, returns that one.
    pub fn put_form(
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
