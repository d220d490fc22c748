//! Compares numbers that are types, a digit at a time.

/// Two digits of this base reach past the 1024 threads of the largest block.
pub(super) const BASE: usize = 33;

pub struct Within;

pub struct Past;

pub struct Digit<const VALUE: usize>;

pub trait Compare<const LIMIT: usize> {
    /// [`Within`] for a digit below `LIMIT`, [`Past`] for one above, and `Tie` for `LIMIT` itself.
    type Or<Tie>;
}

macro_rules! order {
    () => {};
    ($least:literal $($greater:literal)*) => {
        impl Compare<$least> for Digit<$least> {
            type Or<Tie> = Tie;
        }
        $(
            impl Compare<$greater> for Digit<$least> {
                type Or<Tie> = Within;
            }

            impl Compare<$least> for Digit<$greater> {
                type Or<Tie> = Past;
            }
        )*
        order!($($greater)*);
    };
}

order!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);

/// A number of two digits.
pub struct Digits<const HIGH: usize, const LOW: usize>;

pub trait AtMost<Limit> {
    /// [`Within`] or [`Past`].
    type Verdict;
}

impl<const A: usize, const B: usize, const C: usize, const D: usize> AtMost<Digits<C, D>>
    for Digits<A, B>
where
    Digit<A>: Compare<C>,
    Digit<B>: Compare<D>,
{
    type Verdict = <Digit<A> as Compare<C>>::Or<<Digit<B> as Compare<D>>::Or<Within>>;
}
