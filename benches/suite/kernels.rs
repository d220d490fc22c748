//! Twelve textbook kernels: those of `kernels.cl`, statement for statement.

use kernel_runtime::prelude::*;

/// `y = a x + y`.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: &mut [f32], n: usize) {
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    if i < n {
        y[i] = a * x[i] + y[i];
    }
}

/// The mean of each inner point of an `n` × `n` grid and its four neighbours.
#[kernel]
pub fn stencil(input: &[f32], out: &mut [f32], n: usize) {
    let x = blockIdx.x * blockDim.x + threadIdx.x;
    let y = blockIdx.y * blockDim.y + threadIdx.y;
    if x > 0 && y > 0 && x < n - 1 && y < n - 1 {
        let i = y * n + x;
        out[i] = 0.2 * (input[i] + input[i - 1] + input[i + 1] + input[i - n] + input[i + n]);
    }
}

/// Transposes an `n` × `n` matrix through a padded tile.
#[kernel]
pub fn transpose(input: &[f32], out: &mut [f32], n: usize) {
    #[shared]
    let mut tile: [[f32; 33]; 32];
    let (tx, ty) = (threadIdx.x, threadIdx.y);
    let (bx, by) = (blockIdx.x * 32, blockIdx.y * 32);
    for j in (0..32).step_by(8) {
        tile[ty + j][tx] = input[(by + ty + j) * n + bx + tx];
    }
    __syncthreads();
    for j in (0..32).step_by(8) {
        out[(bx + ty + j) * n + by + tx] = tile[tx][ty + j];
    }
}

/// The product of two `n` × `n` matrices, in tiles of 16 × 16.
#[kernel]
pub fn matmul(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
    #[shared]
    let mut sa: [[f32; 16]; 16];
    #[shared]
    let mut sb: [[f32; 16]; 16];
    let (tx, ty) = (threadIdx.x, threadIdx.y);
    let col = blockIdx.x * blockDim.x + threadIdx.x;
    let row = blockIdx.y * blockDim.y + threadIdx.y;
    let mut sum = 0.0;
    for t in 0..n / 16 {
        sa[ty][tx] = a[row * n + t * 16 + tx];
        sb[ty][tx] = b[(t * 16 + ty) * n + col];
        __syncthreads();
        for k in 0..16 {
            sum += sa[ty][k] * sb[k][tx];
        }
        __syncthreads();
    }
    c[row * n + col] = sum;
}

/// The sum of each block's elements.
#[kernel]
pub fn reduce(input: &[f32], out: &mut [f32], n: usize) {
    #[shared]
    let mut part: [f32; 256];
    let t = threadIdx.x;
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    part[t] = if i < n { input[i] } else { 0.0 };
    __syncthreads();
    let mut s = blockDim.x / 2;
    while s > 0 {
        if t < s {
            part[t] += part[t + s];
        }
        __syncthreads();
        s /= 2;
    }
    if t == 0 {
        out[blockIdx.x] = part[0];
    }
}

/// The inclusive prefix sums of each block's elements.
#[kernel]
pub fn scan(input: &[u32], out: &mut [u32]) {
    #[shared]
    let mut part: [u32; 256];
    let t = threadIdx.x;
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    part[t] = input[i];
    __syncthreads();
    let mut d = 1;
    while d < blockDim.x {
        let left = if t >= d { part[t - d] } else { 0 };
        __syncthreads();
        part[t] += left;
        __syncthreads();
        d *= 2;
    }
    out[i] = part[t];
}

/// Adds the count of each byte value to its bin.
#[kernel]
pub fn histogram(input: &[u8], bins: &mut [u32], n: usize) {
    #[shared]
    let mut mine: [u32; 256];
    let t = threadIdx.x;
    mine[t] = 0;
    __syncthreads();
    for i in (blockIdx.x * blockDim.x + threadIdx.x..n).step_by(gridDim.x * blockDim.x) {
        atomicAdd(&mut mine[input[i]], 1);
    }
    __syncthreads();
    atomicAdd(&mut bins[t], mine[t]);
}

