use kernel_runtime::prelude::*;

fn main() {
    __syncthreads();
}
