use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    #[shared]
    let mut names: [String; 4];
    names[threadIdx.x] = String::new();
    assert_eq!(names[0].len(), 0);
}

fn main() {}
