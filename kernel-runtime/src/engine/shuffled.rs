//! The seeded orders of blocks and threads.

/// SplitMix64's output function: a bijection that spreads every input bit.
pub(crate) fn scramble(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Where a seeded permutation of `0..count` sends `index`, in constant memory.
///
/// A Feistel network permutes the next even power of two; walking its cycle skips what is too large.
pub(super) fn permuted(mut index: u64, count: u64, seed: u64) -> u64 {
    let half = (u64::BITS - (count - 1).leading_zeros()).div_ceil(2).max(1);
    let low = (1u64 << half) - 1;
    loop {
        let (mut left, mut right) = (index >> half, index & low);
        for round in 0..4 {
            (left, right) = (
                right,
                left ^ (scramble(right ^ scramble(seed ^ scramble(round + 1))) & low),
            );
        }
        index = left << half | right;
        if index < count {
            return index;
        }
    }
}

/// Shuffles `items` and advances `state`.
pub(crate) fn shuffle<T>(items: &mut [T], state: &mut u64) {
    for last in (1..items.len()).rev() {
        *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        items.swap(last, (scramble(*state) % (last as u64 + 1)) as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::permuted;

    #[test]
    fn every_block_comes_exactly_once() {
        for count in (1..70).chain([255, 256, 257, 5000]) {
            let mut order: Vec<u64> = (0..count)
                .map(|index| permuted(index, count, count * 7))
                .collect();
            assert!(count < 20 || !order.is_sorted());
            order.sort_unstable();
            assert!(order.into_iter().eq(0..count));
        }
    }
}
