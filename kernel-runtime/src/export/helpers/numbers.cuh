// What Rust's numbers have and CUDA's lack. `library.rs` says how this file is read.

//@ WARP_SIZE
constexpr size_t WARP_SIZE = 32;

//@ F32_INFINITY
constexpr float F32_INFINITY = __builtin_bit_cast(float, 0x7f800000);

//@ F64_INFINITY
constexpr double F64_INFINITY = __builtin_bit_cast(double, 0x7ff0000000000000);

//@ F32_NAN
constexpr float F32_NAN = __builtin_bit_cast(float, 0x7fc00000);

//@ F64_NAN
constexpr double F64_NAN = __builtin_bit_cast(double, 0x7ff8000000000000);

//@ Option
template <class T>
struct Option { bool is_some; T value; };

//@ has_sign
template <class T>
__device__ constexpr bool has_sign() { return T(-1) < T(1); }

//@ largest_of
template <class T>
__device__ constexpr T largest_of() {
    return has_sign<T>() ? T(((T(1) << (8 * sizeof(T) - 2)) - 1) * 2 + 1) : T(-1);
}

//@ smallest_of
template <class T>
__device__ constexpr T smallest_of() { return T(~largest_of<T>()); }

//@ zero_extended
template <class T>
__device__ unsigned long long zero_extended(T x) {
    return (unsigned long long)x & (~0ull >> (64 - 8 * sizeof(T)));
}

//@ saturating_cast
// Rust's `as`: NaN gives 0, and what doesn't fit gives the nearest bound.
template <class T, class F>
__device__ T saturating_cast(F x) {
    if (isnan(x)) return 0;
    if (x <= F(smallest_of<T>())) return smallest_of<T>();
    if (x >= F(largest_of<T>())) return largest_of<T>();
    return T(x);
}

//@ wrapping_add
// `a + b`, without the undefined behaviour of signed overflow.
template <class T>
__device__ T wrapping_add(T a, T b) { return T((unsigned long long)a + b); }

//@ wrapping_sub
// `a - b`, without the undefined behaviour of signed overflow.
template <class T>
__device__ T wrapping_sub(T a, T b) { return T((unsigned long long)a - b); }

//@ wrapping_mul
// `a * b`, without the undefined behaviour of signed overflow.
template <class T>
__device__ T wrapping_mul(T a, T b) { return T((unsigned long long)a * b); }

//@ wrapping_shl
template <class T>
__device__ T wrapping_shl(T x, unsigned n) { return T((unsigned long long)x << n); }

//@ wrapping_neg
template <class T>
__device__ T wrapping_neg(T x) { return T(0ull - x); }

//@ is_negative
template <class T>
__device__ bool is_negative(T x) { return x < T(1) && x != T(0); }

//@ is_positive
template <class T>
__device__ bool is_positive(T x) { return x > 0; }

//@ wrapping_abs
template <class T>
__device__ T wrapping_abs(T x) { return is_negative(x) ? wrapping_neg(x) : x; }

//@ wrapping_add_signed
template <class T, class S>
__device__ T wrapping_add_signed(T a, S b) { return wrapping_add(a, T(b)); }

//@ wrapping_pow
template <class T>
__device__ T wrapping_pow(T base, unsigned exponent) {
    T power = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1) power = wrapping_mul(power, base);
        base = wrapping_mul(base, base);
    }
    return power;
}

//@ abs_diff
template <class T>
__device__ T abs_diff(T a, T b) { return a > b ? wrapping_sub(a, b) : wrapping_sub(b, a); }

//@ signum
template <class T>
__device__ T signum(T x) { return T((x > 0) - (x < 0)); }

//@ clamp
template <class T>
__device__ T clamp(T x, T low, T high) { return x < low ? low : x > high ? high : x; }

//@ Flagged
template <class T>
struct Flagged { T value; bool overflowed; };

//@ overflowing_add
template <class T>
__device__ Flagged<T> overflowing_add(T a, T b) {
    const T sum = wrapping_add(a, b);
    return {sum, is_negative(b) ? sum > a : sum < a};
}

//@ overflowing_sub
template <class T>
__device__ Flagged<T> overflowing_sub(T a, T b) {
    const T difference = wrapping_sub(a, b);
    return {difference, is_negative(b) ? difference < a : difference > a};
}

//@ saturating_add
template <class T>
__device__ T saturating_add(T a, T b) {
    const Flagged<T> sum = overflowing_add(a, b);
    return !sum.overflowed ? sum.value : is_negative(b) ? smallest_of<T>() : largest_of<T>();
}

//@ saturating_sub
template <class T>
__device__ T saturating_sub(T a, T b) {
    const Flagged<T> difference = overflowing_sub(a, b);
    if (!difference.overflowed) return difference.value;
    return is_negative(b) ? largest_of<T>() : smallest_of<T>();
}

