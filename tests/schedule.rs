//! The model of waves and streams.

#[path = "common/table.rs"]
mod table;

use std::collections::BTreeMap;

use kernel_runtime::{Card, FindingKind, Workload};

#[test]
fn an_h100_ran_the_same_waves_and_spread_its_first_alike() {
    let rows = table::rows(include_str!("data/scheduling.csv"));
    assert_eq!(rows.len(), 27);
    for row in rows {
        let list = |column| {
            row.text(column)
                .split(' ')
                .map(|item| item.parse::<u64>().unwrap())
        };
        let blocks = (row.number("grid_x") * row.number("grid_y")) as u64;
        let workload = Workload::new(blocks, row.number("block_threads"))
            .shared_bytes(row.number("shared_bytes"));
        let schedule = Card::H100.schedule(workload).unwrap();
        assert_eq!(
            schedule.occupancy().blocks_per_multiprocessor,
            row.number("blocks_per_sm")
        );

        let mut first_wave = BTreeMap::<u64, usize>::new();
        for ((block, multiprocessor), start) in (0..)
            .zip(list("smid_by_block"))
            .zip(list("start_us_by_block"))
        {
            assert_eq!(
                schedule.placement(block).unwrap().wave,
                start / 100,
                "{}",
                row.text("case")
            );
            if start < 100 {
                *first_wave.entry(multiprocessor).or_default() += 1;
            }
        }
        let modelled = (0..132).map(|multiprocessor| schedule.blocks_on(multiprocessor, 0).count());
        assert!(
            modelled
                .filter(|&blocks| blocks > 0)
                .eq(first_wave.into_values()),
            "{}",
            row.text("case")
        );
    }
}

#[test]
fn blocks_spread_out_before_they_double_up() {
    let schedule = Card::GEFORCE_8600_GT
        .schedule(Workload::new(14, 256))
        .unwrap();
    let on = |multiprocessor, wave| schedule.blocks_on(multiprocessor, wave).collect::<Vec<_>>();
    assert_eq!(
        [on(0, 0), on(3, 0), on(1, 1)],
        [vec![0, 4, 8], vec![3, 7, 11], vec![13]]
    );
    assert!(
        [on(2, 1), on(4, 0), on(0, 2), on(usize::MAX, u64::MAX)]
            .iter()
            .all(Vec::is_empty)
    );
    assert_eq!(
        (schedule.tail_blocks(), schedule.idle_multiprocessors()),
        (2, 2)
    );
    assert_eq!(schedule.placement(14), None);
    assert_eq!(
        schedule.to_string(),
        "14 blocks in 2 waves of up to 12; the last has 2, and leaves 83% of the card idle"
    );
}

#[test]
fn the_largest_grid_takes_no_longer_to_model() {
    let blocks = (1 << 31) - 1;
    let workload = Workload::new(blocks, 1024);
    let last = Card::TEGRA_K1
        .schedule(workload)
        .unwrap()
        .placement(blocks - 1)
        .unwrap();
    assert_eq!(
        (last.wave, last.multiprocessor, last.slot),
        ((1 << 30) - 1, 0, 0)
    );

    let timeline = Card::TEGRA_K1
        .timeline(&[workload, workload.stream(1)])
        .unwrap();
    assert_eq!(timeline.span(1), Some((1 << 30) - 1..blocks));

    let all_axes = Card::H100
        .schedule(Workload::new(blocks * 65_535 * 65_535, 1024))
        .unwrap();
    assert_eq!(all_axes.waves(), (blocks * 65_535 * 65_535).div_ceil(264));
}

#[test]
fn streams_overlap_on_every_card_after_the_first_generation() {
    let small = Workload::new(1, 32);
    for card in Card::ALL {
        let timeline = card.timeline(&[small, small.stream(1), small]).unwrap();
        assert_eq!(
            timeline.overlap(0, 1),
            card.compute_capability >= (2, 0),
            "{card}"
        );
        assert!(!timeline.overlap(0, 2));
    }
}

#[test]
fn a_card_runs_only_so_many_kernels_at_once() {
    let launches: Vec<_> = (0..10)
        .map(|stream| Workload::new(1, 32).stream(stream))
        .collect();
    let waves = [Card::GTX_280, Card::TEGRA_K1, Card::K40]
        .map(|card| card.timeline(&launches).unwrap().waves());
    assert_eq!(waves, [10, 3, 1]);
}

#[test]
fn one_queue_lets_a_waiting_launch_hold_up_other_streams() {
    let small = Workload::new(1, 32);
    let launches = [small, small, small.stream(1)];
    assert_eq!(
        Card::GTX_460.timeline(&launches).unwrap().span(2),
        Some(1..2)
    );
    assert_eq!(Card::K40.timeline(&launches).unwrap().span(2), Some(0..1));
}

