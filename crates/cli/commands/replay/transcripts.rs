//! The transcripts that `weir replay` reads, and what it says of them.

use std::path::PathBuf;

use anyhow::anyhow;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use weir_replay::{Replayer, TranscriptStats, Transcripts};
use weir_settings::printable;

use super::failure;
use crate::exit::Failure;

/// Replays every conversation, behind a progress bar. It is an error if none has a tool result.
pub(super) fn add(
    replayer: &mut Replayer<'_>,
    paths: &[PathBuf],
) -> Result<TranscriptStats, Failure> {
    let mut transcripts = Transcripts::find(paths).map_err(failure)?;
    let template = "{bar:30} {bytes}/{total_bytes}, {eta} left {wide_msg}";
    let bar = ProgressBar::new(transcripts.total_bytes())
        .with_style(ProgressStyle::with_template(template)?)
        .with_finish(ProgressFinish::AndClear);
    while let Some(conversation) = transcripts.next() {
        let conversation = conversation.map_err(failure)?;
        bar.set_message(printable(&conversation.name).into_owned());
        replayer.add_conversation(&conversation).map_err(failure)?;
        bar.set_position(transcripts.bytes_read());
    }
    let stats = transcripts.into_stats();
    if stats.results == 0 {
        let causes = ["the transcripts hold no tool result".to_owned()].into_iter();
        let causes: Vec<_> = causes.chain(unknown_files(&stats)).collect();
        return Err(Failure::usage(anyhow!(causes.join("; "))));
    }
    Ok(stats)
}

/// The lines that tell what was read, and what was not.
pub(super) fn summary(stats: &TranscriptStats) -> impl Iterator<Item = String> {
    let TranscriptStats {
        files,
        conversations,
        results,
        labelled,
        cut_by_runtime,
        broken_lines,
        ..
    } = stats;
    let skipped: usize = stats.skipped_events.values().sum();
    let counts = [
        format!(
            "Transcripts: {files}. Conversations: {conversations}. Results: {results} ({labelled} with labels, {cut_by_runtime} already cut by a runtime)."
        ),
        format!("Other events skipped: {skipped}. Broken lines skipped: {broken_lines}."),
    ];
    counts.into_iter().chain(unknown_files(stats).map(|file| format!("note: {file}")))
}

fn unknown_files(stats: &TranscriptStats) -> impl Iterator<Item = String> {
    stats.unknown_files.iter().map(|path| format!("{} is in no known format", printable(path)))
}
