//! Results, whose payloads go in chunks so that no command holds the server up.

use std::io::Write;
use std::time::SystemTime;

use weir_policy::{Allowance, Cap};

use super::{Valkey, milliseconds, script};
use crate::error::Result;
use crate::results::{FREE_REPEATS, PAGES_PER_CURSOR};
use crate::{
    Charge, ChargeOutcome, CursorEntry, Payload, ResultId, Results, StoreError, StoredResult,
    millis,
};

/// As in `keys.lua`.
const CHUNK: usize = 512 * 1024;

/// The size, the record, the cursor, what was spent, and the request's earlier cap.
type Row = (u64, String, String, (u64, u64, u64), Option<(u64, u64)>);

impl Results for Valkey {
    fn put(
        &self,
        id: ResultId,
        payload: &Payload,
        record: &str,
        next_cursor: CursorEntry<'_>,
        now: SystemTime,
    ) -> Result<()> {
        let size = payload.len() as u64;
        let max_bytes = self.retention.bytes.checked_sub(size).ok_or(StoreError::TooLarge(size))?;
        // Evicting before the upload as well lets a server with little free memory accept it.
        if self.record(id, now)?.is_none() {
            self.evict_to(max_bytes, now)?;
        }
        let upload = hex::encode(rand::random::<[u8; 16]>());
        let chunks = payload.chunks(CHUNK).chain(payload.is_empty().then_some(&[][..]));
        let mut count = 0_usize;
        for chunk in chunks {
            self.pool.run::<()>(script!("upload").arg(&upload).arg(count).arg(chunk))?;
            count += 1;
        }
        if payload.is_damaged() {
            return Err(StoreError::PayloadLost);
        }
        self.pool.run(
            script!("put")
                .arg((id.to_string(), &upload, count, size, record))
                .arg((next_cursor.key, next_cursor.cursor))
                .arg((max_bytes, millis(now), milliseconds(self.retention.ttl)))
                .arg((next_cursor.page.unwrap_or_default(), PAGES_PER_CURSOR)),
        )
    }

    fn find(
        &self,
        id: ResultId,
        cursor_key: &[u8],
        request: &[u8],
        now: SystemTime,
    ) -> Result<Option<StoredResult>> {
        let args = (id.to_string(), cursor_key, request, millis(now));
        let row: Option<Row> = self.pool.run(script!("find").arg(args))?;
        let Some((size, record, cursor, spent, cap)) = row else { return Ok(None) };
        let payload = self.cache.get_or_download(id, size, now, || self.download(id, size))?;
        let cap = cap.map(|(bytes, items)| Cap { bytes, items });
        Ok(payload.map(|payload| StoredResult {
            payload,
            record,
            cursor,
            spent: allowance(spent),
            cap,
        }))
    }

    fn pages(&self, id: ResultId, cursor_key: &[u8], now: SystemTime) -> Result<Vec<String>> {
        let args = (id.to_string(), cursor_key, millis(now));
        let lines: Option<String> = self.pool.run(script!("pages").arg(args))?;
        Ok(lines.unwrap_or_default().lines().map(str::to_owned).collect())
    }

    fn charge(&self, charge: &Charge<'_>, now: SystemTime) -> Result<ChargeOutcome> {
        let Charge { result, request, cap, cost, limit, next_cursor } = *charge;
        let (outcome, spent): (String, _) = self.pool.run(
            script!("charge")
                .arg((result.to_string(), request, next_cursor.key, next_cursor.cursor))
                .arg((cap.bytes, cap.items, FREE_REPEATS, millis(now)))
                .arg(&[cost.bytes, cost.items, cost.pages, limit.bytes, limit.items, limit.pages])
                .arg((next_cursor.page.unwrap_or_default(), PAGES_PER_CURSOR)),
        )?;
        Ok(match &*outcome {
            "paid" | "free" => {
                ChargeOutcome::Accepted { free: outcome == "free", spent: allowance(spent) }
            }
            "declined" => ChargeOutcome::Declined(allowance(spent)),
            _ => ChargeOutcome::Stale,
        })
    }

    fn bytes(&self) -> Result<u64> {
        self.pool.run(&script!("bytes"))
    }

    fn maintain(&self, now: SystemTime) -> Result<()> {
        let dir = self.spooler.dir();
        dir.sweep(now);
        self.cache.trim(now);
        self.evict_to(self.retention.bytes, now)?;
        // A server that is full, or is only a replica, still answers reads.
        self.pool.run::<()>(script!("upload").arg(("probe", 0, "")))?;
        dir.probe()
    }
}

impl Valkey {
    fn record(&self, id: ResultId, now: SystemTime) -> Result<Option<String>> {
        self.pool.run(script!("record").arg((id.to_string(), millis(now))))
    }

    fn evict_to(&self, max_bytes: u64, now: SystemTime) -> Result<()> {
        self.pool.run(script!("evict").arg((max_bytes, millis(now))))
    }

    /// Returns `None` if the result was dropped during the download, or has lost a chunk.
    fn download(&self, id: ResultId, size: u64) -> Result<Option<Payload>> {
        let mut spool = self.spooler.spool();
        for index in 0..size.div_ceil(CHUNK as u64) {
            let chunk: Option<Vec<u8>> =
                self.pool.run(script!("download").arg((id.to_string(), index, size)))?;
            let Some(chunk) = chunk else { return Ok(None) };
            spool.write_all(&chunk).map_err(|_| StoreError::SpoolFull)?;
        }
        let (payload, _) = spool.finish();
        if payload.len() as u64 == size { Ok(Some(payload)) } else { Err(StoreError::SpoolFull) }
    }
}

fn allowance((bytes, items, pages): (u64, u64, u64)) -> Allowance {
    Allowance { bytes, items, pages }
}
