//! Launches on several streams that share a card.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::ops::Range;

use super::Workload;
use crate::card::Card;
use crate::diagnostic::{Error, Finding, FindingKind};
use crate::wording::{counted, grouped};

/// Before this capability all streams feed one queue, where a launch that must wait holds up the rest.
const QUEUE_FOR_EACH_STREAM_SINCE: (u32, u32) = (3, 5);

/// Each multiprocessor is followed on its own.
const MOST_MULTIPROCESSORS: usize = 4096;

/// When each of several launches runs. See [`Card::timeline`].
///
/// It is a model, like [`Schedule`](super::Schedule): every block of every launch lasts one wave.
/// A launch is named by its index in the list that was given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Timeline {
    launches: Vec<Launch>,
}

#[derive(Clone, Debug)]
struct Launch {
    workload: Workload,
    /// In order, and never empty once the timeline is made.
    stretches: Vec<Stretch>,
}

/// Waves in which a launch has the same number of blocks on each multiprocessor.
#[derive(Clone, Debug)]
struct Stretch {
    waves: Range<u64>,
    blocks: Vec<usize>,
}

impl Card {
    /// How this card would run these launches, made in this order.
    ///
    /// A launch starts when the one before it on its stream has ended. It gets the room that
    /// earlier launches leave once all their blocks have started, and at most
    /// [`concurrent_kernels`](Self::concurrent_kernels) run at once.
    ///
    /// It is an error if the card can't run one of them, or has more than 4,096 multiprocessors.
    ///
    /// ```
    /// use kernel_runtime::{Card, Workload};
    ///
    /// let small = Workload::new(4, 128);
    /// let two_streams = [small.stream(1), small.stream(2)];
    /// assert!(Card::GTX_460.timeline(&two_streams)?.overlap(0, 1));
    /// assert!(!Card::GTX_280.timeline(&two_streams)?.overlap(0, 1));
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn timeline(&self, launches: &[Workload]) -> Result<Timeline, Error> {
        launches
            .iter()
            .try_for_each(|workload| workload.check(self))?;
        if self.multiprocessors > MOST_MULTIPROCESSORS {
            let message = format!(
                "a timeline follows at most {} multiprocessors, and the {self} has {}",
                grouped(MOST_MULTIPROCESSORS),
                grouped(self.multiprocessors),
            );
            let finding = Finding::new(FindingKind::InvalidConfiguration, message);
            return Err(finding
                .help("use a smaller card, or `schedule` each launch alone")
                .into());
        }
        let mut dispatcher = Dispatcher::new(self, launches);
        while !dispatcher.ready.is_empty() {
            dispatcher.fill_the_card();
        }
        Ok(Timeline {
            launches: dispatcher.launches,
        })
    }
}

struct Dispatcher<'a> {
    card: &'a Card,
    launches: Vec<Launch>,
    unstarted_blocks: Vec<u64>,
    next_on_stream: Vec<Option<usize>>,
    /// The first launch of each stream that has not ended.
    ready: BTreeSet<usize>,
    ended: usize,
    wave: u64,
}

impl<'a> Dispatcher<'a> {
    fn new(card: &'a Card, workloads: &[Workload]) -> Self {
        let (mut first_on_stream, mut next_on_stream) =
            (HashMap::new(), vec![None; workloads.len()]);
        for (launch, workload) in workloads.iter().enumerate().rev() {
            next_on_stream[launch] = first_on_stream.insert(workload.stream, launch);
        }
        let launch = |&workload| Launch {
            workload,
            stretches: Vec::new(),
        };
        Self {
            card,
            launches: workloads.iter().map(launch).collect(),
            unstarted_blocks: workloads.iter().map(|workload| workload.blocks).collect(),
            next_on_stream,
            ready: first_on_stream.into_values().collect(),
            ended: 0,
            wave: 0,
        }
    }

