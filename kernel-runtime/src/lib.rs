//! CUDA-style kernels in stable Rust, on a virtual GPU.