#[test]
fn a_second_kernel_gets_only_the_room_that_is_left() {
    let one_each = Workload::new(132, 256);
    let overlap = |first: Workload, second: Workload| {
        Card::H100
            .timeline(&[first, second.stream(1)])
            .unwrap()
            .overlap(0, 1)
    };
    assert!(overlap(
        one_each.shared_bytes(200_000),
        one_each.registers(255)
    ));
    assert!(!overlap(
        one_each.shared_bytes(200_000),
        one_each.shared_bytes(40_000)
    ));
    assert!(!overlap(one_each.registers(255), one_each.registers(16)));
    assert!(!overlap(Workload::new(132 * 8, 256), one_each));

    let timeline = Card::H100
        .timeline(&[Workload::new(132 * 16 + 1, 256), one_each.stream(1)])
        .unwrap();
    let (before, during) = (".".repeat(32), "#".repeat(16));
    let chart = format!(
        "3 waves, if every block lasts one\n{}  launch 0 on stream 0\n{before}{during}  launch 1 on stream 1",
        "#".repeat(48)
    );
    assert_eq!(timeline.to_string(), chart);
}

#[test]
fn random_timelines_run_every_block_once_and_never_overfill() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..200 {
        let card = Card::ALL[random.usize(..6)];
        let workload = |_| {
            Workload::new(random.u64(1..200), random.usize(1..=512))
                .shared_bytes(random.usize(..8000))
                .stream(random.usize(..3))
        };
        let launches: Vec<_> = (0..5).map(workload).collect();
        let (timeline, alone) = (
            card.timeline(&launches).unwrap(),
            card.schedule(launches[0]).unwrap(),
        );
        let mut started = [0; 5];
        for wave in 0..timeline.waves() {
            for multiprocessor in 0..card.multiprocessors {
                let blocks = |launch| timeline.resident_blocks(launch, multiprocessor, wave);
                let used = |by: fn(&Workload) -> usize| {
                    (0..5)
                        .map(|launch| blocks(launch) * by(&launches[launch]))
                        .sum::<usize>()
                };
                assert!(used(|_| 1) <= card.max_blocks_per_multiprocessor);
                assert!(
                    used(|it| it.block_threads.next_multiple_of(32))
                        <= card.max_threads_per_multiprocessor
                );
                assert!(used(|it| it.shared_bytes) <= card.shared_bytes_per_multiprocessor);
                assert_eq!(blocks(0), alone.blocks_on(multiprocessor, wave).count());
                (0..5).for_each(|launch| started[launch] += blocks(launch) as u64);
            }
        }
        for (launch, workload) in launches.iter().enumerate() {
            assert_eq!(started[launch], workload.blocks);
            let mut earlier =
                (0..launch).filter(|&earlier| launches[earlier].stream == workload.stream);
            assert!(earlier.all(|earlier| timeline.span(earlier).unwrap().end
                <= timeline.span(launch).unwrap().start));
        }
    }
}

#[test]
fn what_a_card_cannot_run_is_refused() {
    let refused = |workload, kind, words: &str| {
        for error in [
            Card::GTX_280.schedule(workload).unwrap_err(),
            Card::GTX_280.timeline(&[workload]).unwrap_err(),
        ] {
            assert!(
                error.kind() == kind && error.to_string().contains(words),
                "{error}"
            );
        }
    };
    refused(
        Workload::new(1, 513),
        FindingKind::InvalidConfiguration,
        "from 1 to 512 threads",
    );
    refused(
        Workload::new(1, 0),
        FindingKind::InvalidConfiguration,
        "a block of 0 threads",
    );
    refused(
        Workload::new(0, 32),
        FindingKind::InvalidConfiguration,
        "a grid of 0 blocks",
    );
    refused(
        Workload::new(1 << 32, 32),
        FindingKind::InvalidConfiguration,
        "4,294,836,225 blocks",
    );
    refused(
        Workload::new(1, 512).registers(64),
        FindingKind::OutOfResources,
        "limited by registers",
    );

    let mut card = Card::H100;
    card.multiprocessors = usize::MAX;
    assert!(
        card.timeline(&[])
            .unwrap_err()
            .to_string()
            .contains("at most 4,096 multiprocessors")
    );
    card.multiprocessors = 0;
    assert_eq!(
        card.schedule(Workload::new(1, 1)).unwrap_err().kind(),
        FindingKind::OutOfResources
    );
    assert_eq!(
        Card::H100.timeline(&[]).unwrap().to_string(),
        "0 waves, if every block lasts one"
    );
}
