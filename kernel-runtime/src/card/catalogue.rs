//! The cards that come ready made.
//!
//! Memory is the nominal size of the first model sold, except the H100's, which a card reported.

use super::Card;
use super::capability::*;

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

impl Card {
    /// GeForce 8600 GT: Tesla, compute capability 1.1, 4 multiprocessors.
    pub const GEFORCE_8600_GT: Self = SM_11.model("GeForce 8600 GT", 4, 256 * MIB);
    /// GeForce 8800 GTX: Tesla, compute capability 1.0, 16 multiprocessors.
    pub const GEFORCE_8800_GTX: Self = SM_10.model("GeForce 8800 GTX", 16, 768 * MIB);
    /// GeForce GTX 280: Tesla, compute capability 1.3, 30 multiprocessors.
    pub const GTX_280: Self = SM_13.model("GeForce GTX 280", 30, GIB);
    /// GeForce GTX 460: Fermi, compute capability 2.1, 7 multiprocessors.
    pub const GTX_460: Self = SM_21.model("GeForce GTX 460", 7, GIB);
    /// Tegra K1: Kepler, compute capability 3.2, 1 multiprocessor.
    pub const TEGRA_K1: Self = SM_32.model("Tegra K1", 1, 2 * GIB);
    /// Tesla K40: Kepler, compute capability 3.5, 15 multiprocessors.
    pub const K40: Self = SM_35.model("Tesla K40", 15, 12 * GIB);
    /// GeForce GTX 1080: Pascal, compute capability 6.1, 20 multiprocessors.
    pub const GTX_1080: Self = SM_61.model("GeForce GTX 1080", 20, 8 * GIB);
    /// Tesla V100: Volta, compute capability 7.0, 80 multiprocessors.
    pub const V100: Self = SM_70.model("Tesla V100", 80, 16 * GIB);
    /// Tesla T4: Turing, compute capability 7.5, 40 multiprocessors.
    pub const T4: Self = SM_75.model("Tesla T4", 40, 16 * GIB);
    /// A100: Ampere, compute capability 8.0, 108 multiprocessors.
    pub const A100: Self = SM_80.model("A100", 108, 40 * GIB);
    /// GeForce RTX 3090: Ampere, compute capability 8.6, 82 multiprocessors.
    pub const RTX_3090: Self = SM_86.model("GeForce RTX 3090", 82, 24 * GIB);
    /// GeForce RTX 4090: Ada, compute capability 8.9, 128 multiprocessors.
    pub const RTX_4090: Self = SM_89.model("GeForce RTX 4090", 128, 24 * GIB);
    /// H100 SXM: Hopper, compute capability 9.0, 132 multiprocessors.
    pub const H100: Self = SM_90.model("H100 SXM", 132, 85_017_493_504);
    /// B200: Blackwell, compute capability 10.0, 148 multiprocessors.
    pub const B200: Self = SM_100.model("B200", 148, 180 * GIB);
    /// GeForce RTX 5090: Blackwell, compute capability 12.0, 170 multiprocessors.
    pub const RTX_5090: Self = SM_120.model("GeForce RTX 5090", 170, 32 * GIB);

    /// Every card above, oldest architecture first.
    pub const ALL: [Self; 15] = [
        Self::GEFORCE_8600_GT,
        Self::GEFORCE_8800_GTX,
        Self::GTX_280,
        Self::GTX_460,
        Self::TEGRA_K1,
        Self::K40,
        Self::GTX_1080,
        Self::V100,
        Self::T4,
        Self::A100,
        Self::RTX_3090,
        Self::RTX_4090,
        Self::H100,
        Self::B200,
        Self::RTX_5090,
    ];

    const fn model(self, name: &'static str, multiprocessors: usize, memory_bytes: u64) -> Self {
        Self {
            name,
            multiprocessors,
            memory_bytes,
            ..self
        }
    }
}
