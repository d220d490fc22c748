//! The checker's memory. The heap is the whole process's, so this is the only test in its binary.

#[expect(dead_code, reason = "no time is tested")]
#[path = "../benches/checker/growth.rs"]
mod growth;
#[path = "../benches/checker/heap.rs"]
mod heap;

#[test]
fn memory_follows_the_bytes_touched_and_grows_linearly() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    for load in growth::LOADS {
        let threads = if load.dense { 200_000 } else { 20_000 };
        let [small, large] =
            [threads / 10, threads].map(|n| pool.install(|| (load.run)(n)).unwrap());
        let (name, heap) = (load.name, large.heap);
        assert!(
            heap <= 12 * small.heap,
            "{name}: {} bytes, then {heap}",
            small.heap
        );
        let limit = match name {
            _ if load.dense => 8 * large.touched,
            "ten elements of 4 GB" => 1 << 20,
            _ => 500 * threads,
        };
        assert!(heap <= limit, "{name}: {heap} bytes, against {limit}");
    }
}
