//! Timing several sides fairly on a machine whose speed drifts.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::Result;

const ROUNDS: usize = 10;

/// A turn repeats for this long, so that a quick side is timed with its workers awake.
const TURN: Duration = Duration::from_millis(25);

/// A side that has run for this long gets no more turns.
const ALLOWANCE: Duration = Duration::from_millis(1500);

/// Idle workers spin for a while before they sleep, and would slow the next side.
const PAUSE: Duration = Duration::from_millis(5);

/// A side whose result has been checked. It gives the time of so many runs in a row.
pub type Runs<'a> = Box<dyn FnMut(u32) -> Result<Duration> + 'a>;

/// The time of `count` calls of `run`.
pub fn time(count: u32, mut run: impl FnMut() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    (0..count).try_for_each(|_| run())?;
    Ok(start.elapsed())
}

/// Each side's best time for one run, timed in batches of `batch`. The sides take turns.
pub fn best_times(sides: &mut [Runs<'_>], batch: u32) -> Result<Vec<Duration>> {
    let mut best = vec![Duration::MAX; sides.len()];
    let mut spent = vec![Duration::ZERO; sides.len()];
    for _ in 0..ROUNDS {
        for ((runs, best), spent) in sides.iter_mut().zip(&mut best).zip(&mut spent) {
            if *spent >= ALLOWANCE {
                continue;
            }
            sleep(PAUSE);
            let turn = Instant::now();
            loop {
                *best = (runs(batch)? / batch).min(*best);
                if turn.elapsed() >= TURN {
                    break;
                }
            }
            *spent += turn.elapsed();
        }
    }
    Ok(best)
}