//@ sub_or_zero
template <class T>
__device__ T sub_or_zero(T a, T b) { return a > b ? T(a - b) : T(0); }

//@ overflowing_mul
template <class T>
__device__ Flagged<T> overflowing_mul(T a, T b) {
    const T bound = is_negative(a) != is_negative(b) ? smallest_of<T>() : largest_of<T>();
    const unsigned long long x = zero_extended(wrapping_abs(a)), y = zero_extended(wrapping_abs(b));
    return {wrapping_mul(a, b), __umul64hi(x, y) != 0 || x * y > zero_extended(bound)};
}

//@ saturating_mul
template <class T>
__device__ T saturating_mul(T a, T b) {
    const Flagged<T> product = overflowing_mul(a, b);
    if (!product.overflowed) return product.value;
    return is_negative(a) != is_negative(b) ? smallest_of<T>() : largest_of<T>();
}

//@ unless_overflowed
template <class T>
__device__ Option<T> unless_overflowed(Flagged<T> result) { return {!result.overflowed, result.value}; }

//@ checked_add
template <class T>
__device__ Option<T> checked_add(T a, T b) { return unless_overflowed(overflowing_add(a, b)); }

//@ checked_sub
template <class T>
__device__ Option<T> checked_sub(T a, T b) { return unless_overflowed(overflowing_sub(a, b)); }

//@ checked_mul
template <class T>
__device__ Option<T> checked_mul(T a, T b) { return unless_overflowed(overflowing_mul(a, b)); }

//@ checked_div
template <class T>
__device__ Option<T> checked_div(T a, T b) {
    if (b == 0 || (has_sign<T>() && a == smallest_of<T>() && b == T(-1))) return {};
    return {true, T(a / b)};
}

//@ div_ceil
template <class T>
__device__ T div_ceil(T a, T b) { return T(a / b + (a % b != 0)); }

//@ div_euclid
template <class T>
__device__ T div_euclid(T a, T b) {
    return T(!is_negative(T(a % b)) ? a / b : b > 0 ? a / b - 1 : a / b + 1);
}

//@ rem_euclid
template <class T>
__device__ T rem_euclid(T a, T b) {
    const T remainder = a % b;
    return is_negative(remainder) ? wrapping_add(remainder, wrapping_abs(b)) : remainder;
}

//@ is_multiple_of
template <class T>
__device__ bool is_multiple_of(T a, T b) { return b == 0 ? a == 0 : a % b == 0; }

//@ next_multiple_of
template <class T>
__device__ T next_multiple_of(T a, T b) { return wrapping_mul(div_ceil(a, b), b); }

//@ midpoint
template <class T>
__device__ T midpoint(T a, T b) {
    const T lower = T((a & b) + ((a ^ b) >> 1));
    return T(lower + (is_negative(lower) ? (a ^ b) & 1 : 0));
}

//@ count_ones
template <class T>
__device__ unsigned count_ones(T x) {
    return sizeof(T) <= 4 ? __popc((unsigned)zero_extended(x)) : __popcll(x);
}

//@ count_zeros
template <class T>
__device__ unsigned count_zeros(T x) { return count_ones(T(~x)); }

//@ leading_zeros
template <class T>
__device__ unsigned leading_zeros(T x) {
    return sizeof(T) <= 4 ? __clz((int)zero_extended(x)) - (32 - 8 * (int)sizeof(T)) : __clzll(x);
}

//@ leading_ones
template <class T>
__device__ unsigned leading_ones(T x) { return leading_zeros(T(~x)); }

//@ trailing_zeros
template <class T>
__device__ unsigned trailing_zeros(T x) {
    return x == 0 ? 8 * sizeof(T) : (sizeof(T) <= 4 ? __ffs((int)x) : __ffsll(x)) - 1;
}

//@ trailing_ones
template <class T>
__device__ unsigned trailing_ones(T x) { return trailing_zeros(T(~x)); }

//@ is_power_of_two
template <class T>
__device__ bool is_power_of_two(T x) { return count_ones(x) == 1; }

//@ ilog2
template <class T>
__device__ unsigned ilog2(T x) { return 8 * sizeof(T) - 1 - leading_zeros(x); }

//@ ilog10
template <class T>
__device__ unsigned ilog10(T x) {
    unsigned digits = 0;
    for (; x >= 10; x /= 10) ++digits;
    return digits;
}

//@ next_power_of_two
template <class T>
__device__ T next_power_of_two(T x) { return x <= 1 ? T(1) : T(2ull << ilog2(T(x - 1))); }

//@ isqrt
template <class T>
__device__ T isqrt(T x) {
    unsigned long long root = min((unsigned long long)sqrt((double)x), 0xffffffffull);
    if (root * root > zero_extended(x)) --root;
    if (root < 0xffffffffull && (root + 1) * (root + 1) <= zero_extended(x)) ++root;
    return T(root);
}

