//! The timeline: a column for each multiprocessor, and a row for each wave, in which its blocks pile up.

use std::fmt;

use crate::schedule::Schedule;
use crate::wording::{counted, grouped};

const LEFT: f64 = 60.0;
const TOP: f64 = 8.0;
const WIDTH: f64 = 456.0;
const HEIGHT: f64 = 200.0;
const BETWEEN_WAVES: f64 = 6.0;

/// Full waves are all alike, so those between the first few and the last two are left out.
const MOST_WAVES: u64 = 6;
/// Of more multiprocessors than this, an even sample is drawn.
const MOST_COLUMNS: usize = 256;
/// Blocks are drawn apart where each is this high, and numbered where there is this much room.
const LOWEST_BLOCK: f64 = 3.0;
const LABEL_HEIGHT: f64 = 10.0;
const DIGIT_WIDTH: f64 = 6.0;

pub(super) fn write(f: &mut fmt::Formatter<'_>, schedule: &Schedule) -> fmt::Result {
    write!(
        f,
        "<section id=timeline class=panel><h2>Timeline</h2><p>{schedule}.\
         <svg viewBox='0 0 520 244' role=img aria-label='blocks by multiprocessor and wave'>"
    )?;
    let waves = schedule.waves();
    let rows: Vec<_> = if waves <= MOST_WAVES {
        (0..waves).map(Some).collect()
    } else {
        (0..MOST_WAVES - 3)
            .map(Some)
            .chain([None, Some(waves - 2), Some(waves - 1)])
            .collect()
    };
    let multiprocessors = schedule.card().multiprocessors;
    let columns: Vec<_> = (0..multiprocessors)
        .step_by(multiprocessors.div_ceil(MOST_COLUMNS))
        .collect();
    let row_pitch = (HEIGHT + BETWEEN_WAVES) / rows.len() as f64;
    let chart = Chart {
        schedule,
        pitch: WIDTH / columns.len() as f64,
        height: row_pitch - BETWEEN_WAVES,
        columns,
    };

    for (row, wave) in rows.into_iter().enumerate() {
        let top = TOP + row as f64 * row_pitch;
        let middle = top + chart.height / 2.0 + 3.5;
        match wave {
            Some(wave) => {
                write!(
                    f,
                    "<text class=end x={} y={middle:.1}>{}</text>",
                    LEFT - 6.0,
                    grouped(wave + 1)
                )?;
                chart.wave(f, wave, top)?;
            }
            None => {
                let left_out = grouped(waves - (MOST_WAVES - 1));
                write!(
                    f,
                    "<text class=middle x={} y={middle:.1}>{left_out} more full waves</text>",
                    LEFT + WIDTH / 2.0
                )?;
            }
        }
    }
    for (column, multiprocessor) in chart
        .columns
        .iter()
        .enumerate()
        .step_by(chart.columns.len().div_ceil(16))
    {
        write!(
            f,
            "<text class=middle x={:.1} y={}>{multiprocessor}</text>",
            chart.middle_of(column),
            TOP + HEIGHT + 14.0
        )?;
    }
    write!(
        f,
        "<text class=middle x={} y=240>multiprocessor</text>\
         <text class=middle transform='translate(10 {}) rotate(-90)'>wave</text></svg>\
         <p class=small>A model, in which every block lasts equally long. Grey is room that stays empty.</section>",
        LEFT + WIDTH / 2.0,
        TOP + HEIGHT / 2.0,
    )
}

struct Chart<'a> {
    schedule: &'a Schedule,
    /// The multiprocessors that are drawn, and how far apart.
    columns: Vec<usize>,
    pitch: f64,
    /// Of one wave.
    height: f64,
}

impl Chart<'_> {
    fn middle_of(&self, column: usize) -> f64 {
        LEFT + (column as f64 + 0.5) * self.pitch
    }

    fn wave(&self, f: &mut fmt::Formatter<'_>, wave: u64, top: f64) -> fmt::Result {
        let slots = self.schedule.occupancy().blocks_per_multiprocessor;
        let (width, block_height) = (
            self.pitch - (self.pitch / 4.0).min(3.0),
            self.height / slots as f64,
        );
        let digits = f64::from(self.schedule.workload().blocks.ilog10() + 1);
        let has_labels = block_height >= LABEL_HEIGHT && width >= digits * DIGIT_WIDTH;

        for (column, &multiprocessor) in self.columns.iter().enumerate() {
            let (middle, blocks) = (self.middle_of(column), || {
                self.schedule.blocks_on(multiprocessor, wave)
            });
            let (x, count) = (middle - width / 2.0, blocks().count());
            let filled = count as f64 * block_height;
            if count < slots {
                write!(
                    f,
                    "<rect class=idle x={x:.2} y={:.1} width={width:.2} height={:.1} />",
                    top + filled,
                    self.height - filled
                )?;
            }
            if let Some(first) = blocks().next() {
                write!(
                    f,
                    "<rect class=busy x={x:.2} y={top:.1} width={width:.2} height={filled:.1}>\
                     <title>multiprocessor {multiprocessor}: {}, from block {first}</title></rect>",
                    counted(count, "block"),
                )?;
            }
            for (slot, block) in blocks().enumerate().take_while(|_| has_labels) {
                let y = top + (slot as f64 + 0.5) * block_height + 3.0;
                write!(
                    f,
                    "<text class='middle inside' x={middle:.1} y={y:.1}>{block}</text>"
                )?;
            }
        }
        for slot in (1..slots).take_while(|_| block_height >= LOWEST_BLOCK) {
            write!(
                f,
                "<path class=gap d='M{LEFT} {:.1}h{WIDTH}' />",
                top + slot as f64 * block_height
            )?;
        }
        Ok(())
    }
}
