use kernel_runtime::prelude::*;

fn count(total: &mut u32) {
    atomicAdd(total, 1);
}

fn main() {
    count(&mut 0);
}
