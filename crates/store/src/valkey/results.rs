//! Results, whose payloads go in chunks so that no command holds a server up.

use std::collections::HashSet;
use std::io::Write;
use std::time::SystemTime;

use redis::{ToRedisArgs, Value};
use weir_policy::{Allowance, Cap};

use super::eviction::{Eviction, Kind};
use super::script::{Command, script};
use super::{Valkey, milliseconds};
use crate::error::Result;
use crate::results::{FREE_REPEATS, PAGES_PER_CURSOR, size_within};
use crate::{
    Charge, ChargeOutcome, CursorEntry, Payload, ResultEntry, ResultId, Results, StoreError,
    StoredResult, millis,
};

/// As in `lua/results/common.lua`.
const CHUNK: usize = 512 * 1024;

/// About the most bytes of payloads in one round trip.
const PIPELINE_BYTES: usize = 4 * CHUNK;

/// How long the server keeps an upload that has stopped, in milliseconds.
const UPLOAD_LIFETIME: u64 = 60_000;

/// The size, the record, the cursor, what was spent, and the request's earlier cap.
type Row = (u64, String, String, (u64, u64, u64), Option<(u64, u64)>);

impl Results for Valkey {
    fn put(&self, results: &[ResultEntry<'_>], keep: &[ResultId], now: SystemTime) -> Result<()> {
        let limit = self.retention.bytes;
        let added = size_within(results, limit)?;
        let ids = results.iter().map(|result| &result.id);
        let keep: HashSet<_> = ids.chain(keep).map(ResultId::to_string).collect();
        let evict = |limit| {
            Eviction { kind: Kind::Results, limit, added, keep: &keep }.run(&self.pool, now)
        };
        // Evicting before a large upload as well lets a server with little free memory accept it.
        if added > CHUNK as u64 {
            let stored = self.exist(&results.iter().map(|it| it.id).collect::<Vec<_>>(), now)?;
            let new = results.iter().zip(stored).filter(|(_, is_stored)| !is_stored);
            evict(limit - new.map(|(result, _)| result.payload.len() as u64).sum::<u64>())?;
        }
        self.upload(results, now)?;
        evict(limit).map(drop)
    }

    fn find(
        &self,
        id: ResultId,
        cursor_key: &[u8],
        request: &[u8],
        now: SystemTime,
    ) -> Result<Option<StoredResult>> {
        let args = (id.to_string(), cursor_key, request, millis(now));
        let find = script!("results/common", "results/find").call(self.result_keys(id), args);
        let row: Option<Row> = self.pool.run(find)?;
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
        let pages = script!("results/common", "results/pages").call(self.result_keys(id), args);
        let lines: Option<String> = self.pool.run(pages)?;
        Ok(lines.unwrap_or_default().lines().map(str::to_owned).collect())
    }

    fn annex(&self, id: ResultId, now: SystemTime) -> Result<Option<String>> {
        self.pool
            .run(script!("results/common", "results/annex").call(self.result_keys(id), millis(now)))
    }

    fn swap_annex(&self, id: ResultId, expected: &str, new: &str, now: SystemTime) -> Result<bool> {
        let swap = script!("results/common", "results/swap_annex");
        self.pool.run(swap.call(self.result_keys(id), (millis(now), expected, new)))
    }

    fn charge(&self, charge: &Charge<'_>, now: SystemTime) -> Result<ChargeOutcome> {
        let Charge { result, request, cap, cost, limit, next_cursor } = *charge;
        let args = (
            (result.to_string(), request, cap.bytes, cap.items, FREE_REPEATS, millis(now)),
            (cost.bytes, cost.items, cost.pages, limit.bytes, limit.items, limit.pages),
            cursor_args(next_cursor),
        );
        let charge =
            script!("results/common", "results/charge").call(self.result_keys(result), args);
        let (outcome, spent): (String, _) = self.pool.run(charge)?;
        Ok(match &*outcome {
            "paid" | "free" => {
                ChargeOutcome::Accepted { free: outcome == "free", spent: allowance(spent) }
            }
            "declined" => ChargeOutcome::Declined(allowance(spent)),
            _ => ChargeOutcome::Stale,
        })
    }
}

impl Valkey {
    /// Whether each result is stored with all of its payload.
    pub(super) fn exist(&self, ids: &[ResultId], now: SystemTime) -> Result<Vec<bool>> {
        let partition = |&id: &ResultId| self.pool.partitions.of_result(id);
        self.pool.run_for(ids, partition, |partition, ids| {
            let ids: Vec<_> = ids.iter().map(ToString::to_string).collect();
            let keys: Vec<_> = ids.iter().flat_map(|id| partition.result(id)).collect();
            let keys = (&partition.result_indexes(), keys);
            script!("results/common", "results/exist").call(keys, (millis(now), ids))
        })
    }

    /// The keys that `lua/results/common.lua` names.
    fn result_keys(&self, id: ResultId) -> Vec<String> {
        let partition = self.pool.partitions.of_result(id);
        partition.result_indexes().into_iter().chain(partition.result(&id.to_string())).collect()
    }

    fn upload(&self, results: &[ResultEntry<'_>], now: SystemTime) -> Result<()> {
        let (mut commands, mut bytes) = (Vec::new(), 0);
        for &ResultEntry { id, payload, record, next_cursor } in results {
            let name = hex::encode(rand::random::<[u8; 16]>());
            let key = self.pool.partitions.of_result(id).upload(&name);
            let mut count = 0_usize;
            for chunk in payload.chunks(CHUNK).chain(payload.is_empty().then_some(&[][..])) {
                if bytes >= PIPELINE_BYTES {
                    self.pool.run_all::<Value>(commands.drain(..))?;
                    bytes = 0;
                }
                commands.extend(upload_chunk(&key, count, chunk));
                (count, bytes) = (count + 1, bytes + chunk.len());
            }
            if payload.is_damaged() {
                return Err(StoreError::PayloadLost);
            }
            let times = (millis(now), milliseconds(self.retention.ttl));
            let args =
                (id.to_string(), count, payload.len(), record, times, cursor_args(next_cursor));
            let keys = (self.result_keys(id), key);
            commands.push(script!("results/common", "results/put").call(keys, args));
        }
        self.pool.run_all::<Value>(commands).map(drop)
    }

    /// Returns `None` if the result was dropped during the download, or has lost a chunk.
    fn download(&self, id: ResultId, size: u64) -> Result<Option<Payload>> {
        let mut spool = self.spooler.spool();
        for index in 0..size.div_ceil(CHUNK as u64) {
            let download = script!("results/common", "results/download");
            let chunk: Option<Vec<u8>> =
                self.pool.run(download.call(self.result_keys(id), (index, size)))?;
            let Some(chunk) = chunk else { return Ok(None) };
            spool.write_all(&chunk).map_err(|_| StoreError::SpoolFull)?;
        }
        let (payload, _) = spool.finish();
        if payload.len() as u64 == size { Ok(Some(payload)) } else { Err(StoreError::SpoolFull) }
    }
}

pub(super) fn upload_chunk(key: &str, index: usize, chunk: &[u8]) -> [Command; 2] {
    [Command::new("HSET", (key, index, chunk)), Command::new("PEXPIRE", (key, UPLOAD_LIFETIME))]
}

/// The arguments of `add_cursor`.
fn cursor_args(entry: CursorEntry<'_>) -> impl ToRedisArgs {
    (entry.key, entry.cursor, entry.page.unwrap_or_default(), PAGES_PER_CURSOR)
}

fn allowance((bytes, items, pages): (u64, u64, u64)) -> Allowance {
    Allowance { bytes, items, pages }
}
