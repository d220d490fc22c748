//! Three classic kernels. The first draws a piece of the Mandelbrot set, the second takes the
//! cosine transform of that picture with a tiled matrix product, and the third sums its
//! brightness. Each is checked against plain Rust.
//!
//! `cargo run --release --example tour` writes `mandelbrot.png`.

mod common;

use std::f32::consts::{LOG2_E, PI};
use std::path::Path;

use common::picture::Picture;
use common::{Result, check_close, passed, size};
use kernel_runtime::prelude::*;
use rayon::prelude::*;

const WIDTH: usize = size(150, 1536);
const HEIGHT: usize = size(100, 1024);

const MAX_STEPS: u32 = 900;
const ESCAPED: f32 = 256.0;

/// How long each point takes to escape, or 0 if it never does. One thread a point; they are `step`
/// apart, from a corner at `left + top i`.
#[kernel]
pub fn mandelbrot(times: &mut [f32], width: usize, height: usize, left: f32, top: f32, step: f32) {
    let x = blockIdx.x * blockDim.x + threadIdx.x;
    let y = blockIdx.y * blockDim.y + threadIdx.y;
    if x >= width || y >= height {
        return;
    }
    let cr = left + x as f32 * step;
    let ci = top - y as f32 * step;
    let (mut zr, mut zi) = (0.0_f32, 0.0_f32);
    let mut steps = 0;
    while steps < MAX_STEPS && zr * zr + zi * zi < ESCAPED {
        (zr, zi) = (zr * zr - zi * zi + cr, 2.0 * zr * zi + ci);
        steps += 1;
    }
    // How far it overshot gives a fraction of a step, which smooths the bands of colour.
    times[y * width + x] = if steps < MAX_STEPS {
        steps as f32 - (zr * zr + zi * zi).ln().ln() * LOG2_E
    } else {
        0.0
    };
}

const TILE: usize = 16;

/// `c = a b`, where `a` is `m` × `k` and `b` is `k` × `n`. A block makes one tile of `c`, and
/// its threads share each tile of `a` and `b` that they load.
#[kernel(block = (TILE, TILE))]
pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], m: usize, n: usize, k: usize) {
    #[shared]
    let mut tile_a: [[f32; TILE]; TILE];
    #[shared]
    let mut tile_b: [[f32; TILE]; TILE];
    let (tx, ty) = (threadIdx.x, threadIdx.y);
    let (col, row) = (blockIdx.x * TILE + tx, blockIdx.y * TILE + ty);
    let mut sum = 0.0;
    for start in (0..k).step_by(TILE) {
        let (ka, kb) = (start + tx, start + ty);
        tile_a[ty][tx] = if row < m && ka < k {
            a[row * k + ka]
        } else {
            0.0
        };
        tile_b[ty][tx] = if kb < k && col < n {
            b[kb * n + col]
        } else {
            0.0
        };
        __syncthreads();
        for i in 0..TILE {
            sum += tile_a[ty][i] * tile_b[i][tx];
        }
        __syncthreads();
    }
    if row < m && col < n {
        c[row * n + col] = sum;
    }
}

/// Adds all of `input` to `total`. Each block halves its 256 values until one is left.
#[kernel(block = 256)]
pub fn sum(input: &[f32], total: &mut f32) {
    #[shared]
    let mut part: [f32; 256];
    let t = threadIdx.x;
    let i = blockIdx.x * blockDim.x + t;
    part[t] = if i < input.len() { input[i] } else { 0.0 };
    __syncthreads();
    let mut stride = blockDim.x / 2;
    while stride > 0 {
        if t < stride {
            part[t] += part[t + stride];
        }
        __syncthreads();
        stride /= 2;
    }
    if t == 0 {
        atomicAdd(total, part[0]);
    }
}

fn main() -> Result {
    run(Path::new("mandelbrot.png"))
}

pub fn run(path: &Path) -> Result {
    println!("On the {}:\n", Gpu::current().card().name);
    let picture = draw()?;
    let pixels = picture.pixels.iter();
    let brightness: Vec<f32> = pixels
        .map(|p| 0.21 * p.x + 0.72 * p.y + 0.07 * p.z)
        .collect();
    transform(&brightness)?;
    add_up(&brightness)?;
    picture.save(path)?;
    println!("\nThe picture is in {}.", path.display());
    if cfg!(debug_assertions) {
        println!("This was a debug build: add `--release` for the full sizes and speed.");
    }
    Ok(())
}

