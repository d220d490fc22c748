use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    let stream = Stream::new().unwrap();
    launch!(idle<<<1, 1, 0, stream>>>()).unwrap();
}
