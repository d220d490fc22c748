use kernel_runtime::prelude::*;

#[kernel]
struct Idle;

fn main() {
    let _ = Idle;
}
