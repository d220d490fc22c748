//! Names that C++ and CUDA accept.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::library;

/// Keywords, macros, and the names that exported code itself relies on.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char
    char8_t char16_t char32_t class compl concept const consteval constexpr constinit const_cast
    continue co_await co_return co_yield decltype default delete do double dynamic_cast else enum
    explicit export extern false float for friend goto if inline int long mutable namespace new
    noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct
    switch template this thread_local throw true try typedef typeid typename typeof union unsigned
    using virtual void volatile wchar_t while xor xor_eq
    assert errno linux unix offsetof printf stdin stdout stderr size_t ptrdiff_t min max
    threadIdx blockIdx blockDim gridDim warpSize launch_status calls_left
    NULL EOF NAN INFINITY HUGE HUGE_VAL HUGE_VALF BUFSIZ RAND_MAX CHAR_BIT CHAR_MAX CHAR_MIN NDEBUG
    INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX SHRT_MAX SHRT_MIN SIZE_MAX FLT_MAX FLT_MIN
    FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON M_E M_PI M_PI_2 M_PI_4 M_SQRT2 M_LN2 M_LN10 MAXFLOAT
    BIG_ENDIAN LITTLE_ENDIAN BYTE_ORDER PATH_MAX NAME_MAX LINE_MAX PIPE_BUF TMP_MAX";

/// The math functions that exported code may call, each also with an `f` after it.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf exp exp2
    expm1 fabs floor fma fmax fmin fmod hypot isfinite isinf isnan log log10 log1p log2 pow rint
    round rsqrt signbit sin sinh sqrt tan tanh trunc";

/// What else CUDA's headers declare. A local variable may hide these, and nothing else may.
const DECLARED: &str = "abort abs access alloca atoi calloc clock clock64 cospi dim3 div drem
    erfc erfcinv erfcx erfinv exit exp10 fdim fdivide ffs finite free frexp gamma getc ilogb index j0
    j1 jn labs ldexp lgamma llabs llmax llmin llrint llround logb lrint lround main malloc memcmp
    memcpy memmove memset modf nan nearbyint nextafter norm norm3d norm4d normcdf normcdfinv putc puts
    qsort rand random rcbrt remainder remove remquo rename rewind rhypot rindex rnorm saturate scalb
    scalbn scanf select significand sincos sincospi sinpi srand std strcmp strcpy strlen system
    tgamma time uint ulong umax umin ushort y0 y1 yn";

fn with_single_precision(names: &'static str) -> impl Iterator<Item = String> {
    names
        .split_whitespace()
        .flat_map(|name| [name.to_owned(), format!("{name}f")])
}

static TAKEN_EVERYWHERE: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let reserved = RESERVED
        .split_whitespace()
        .chain(library::names())
        .map(str::to_owned);
    reserved.chain(with_single_precision(MATH)).collect()
});

static TAKEN_AT_FILE_SCOPE: LazyLock<HashSet<String>> =
    LazyLock::new(|| with_single_precision(DECLARED).collect());

fn is_cudas(name: &str) -> bool {
    let families = [
        "char", "short", "int", "long", "longlong", "float", "double",
    ];
    let vector = name
        .strip_prefix("make_")
        .unwrap_or(name)
        .strip_suffix(['1', '2', '3', '4']);
    let is_atomic = name
        .strip_prefix("atomic")
        .is_some_and(|rest| rest.starts_with(char::is_uppercase));
    is_atomic
        || vector
            .is_some_and(|family| families.contains(&family.strip_prefix('u').unwrap_or(family)))
}

/// The name in ASCII, clear of those that C++ keeps for itself.
pub(super) fn legal(name: &str) -> String {
    let ascii = |it: char| {
        if it.is_ascii() {
            it.to_string()
        } else {
            format!("u{:04x}", u32::from(it))
        }
    };
    let mut name: String = name.chars().map(ascii).collect();
    while name.contains("__") {
        name = name.replace("__", "_");
    }
    if name.starts_with(|it: char| it.is_ascii_digit()) {
        name.insert(0, '_');
    } else if name
        .strip_prefix('_')
        .is_some_and(|rest| rest.starts_with(char::is_uppercase))
    {
        name.insert(0, 'v');
    }
    if TAKEN_EVERYWHERE.contains(&name) || is_cudas(&name) {
        name.push('_');
    }
    name
}

/// The same for a function, a struct or a constant.
pub(super) fn legal_at_file_scope(name: &str) -> String {
    let name = legal(name);
    if TAKEN_AT_FILE_SCOPE.contains(&name) {
        name + "_"
    } else {
        name
    }
}

/// `name`, or the first of `name_2`, `name_3` and so on that is free.
pub(super) fn first_free(name: String, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = name.trim_end_matches('_').to_owned();
    let numbered = (2..).map(|number| format!("{stem}_{number}"));
    let mut candidates = std::iter::once(name).chain(numbered);
    candidates
        .find(|name| !is_taken(name))
        .expect("the numbers never run out")
}

/// The name of the last of a struct's fields or an enum's variants, clear of those before it.
pub(super) fn of_member<'n>(members: impl Iterator<Item = &'n str>) -> String {
    let mut taken: Vec<String> = Vec::new();
    for member in members {
        let name = first_free(legal(member), |name| {
            taken.iter().any(|other| other == name)
        });
        taken.push(name);
    }
    taken.pop().unwrap_or_default()
}