    /// Runs the next wave, and all after it that are the same.
    fn fill_the_card(&mut self) {
        let card = self.card;
        let mut free = vec![*card; card.multiprocessors];
        let (mut ending, mut waves) = (Vec::new(), 1);
        for &launch in self.ready.iter().take(card.concurrent_kernels.max(1)) {
            let is_next_in_order = launch == self.ended + ending.len();
            if card.compute_capability < QUEUE_FOR_EACH_STREAM_SINCE && !is_next_in_order {
                break;
            }
            let unstarted = &mut self.unstarted_blocks[launch];
            let blocks = place(&self.launches[launch].workload, *unstarted, &mut free);
            let started: u64 = blocks.iter().map(|&blocks| blocks as u64).sum();
            if started == 0 {
                break;
            }
            // Its last wave may have company, so that one is filled afresh.
            if ending.is_empty() {
                waves = ((*unstarted - 1) / started).max(1);
            }
            *unstarted -= started * waves;
            let waves = self.wave..self.wave.saturating_add(waves);
            self.launches[launch]
                .stretches
                .push(Stretch { waves, blocks });
            if *unstarted > 0 {
                break;
            }
            ending.push(launch);
        }
        self.wave = self.wave.saturating_add(waves);
        self.ended += ending.len();
        for launch in ending {
            self.ready.remove(&launch);
            self.ready.extend(self.next_on_stream[launch]);
        }
    }
}

/// Starts up to `blocks` blocks, each where there is the most room, and says how many went where.
fn place(workload: &Workload, blocks: u64, free: &mut [Card]) -> Vec<usize> {
    let room: Vec<_> = free
        .iter()
        .map(|left| workload.occupancy(left).blocks_per_multiprocessor)
        .collect();
    let above = |level: usize| {
        room.iter()
            .map(|room| room.saturating_sub(level) as u128)
            .sum::<u128>()
    };

    // The least room that the blocks can bring every multiprocessor down to.
    let (mut level, mut enough) = (0, room.iter().copied().max().unwrap_or(0));
    while level < enough {
        let middle = level.midpoint(enough);
        if above(middle) <= blocks.into() {
            enough = middle;
        } else {
            level = middle + 1;
        }
    }
    let mut spare = blocks - above(level) as u64;
    let take = |(&room, left): (&usize, &mut Card)| {
        let one_more = spare > 0 && level > 0 && room >= level;
        spare -= u64::from(one_more);
        let taken = room.saturating_sub(level) + usize::from(one_more);
        left.take_room(
            taken,
            workload.block_threads,
            workload.registers,
            workload.shared_bytes,
        );
        taken
    };
    room.iter().zip(free).map(take).collect()
}

impl Launch {
    fn span(&self) -> Range<u64> {
        self.stretches[0].waves.start..self.stretches[self.stretches.len() - 1].waves.end
    }
}

impl Timeline {
    /// The waves until every launch has ended.
    pub fn waves(&self) -> u64 {
        self.launches
            .iter()
            .map(|launch| launch.span().end)
            .max()
            .unwrap_or(0)
    }

    /// The waves from a launch's first to its last, if there is such a launch.
    pub fn span(&self, launch: usize) -> Option<Range<u64>> {
        self.launches.get(launch).map(Launch::span)
    }

    /// Whether two launches ever have blocks on the card together.
    pub fn overlap(&self, one: usize, other: usize) -> bool {
        self.stretches(one).iter().any(|Stretch { waves, .. }| {
            let meets =
                |other: &Stretch| waves.start < other.waves.end && other.waves.start < waves.end;
            self.stretches(other).iter().any(meets)
        })
    }

    /// How many blocks of a launch a multiprocessor holds in a wave.
    pub fn resident_blocks(&self, launch: usize, multiprocessor: usize, wave: u64) -> usize {
        let stretch = self
            .stretches(launch)
            .iter()
            .find(|stretch| stretch.waves.contains(&wave));
        stretch
            .and_then(|stretch| stretch.blocks.get(multiprocessor))
            .map_or(0, |&blocks| blocks)
    }

    fn stretches(&self, launch: usize) -> &[Stretch] {
        self.launches
            .get(launch)
            .map_or(&[], |launch| &launch.stretches)
    }
}

/// A chart with a bar for each launch.
impl fmt::Display for Timeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const WIDTH: u128 = 48;
        let waves = u128::from(self.waves());
        write!(f, "{}, if every block lasts one", counted(waves, "wave"))?;
        for (number, launch) in self.launches.iter().enumerate() {
            let mut bar = ['.'; WIDTH as usize];
            for Stretch { waves: busy, .. } in &launch.stretches {
                let start = (u128::from(busy.start) * WIDTH / waves).min(WIDTH - 1);
                let end = (u128::from(busy.end) * WIDTH / waves).max(start + 1);
                bar[start as usize..end as usize].fill('#');
            }
            write!(
                f,
                "\n{}  launch {number} on stream {}",
                String::from_iter(bar),
                launch.workload.stream
            )?;
        }
        Ok(())
    }
}
