use kernel_runtime::prelude::*;

#[kernel]
fn k(bits: &mut u32) {
    *bits = __popc(*bits);
}

fn main() {
    let _ = k;
}
