//! What `weir store stats` shows, as text and as JSON.

use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;
use serde::Serialize;
use weir_settings::{ByteSize, printable};
use weir_store::{Occupancy, StoreStats, Volume};

use super::LimitArgs;
use crate::layout::{counted, size, table};

#[derive(Debug, Default, Serialize)]
pub(crate) struct Report {
    #[serde(skip)]
    location: String,
    /// `None` if there is no store.
    format: Option<u32>,
    needs_migration: bool,
    results: Entries,
    forms: Entries,
    sessions: u64,
    volumes: Vec<Volume>,
    pub(crate) warnings: Vec<String>,
}

/// An [`Occupancy`] whose limit may be unknown.
#[derive(Debug, Default, Serialize)]
struct Entries {
    count: u64,
    bytes: u64,
    limit: Option<u64>,
    evicted: u64,
}

impl Report {
    pub(super) fn new(location: String, stats: Option<StoreStats>, limits: LimitArgs) -> Self {
        let Some(mut stats) = stats else { return Self { location, ..Self::default() } };
        if limits.store_bytes.and(limits.forms_bytes).is_none() {
            for volume in &mut stats.volumes {
                volume.needed_bytes = None;
            }
        }
        Self {
            location,
            format: Some(stats.format),
            needs_migration: stats.needs_migration,
            results: Entries::new(stats.results, limits.store_bytes),
            forms: Entries::new(stats.forms, limits.forms_bytes),
            sessions: stats.sessions,
            warnings: stats.warnings(),
            volumes: stats.volumes,
        }
    }
}

impl Entries {
    fn new(Occupancy { count, bytes, evicted, .. }: Occupancy, limit: Option<ByteSize>) -> Self {
        Self { count, bytes, limit: limit.map(|limit| limit.0), evicted }
    }

    fn row(&self, name: &str) -> [String; 5] {
        let limit = self.limit.map_or_else(|| "-".to_owned(), |it| ByteSize(it).to_string());
        let [count, evicted] = [self.count, self.evicted].map(|it| HumanCount(it).to_string());
        [name.to_owned(), count, size(self.bytes), limit, evicted]
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { location, results, forms, .. } = self;
        let Some(format) = self.format else {
            return writeln!(f, "There is no store {location} yet.");
        };
        let sessions = counted(self.sessions, "live session");
        writeln!(f, "The store {location} has format {format}, and {sessions}.")?;
        let headings = ["KIND", "COUNT", "SIZE", "LIMIT", "EVICTED"].map(str::to_owned);
        table(f, headings, [results.row("Results"), forms.row("First forms")].into_iter())?;
        writeln!(f)?;
        self.volumes.iter().try_for_each(|it| volume(f, it))?;
        if results.limit.and(forms.limit).is_none() {
            writeln!(f, "A store does not record its limits. Give --config to check them too.")?;
        }
        self.warnings.iter().try_for_each(|it| writeln!(f, "\nWarning: {}.", printable(it)))
    }
}

fn volume(f: &mut Formatter<'_>, volume: &Volume) -> fmt::Result {
    let name = if volume.eviction_policy.is_some() { "Server" } else { "Disk" };
    write!(f, "{name}: {} used", size(volume.used_bytes))?;
    match volume.capacity_bytes.zip(volume.fill()) {
        Some((capacity, fill)) => write!(f, " of {} ({:.0}%)", size(capacity), fill * 100.0)?,
        None => write!(f, ", no maxmemory")?,
    }
    if let Some(policy) = &volume.eviction_policy {
        write!(f, ", {}", printable(policy))?;
    }
    if let Some(needed) = volume.needed_bytes {
        write!(f, "; the limits need {}", size(needed))?;
    }
    writeln!(f, ".")
}
