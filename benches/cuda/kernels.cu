// The kernels of ../suite/kernels.cl written directly in CUDA, with 32-bit indices.

extern "C" __global__ void saxpy(float a, const float* __restrict__ x, float* y, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
}

extern "C" __global__ void stencil(const float* __restrict__ in, float* out, unsigned n) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
        unsigned i = y * n + x;
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
}

extern "C" __global__ void transpose(const float* __restrict__ in, float* out, unsigned n) {
    __shared__ float tile[32][33];
    unsigned tx = threadIdx.x, ty = threadIdx.y;
    unsigned bx = blockIdx.x * 32, by = blockIdx.y * 32;
    for (unsigned j = 0; j < 32; j += 8) tile[ty + j][tx] = in[(by + ty + j) * n + bx + tx];
    __syncthreads();
    for (unsigned j = 0; j < 32; j += 8) out[(bx + ty + j) * n + by + tx] = tile[tx][ty + j];
}

extern "C" __global__ void matmul(const float* __restrict__ a, const float* __restrict__ b, float* c, unsigned n) {
    __shared__ float sa[16][16], sb[16][16];
    unsigned tx = threadIdx.x, ty = threadIdx.y;
    unsigned col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float sum = 0.0f;
    for (unsigned t = 0; t < n / 16; t++) {
        sa[ty][tx] = a[row * n + t * 16 + tx];
        sb[ty][tx] = b[(t * 16 + ty) * n + col];
        __syncthreads();
        for (unsigned k = 0; k < 16; k++) sum += sa[ty][k] * sb[k][tx];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

extern "C" __global__ void reduce(const float* __restrict__ in, float* out, unsigned n) {
    __shared__ float part[256];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    part[t] = i < n ? in[i] : 0.0f;
    __syncthreads();
    for (unsigned s = blockDim.x / 2; s > 0; s /= 2) {
        if (t < s) part[t] += part[t + s];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = part[0];
}

extern "C" __global__ void scan(const unsigned* __restrict__ in, unsigned* out) {
    __shared__ unsigned part[256];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    part[t] = in[i];
    __syncthreads();
    for (unsigned d = 1; d < blockDim.x; d *= 2) {
        unsigned left = t >= d ? part[t - d] : 0;
        __syncthreads();
        part[t] += left;
        __syncthreads();
    }
    out[i] = part[t];
}

extern "C" __global__ void histogram(const unsigned char* __restrict__ in, unsigned* bins, unsigned n) {
    __shared__ unsigned mine[256];
    unsigned t = threadIdx.x;
    mine[t] = 0;
    __syncthreads();
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&mine[in[i]], 1);
    __syncthreads();
    atomicAdd(&bins[t], mine[t]);
}

extern "C" __global__ void bitonic(const unsigned* __restrict__ in, unsigned* out) {
    __shared__ unsigned keys[256];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    keys[t] = in[i];
    __syncthreads();
    for (unsigned k = 2; k <= blockDim.x; k *= 2) {
        for (unsigned j = k / 2; j > 0; j /= 2) {
            unsigned other = t ^ j;
            if (other > t) {
                unsigned a = keys[t], b = keys[other];
                if ((a > b) == ((t & k) == 0)) {
                    keys[t] = b;
                    keys[other] = a;
                }
            }
            __syncthreads();
        }
    }
    out[i] = keys[t];
}

extern "C" __global__ void mandelbrot(unsigned* out, unsigned n, unsigned limit) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    float cr = 3.0f * x / n - 2.0f, ci = 3.0f * y / n - 1.5f, zr = 0.0f, zi = 0.0f;
    unsigned steps = 0;
    while (steps < limit && zr * zr + zi * zi < 4.0f) {
        float next = zr * zr - zi * zi + cr;
        zi = 2.0f * zr * zi + ci;
        zr = next;
        steps++;
    }
    out[y * n + x] = steps;
}

extern "C" __global__ void nbody(const float4* __restrict__ bodies, float4* pull, unsigned n) {
    __shared__ float4 tile[256];
    unsigned t = threadIdx.x, i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 me = bodies[i];
    float ax = 0.0f, ay = 0.0f, az = 0.0f;
    for (unsigned start = 0; start < n; start += 256) {
        tile[t] = bodies[start + t];
        __syncthreads();
        for (unsigned k = 0; k < 256; k++) {
            float4 other = tile[k];
            float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
            float inv = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float s = other.w * inv * inv * inv;
            ax += dx * s;
            ay += dy * s;
            az += dz * s;
        }
        __syncthreads();
    }
    pull[i] = make_float4(ax, ay, az, 0.0f);
}

extern "C" __global__ void spmv(const unsigned* __restrict__ starts, const unsigned* __restrict__ cols, const float* __restrict__ vals,
    const float* __restrict__ x, float* y, unsigned rows) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < rows) {
        float sum = 0.0f;
        for (unsigned k = starts[row]; k < starts[row + 1]; k++) sum += vals[k] * x[cols[k]];
        y[row] = sum;
    }
}

// One block a row.
extern "C" __global__ void softmax(const float* __restrict__ in, float* out, unsigned width) {
    __shared__ float part[128];
    unsigned t = threadIdx.x, step = blockDim.x, base = blockIdx.x * width;
    float top = __uint_as_float(0xff800000);
    for (unsigned i = t; i < width; i += step) top = fmaxf(top, in[base + i]);
    part[t] = top;
    __syncthreads();
    for (unsigned s = step / 2; s > 0; s /= 2) {
        if (t < s) part[t] = fmaxf(part[t], part[t + s]);
        __syncthreads();
    }
    top = part[0];
    __syncthreads();
    float sum = 0.0f;
    for (unsigned i = t; i < width; i += step) {
        float e = expf(in[base + i] - top);
        out[base + i] = e;
        sum += e;
    }
    part[t] = sum;
    __syncthreads();
    for (unsigned s = step / 2; s > 0; s /= 2) {
        if (t < s) part[t] += part[t + s];
        __syncthreads();
    }
    sum = part[0];
    for (unsigned i = t; i < width; i += step) out[base + i] /= sum;
}
