use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    #[shared]
    let _names: [String; 4];
}

fn main() {}
