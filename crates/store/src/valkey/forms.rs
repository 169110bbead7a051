//! First forms, which the server itself expires.

use std::time::SystemTime;

use super::{Valkey, milliseconds, script};
use crate::error::Result;
use crate::forms::{FORM_LIFETIME, TOUCH_INTERVAL};
use crate::{Forms, ResultId, StoredForm, millis};

/// The most forms that one script looks up, so that a long history does not hold the server up.
const BATCH: usize = 256;

impl Forms for Valkey {
    fn forms(&self, keys: &[[u8; 32]], now: SystemTime) -> Result<Vec<Option<StoredForm>>> {
        let times = (millis(now), milliseconds(FORM_LIFETIME), milliseconds(TOUCH_INTERVAL));
        let mut forms = Vec::with_capacity(keys.len());
        for batch in keys.chunks(BATCH) {
            let names: Vec<_> = batch.iter().map(hex::encode).collect();
            let found: Vec<Option<(String, bool)>> =
                self.pool.run(script!("forms").arg(times).arg(names))?;
            let stored = |(form, is_orphan)| StoredForm { form, is_orphan };
            forms.extend(found.into_iter().map(|found| found.map(stored)));
        }
        Ok(forms)
    }

    fn put_form(
        &self,
        key: &[u8; 32],
        form: &str,
        result: Option<ResultId>,
        _: SystemTime,
    ) -> Result<Option<String>> {
        let result = result.map(|id| id.to_string()).unwrap_or_default();
        let args = (hex::encode(key), form, result, milliseconds(FORM_LIFETIME));
        self.pool.run(script!("put_form").arg(args))
    }
}
