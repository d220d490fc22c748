//! A profile's schedule in the Trace Event Format, the JSON that Perfetto reads.

use std::ops::Range;

use super::json::{Json, object};
use crate::profile::Profile;
use crate::schedule::Schedule;
use crate::wording::{counted, grouped};

/// The model has no clock, so a wave is drawn as a millisecond.
const WAVE_MICROSECONDS: u64 = 1000;

/// Past this many blocks, one slice stands for several waves.
const MOST_SLICES: u64 = 16_384;

/// Enough for every real card.
const MOST_MULTIPROCESSORS: usize = 256;
const MOST_SLOTS: usize = 32;

impl Profile {
    /// The schedule as a trace for [Perfetto](https://ui.perfetto.dev): a group of tracks for each
    /// multiprocessor, and a slice for each block. The model has no clock, so a wave is drawn as
    /// a millisecond. Past 16,384 blocks a slice stands for several waves.
    pub fn to_trace(&self) -> String {
        let schedule = self.schedule();
        let mut events = vec![
            name_of(
                "process_name",
                Track::LAUNCH,
                format!("{} (a model: 1 ms is one wave)", schedule.card()),
            ),
            name_of("thread_name", Track::LAUNCH, "launch".to_owned()),
            slice(
                Track::LAUNCH,
                format!("{}{}", self.kernel(), self.chevrons()),
                0..schedule.waves(),
                self.totals().into(),
            ),
        ];
        let stretches = stretches(schedule);
        for multiprocessor in 0..schedule.card().multiprocessors.min(MOST_MULTIPROCESSORS) {
            let track = |slot| Track::of(multiprocessor, slot);
            events.push(name_of(
                "process_name",
                track(0),
                format!("multiprocessor {multiprocessor}"),
            ));
            let blocks_in = |wave| (0..MOST_SLOTS).zip(schedule.blocks_on(multiprocessor, wave));
            events.extend(
                blocks_in(0)
                    .map(|(slot, _)| name_of("thread_name", track(slot), format!("slot {slot}"))),
            );
            for waves in &stretches {
                events.extend(blocks_in(waves.start).map(|(slot, block)| {
                    let blocks = waves.end - waves.start;
                    let name = match blocks {
                        1 => format!("block {block}"),
                        _ => format!("{} from {}", counted(blocks, "block"), grouped(block)),
                    };
                    slice(
                        track(slot),
                        name,
                        waves.clone(),
                        object! { "block": block, "blocks": blocks },
                    )
                }));
            }
        }
        object! { "displayTimeUnit": "ms", "traceEvents": Json::Array(events) }.to_string()
    }
}

/// The waves in runs that are each one slice long. The last is alone, since it may not be full.
fn stretches(schedule: &Schedule) -> Vec<Range<u64>> {
    let last = schedule.waves() - 1;
    let length = match schedule.workload().blocks {
        ..=MOST_SLICES => 1,
        _ => last
            .div_ceil(
                (MOST_SLICES / schedule.blocks_per_wave())
                    .saturating_sub(1)
                    .max(1),
            )
            .max(1),
    };
    let full = (0..last.div_ceil(length)).map(|run| run * length..last.min((run + 1) * length));
    full.chain(std::iter::once(last..last + 1)).collect()
}

/// The format knows processes and threads. Perfetto wants each thread's number to be unique.
#[derive(Clone, Copy)]
struct Track {
    process: usize,
    thread: usize,
}

impl Track {
    const LAUNCH: Self = Self {
        process: 1,
        thread: 1,
    };

    fn of(multiprocessor: usize, slot: usize) -> Self {
        let process = (multiprocessor + 1) * 100;
        Self {
            process,
            thread: process + slot + 1,
        }
    }
}

fn name_of(what: &str, track: Track, name: String) -> Json {
    object! { "ph": "M", "name": what, "pid": track.process, "tid": track.thread, "args": object! { "name": name } }
}

fn slice(track: Track, name: String, waves: Range<u64>, details: Json) -> Json {
    object! {
        "ph": "X",
        "name": name,
        "pid": track.process,
        "tid": track.thread,
        "ts": waves.start.saturating_mul(WAVE_MICROSECONDS),
        "dur": (waves.end - waves.start).saturating_mul(WAVE_MICROSECONDS),
        "args": details,
    }
}
