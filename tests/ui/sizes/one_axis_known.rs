use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    let rows = 4;
    launch!(idle<<<(rows, 0), 32>>>()).unwrap();
}