//@ rotate_left
template <class T>
__device__ T rotate_left(T x, unsigned n) {
    constexpr unsigned width = 8 * sizeof(T);
    if (width == 32) return T(__funnelshift_l((unsigned)x, (unsigned)x, n));
    return T(zero_extended(x) << n % width | zero_extended(x) >> (0u - n) % width);
}

//@ rotate_right
template <class T>
__device__ T rotate_right(T x, unsigned n) { return rotate_left(x, 0u - n); }

//@ reverse_bits
template <class T>
__device__ T reverse_bits(T x) {
    return sizeof(T) == 4 ? T(__brev((unsigned)x)) : T(__brevll(x) >> (64 - 8 * sizeof(T)));
}

//@ swap_bytes
template <class T>
__device__ T swap_bytes(T x) {
    unsigned long long swapped = 0;
    for (unsigned k = 0; k < sizeof(T); ++k) swapped = swapped << 8 | (zero_extended(x) >> 8 * k & 0xff);
    return T(swapped);
}

//@ recip
template <class T>
__device__ T recip(T x) { return T(1) / x; }

//@ fract
template <class T>
__device__ T fract(T x) { return x - trunc(x); }

//@ log_base
template <class T>
__device__ T log_base(T x, T base) { return log(x) / log(base); }

//@ to_degrees
template <class T>
__device__ T to_degrees(T x) { return x * T(57.29577951308232); }

//@ to_radians
template <class T>
__device__ T to_radians(T x) { return x * (T(3.141592653589793) / T(180)); }

//@ is_sign_negative
template <class T>
__device__ bool is_sign_negative(T x) { return signbit(x); }

//@ is_sign_positive
template <class T>
__device__ bool is_sign_positive(T x) { return !signbit(x); }

//@ float_signum
template <class T>
__device__ T float_signum(T x) { return isnan(x) ? x : copysign(T(1), x); }

//@ float_rem_euclid
template <class T>
__device__ T float_rem_euclid(T a, T b) {
    const T remainder = fmod(a, b);
    return remainder < 0 ? remainder + fabs(b) : remainder;
}

//@ float_div_euclid
template <class T>
__device__ T float_div_euclid(T a, T b) {
    const T quotient = trunc(a / b);
    return fmod(a, b) < 0 ? (b > 0 ? quotient - 1 : quotient + 1) : quotient;
}

//@ powi
template <class T>
__device__ T powi(T base, int exponent) {
    T power = 1;
    for (int left = exponent; left != 0; left /= 2) {
        if (left % 2 != 0) power *= base;
        base *= base;
    }
    return exponent < 0 ? T(1) / power : power;
}

//@ to_bits
__device__ inline unsigned to_bits(float x) { return __float_as_uint(x); }
__device__ inline unsigned long long to_bits(double x) { return __double_as_longlong(x); }

//@ f16
// The bits of a `__half`. NVRTC has no cuda_fp16.h of its own.
struct f16 {
    unsigned short bits;
    __device__ float widened() const {
        float x;
        asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
        return x;
    }
};

//@ bf16
// The bits of a `__nv_bfloat16`. NVRTC has no cuda_bf16.h of its own.
struct bf16 {
    unsigned short bits;
    __device__ float widened() const { return __uint_as_float((unsigned)bits << 16); }
};

//@ to_float
template <class T>
__device__ float to_float(T x) { return x.widened(); }

//@ half_bits
template <class T>
__device__ unsigned short half_bits(T x) { return x.bits; }

//@ to_f16
__device__ inline f16 to_f16(float x) {
    f16 rounded;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(rounded.bits) : "f"(x));
    return rounded;
}

//@ to_bf16
__device__ inline bf16 to_bf16(float x) {
    const unsigned bits = __float_as_uint(x);
    const unsigned rounded = isnan(x) ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
    return {(unsigned short)(rounded >> 16)};
}

//@ step_below
// Takes a step, and says whether that left `i` below `end` without wrapping around.
template <class T, class End>
__device__ bool step_below(T& i, size_t step, End end) {
    const size_t left = (size_t)end - (size_t)i;
    i = (T)(i + step);
    return left > step;
}

//@ step_up_to
// Takes a step, and says whether that left `i` at most at `last` without wrapping around.
template <class T, class Last>
__device__ bool step_up_to(T& i, size_t step, Last last) {
    const size_t left = (size_t)last - (size_t)i;
    i = (T)(i + step);
    return left >= step;
}

//@ step_down_to
// Takes a step back, and says whether `i` was still above `first`.
template <class T, class First>
__device__ bool step_down_to(T& i, First first) {
    const bool is_above = i != (T)first;
    i = (T)((size_t)i - 1);
    return is_above;
}