fn draw() -> Result<Picture> {
    // Four points to a pixel smooth the edges.
    let (width, height) = (2 * WIDTH, 2 * HEIGHT);
    let (left, top, step) = (-0.7509, 0.1174, 0.0108 / width as f32);
    let mut times = vec![0.0; width * height];
    let grid = (width.div_ceil(32), height.div_ceil(8));
    let report =
        launch!(mandelbrot<<<grid, (32, 8)>>>(&mut times, width, height, left, top, step))?;

    let at = |x: usize, y: usize| escape_time(left + x as f32 * step, top - y as f32 * step);
    let points = (0..width * height).into_par_iter();
    let expected: Vec<f32> = points.map(|i| at(i % width, i / width)).collect();
    check_close(&times, &expected, 1e-5)?;
    passed(
        &format!("Mandelbrot set, {width} × {height} points"),
        &[report],
    )?;

    Ok(Picture::paint(WIDTH, HEIGHT, |x, y| {
        let four = [0, 1, width, width + 1].map(|i| colour(times[2 * (y * width + x) + i]));
        [0, 1, 2].map(|c| four.iter().map(|colour| colour[c]).sum::<f32>() / 4.0)
    }))
}

fn escape_time(cr: f32, ci: f32) -> f32 {
    let (mut zr, mut zi) = (0.0_f32, 0.0_f32);
    for steps in 0..MAX_STEPS {
        let norm = zr * zr + zi * zi;
        if norm >= ESCAPED {
            return steps as f32 - norm.ln().log2();
        }
        (zr, zi) = (zr * zr - zi * zi + cr, 2.0 * zr * zi + ci);
    }
    0.0
}

/// From night blue through white to ember, as points take longer to escape.
fn colour(time: f32) -> [f32; 3] {
    const RAMP: [[f32; 3]; 8] = [
        [0.01, 0.02, 0.09],
        [0.03, 0.12, 0.33],
        [0.12, 0.45, 0.70],
        [0.93, 0.97, 0.95],
        [1.00, 0.72, 0.20],
        [0.80, 0.27, 0.08],
        [0.28, 0.04, 0.12],
        [0.01, 0.01, 0.04],
    ];
    const QUICKEST: f32 = 24.0;
    let time = if time > 0.0 { time } else { MAX_STEPS as f32 };
    let along = (time / QUICKEST)
        .log(MAX_STEPS as f32 / QUICKEST)
        .clamp(0.0, 1.0)
        * 7.0;
    let stop = (along as usize).min(6);
    let (from, to) = (RAMP[stop], RAMP[stop + 1]);
    [0, 1, 2].map(|c| from[c] + (to[c] - from[c]) * (along - stop as f32))
}

/// The discrete cosine transform of each column of the picture.
fn transform(brightness: &[f32]) -> Result {
    let (m, n, k) = (HEIGHT, WIDTH, HEIGHT);
    let wave = |i: usize| (PI * (i / k) as f32 * ((i % k) as f32 + 0.5) / k as f32).cos();
    let waves: Vec<f32> = (0..m * k).map(wave).collect();
    let mut spectrum = vec![0.0; m * n];
    let (grid, block) = ((n.div_ceil(TILE), m.div_ceil(TILE)), (TILE, TILE));
    let report = launch!(matmul<<<grid, block>>>(&waves, brightness, &mut spectrum, m, n, k))?;

    check_close(&spectrum, &common::product(&waves, brightness, n, k), 1e-4)?;
    passed(
        &format!("matrix product, {m} × {k} by {k} × {n}"),
        &[report],
    )
}

fn add_up(brightness: &[f32]) -> Result {
    let mut total = 0.0;
    let report = launch!(sum<<<brightness.len().div_ceil(256), 256>>>(brightness, &mut total))?;

    let expected: f64 = brightness.iter().copied().map(f64::from).sum();
    check_close(&[total], &[expected as f32], 1e-4)?;
    passed(
        &format!("block reduction, {} values", brightness.len()),
        &[report],
    )
}
