//! The timeline: a row for each multiprocessor, and a column for each wave.

use std::fmt;

use crate::schedule::Schedule;
use crate::wording::{counted, grouped};

const LEFT: f64 = 44.0;
const TOP: f64 = 8.0;
const WIDTH: f64 = 468.0;
const HEIGHT: f64 = 200.0;

/// Full waves are all alike, so those between the first few and the last two are left out.
const MOST_WAVES: u64 = 8;
/// Of more multiprocessors than this, an even sample is drawn.
const MOST_ROWS: usize = 256;
/// A block gets a box of its own where the box would be this high.
const SMALLEST_BOX: f64 = 3.0;
const SMALLEST_LABELLED_BOX: f64 = 11.0;

pub(super) fn write(f: &mut fmt::Formatter<'_>, schedule: &Schedule) -> fmt::Result {
    write!(
        f,
        "<section id=timeline class=panel><h2>Timeline</h2><p>{schedule}.\
         <svg viewBox='0 0 520 244' role=img aria-label='blocks by multiprocessor and wave'>"
    )?;
    let waves = schedule.waves();
    let columns: Vec<_> = if waves <= MOST_WAVES {
        (0..waves).map(Some).collect()
    } else {
        (0..MOST_WAVES - 3)
            .map(Some)
            .chain([None, Some(waves - 2), Some(waves - 1)])
            .collect()
    };
    let multiprocessors = schedule.card().multiprocessors;
    let rows: Vec<_> = (0..multiprocessors)
        .step_by(multiprocessors.div_ceil(MOST_ROWS))
        .collect();
    let (width, height) = (WIDTH / columns.len() as f64, HEIGHT / rows.len() as f64);

    for (column, wave) in columns.into_iter().enumerate() {
        let x = LEFT + column as f64 * width;
        let (middle, under) = (x + width / 2.0, TOP + HEIGHT + 14.0);
        let Some(wave) = wave else {
            write!(
                f,
                "<text class=middle x={middle:.1} y={}>···</text>",
                TOP + HEIGHT / 2.0
            )?;
            continue;
        };
        write!(
            f,
            "<rect class=idle x={x:.1} y={TOP} width={:.1} height={HEIGHT} />",
            width - 3.0
        )?;
        for (row, &multiprocessor) in rows.iter().enumerate() {
            let area = Area {
                x,
                y: TOP + row as f64 * height,
                width: width - 3.0,
                height,
            };
            cell(f, schedule, multiprocessor, wave, area)?;
        }
        write!(
            f,
            "<text class=middle x={middle:.1} y={under}>{}</text>",
            grouped(wave + 1)
        )?;
    }
    for (row, multiprocessor) in rows.iter().enumerate().step_by(rows.len().div_ceil(8)) {
        let y = TOP + (row as f64 + 0.5) * height + 3.5;
        write!(
            f,
            "<text class=end x={} y={y:.1}>{multiprocessor}</text>",
            LEFT - 6.0
        )?;
    }
    write!(
        f,
        "<text class=middle x={} y=240>wave</text>\
         <text class=middle transform='translate(10 {}) rotate(-90)'>multiprocessor</text></svg>\
         <p class=small>A model, in which every block lasts equally long. Colour shows how full a multiprocessor is.</section>",
        LEFT + WIDTH / 2.0,
        TOP + HEIGHT / 2.0,
    )
}

struct Area {
    x: f64,
    y: f64,
    width: f64,
    height: f64,
}

/// One multiprocessor in one wave.
fn cell(
    f: &mut fmt::Formatter<'_>,
    schedule: &Schedule,
    multiprocessor: usize,
    wave: u64,
    area: Area,
) -> fmt::Result {
    let Area {
        x,
        y,
        width,
        height,
    } = area;
    let slots = schedule.occupancy().blocks_per_multiprocessor as f64;
    let mut blocks = schedule.blocks_on(multiprocessor, wave);
    let slot_height = (height - 2.0) / slots;
    if slot_height >= SMALLEST_BOX {
        return blocks.enumerate().try_for_each(|(slot, block)| {
            let y = y + 1.0 + slot as f64 * slot_height;
            write!(
                f,
                "<rect class=busy x={x:.1} y={y:.1} width={width:.1} height={:.1} rx=1><title>block {block}</title></rect>",
                slot_height - 1.0,
            )?;
            if slot_height >= SMALLEST_LABELLED_BOX {
                write!(f, "<text class='middle inside' x={:.1} y={:.1}>{block}</text>", x + width / 2.0, y + slot_height / 2.0 + 2.7)?;
            }
            Ok(())
        });
    }
    let Some(first) = blocks.next() else {
        return Ok(());
    };
    let count = 1 + blocks.count();
    write!(
        f,
        "<rect class='busy strip' x={x:.1} y={y:.2} width={width:.1} height={:.2} opacity={:.2}>\
         <title>multiprocessor {multiprocessor}: {}, from block {first}</title></rect>",
        if height > SMALLEST_BOX {
            height - 1.0
        } else {
            height
        },
        0.15 + 0.85 * count as f64 / slots,
        counted(count, "block"),
    )
}