/// Sorts each block's elements.
#[kernel]
pub fn bitonic(input: &[u32], out: &mut [u32]) {
    #[shared]
    let mut keys: [u32; 256];
    let t = threadIdx.x;
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    keys[t] = input[i];
    __syncthreads();
    let mut k = 2;
    while k <= blockDim.x {
        let mut j = k / 2;
        while j > 0 {
            let other = t ^ j;
            if other > t {
                let (a, b) = (keys[t], keys[other]);
                if (a > b) == ((t & k) == 0) {
                    keys[t] = b;
                    keys[other] = a;
                }
            }
            __syncthreads();
            j /= 2;
        }
        k *= 2;
    }
    out[i] = keys[t];
}

/// The steps that each point of an `n` × `n` picture takes to escape, up to `limit`.
#[kernel]
pub fn mandelbrot(out: &mut [u32], n: usize, limit: u32) {
    let x = blockIdx.x * blockDim.x + threadIdx.x;
    let y = blockIdx.y * blockDim.y + threadIdx.y;
    let cr = 3.0 * x as f32 / n as f32 - 2.0;
    let ci = 3.0 * y as f32 / n as f32 - 1.5;
    let (mut zr, mut zi) = (0.0, 0.0);
    let mut steps = 0;
    while steps < limit && zr * zr + zi * zi < 4.0 {
        let next = zr * zr - zi * zi + cr;
        zi = 2.0 * zr * zi + ci;
        zr = next;
        steps += 1;
    }
    out[y * n + x] = steps;
}

/// The gravity on each of `n` bodies, whose masses are in `w`.
#[kernel]
pub fn nbody(bodies: &[float4], pull: &mut [float4], n: usize) {
    #[shared]
    let mut tile: [float4; 256];
    let t = threadIdx.x;
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    let me = bodies[i];
    let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
    for start in (0..n).step_by(256) {
        tile[t] = bodies[start + t];
        __syncthreads();
        for k in 0..256 {
            let other = tile[k];
            let (dx, dy, dz) = (other.x - me.x, other.y - me.y, other.z - me.z);
            let inv = 1.0 / (dx * dx + dy * dy + dz * dz + 0.01).sqrt();
            let s = other.w * inv * inv * inv;
            ax += dx * s;
            ay += dy * s;
            az += dz * s;
        }
        __syncthreads();
    }
    pull[i] = make_float4(ax, ay, az, 0.0);
}

/// A matrix in compressed sparse rows times a vector, one thread a row.
#[kernel]
pub fn spmv(starts: &[u32], cols: &[u32], vals: &[f32], x: &[f32], y: &mut [f32], rows: usize) {
    let row = blockIdx.x * blockDim.x + threadIdx.x;
    if row < rows {
        let mut sum = 0.0;
        for k in starts[row]..starts[row + 1] {
            sum += vals[k] * x[cols[k]];
        }
        y[row] = sum;
    }
}

/// The softmax of each row, one block a row.
#[kernel]
pub fn softmax(input: &[f32], out: &mut [f32], width: usize) {
    #[shared]
    let mut part: [f32; 128];
    let (t, step, base) = (threadIdx.x, blockDim.x, blockIdx.x * width);
    let mut top = f32::NEG_INFINITY;
    for i in (t..width).step_by(step) {
        top = top.max(input[base + i]);
    }
    part[t] = top;
    __syncthreads();
    let mut s = step / 2;
    while s > 0 {
        if t < s {
            part[t] = part[t].max(part[t + s]);
        }
        __syncthreads();
        s /= 2;
    }
    top = part[0];
    __syncthreads();
    let mut sum = 0.0;
    for i in (t..width).step_by(step) {
        let e = (input[base + i] - top).exp();
        out[base + i] = e;
        sum += e;
    }
    part[t] = sum;
    __syncthreads();
    let mut s = step / 2;
    while s > 0 {
        if t < s {
            part[t] += part[t + s];
        }
        __syncthreads();
        s /= 2;
    }
    sum = part[0];
    for i in (t..width).step_by(step) {
        out[base + i] /= sum;
    }
}
