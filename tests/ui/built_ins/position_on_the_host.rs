use kernel_runtime::prelude::*;

fn index() -> usize {
    threadIdx.x
}

fn main() {
    index();
}
