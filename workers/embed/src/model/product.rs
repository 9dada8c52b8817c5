//! The matrix product, where the model spends nine tenths of its time.
//!
//! rten's WASM kernels cannot be replaced from outside. Their tiles need more registers than x86 has, and the
//! 8-bit one takes eight instructions for what `dot` does in one or two.

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};
use wide::{f32x4, i16x8, i32x4};

/// A tile is 2 rows by 4 vectors. With its operands that fills the registers, and a larger one spills.
const PANEL_VECTORS: usize = 4;
const PANEL_COLUMNS: usize = 4 * PANEL_VECTORS;

/// A number that can be multiplied in bulk. As many as fill 32 bits are multiplied and summed in one lane.
pub trait Factor: Pod {
    type Sum: Pod;
    const PER_LANE: usize = 4 / size_of::<Self>();

    /// `sums + left · right` in each lane. All three are passed as bits.
    fn accumulate(sums: i32x4, left: i32x4, right: i32x4) -> i32x4;
}

impl Factor for f32 {
    type Sum = f32;

    #[inline(always)]
    fn accumulate(sums: i32x4, left: i32x4, right: i32x4) -> i32x4 {
        let [sums, left, right]: [f32x4; 3] = cast([sums, left, right]);
        cast(sums + left * right)
    }
}

impl Factor for i16 {
    type Sum = i32;

    #[inline(always)]
    fn accumulate(sums: i32x4, left: i32x4, right: i32x4) -> i32x4 {
        sums + i16x8::dot(cast(left), cast(right))
    }
}

/// Exact only while `right` is not negative.
#[cfg(all(feature = "relaxed", target_arch = "wasm32"))]
impl Factor for i8 {
    type Sum = i32;

    #[inline(always)]
    fn accumulate(sums: i32x4, left: i32x4, right: i32x4) -> i32x4 {
        cast(std::arch::wasm32::i32x4_relaxed_dot_i8x16_i7x16_add(cast(left), cast(right), cast(sums)))
    }
}

cfg_select! {
    all(feature = "relaxed", target_arch = "wasm32") => {
        /// The fastest factor that holds 8 bits.
        pub type Narrow = i8;
    }
    _ => {
        /// The fastest factor that holds 8 bits.
        pub type Narrow = i16;
    }
}

/// The right side of a product, stored in the order in which it is read: panels of 16 columns, top down.
pub struct Matrix<F> {
    panels: Vec<[i32x4; PANEL_VECTORS]>,
    /// The number of rows, in lanes.
    depth: usize,
    factor: std::marker::PhantomData<F>,
}

impl<F: Factor> Matrix<F> {
    /// `rows` must fill whole lanes.
    pub fn new(rows: usize, columns: usize, at: impl Fn(usize, usize) -> F) -> Self {
        assert!(rows > 0 && rows.is_multiple_of(F::PER_LANE));
        let depth = rows / F::PER_LANE;
        let mut panels = vec![[i32x4::ZERO; PANEL_VECTORS]; depth * columns.div_ceil(PANEL_COLUMNS)];
        for (panel, first) in panels.chunks_exact_mut(depth).zip((0..columns).step_by(PANEL_COLUMNS)) {
            for (level, vectors) in panel.iter_mut().enumerate() {
                let lanes = cast_slice_mut::<_, F>(vectors).chunks_exact_mut(F::PER_LANE);
                for (lane, column) in lanes.zip(first..columns) {
                    for (offset, value) in lane.iter_mut().enumerate() {
                        *value = at(level * F::PER_LANE + offset, column);
                    }
                }
            }
        }
        Self { panels, depth, factor: std::marker::PhantomData }
    }

    /// The length of a product's rows: the columns, then zeros up to a whole panel.
    pub fn width(&self) -> usize {
        self.panels.len() / self.depth * PANEL_COLUMNS
    }

    /// `left × self`. The rows of `left` are `stride` apart, and what follows a row's values is ignored.
    #[cfg_attr(all(feature = "relaxed", target_arch = "wasm32"), target_feature(enable = "relaxed-simd"))]
    pub fn multiply(&self, left: &[F], stride: usize) -> Vec<F::Sum> {
        let rows: Vec<&[[u8; 4]]> =
            left.chunks(stride).map(|row| cast_slice(&row[..self.depth * F::PER_LANE])).collect();
        let panel_count = self.panels.len() / self.depth;
        let mut product = vec![bytemuck::Zeroable::zeroed(); rows.len() * self.width()];
        let pieces: &mut [[i32; PANEL_COLUMNS]] = cast_slice_mut(&mut product);
        for (position, panel) in self.panels.chunks_exact(self.depth).enumerate() {
            for upper in (0..rows.len()).step_by(2) {
                // An odd last row is its own partner.
                let pair = [upper, (upper + 1).min(rows.len() - 1)];
                let sums = tile::<F>(rows[pair[0]], rows[pair[1]], panel);
                for (row, sums) in pair.into_iter().zip(sums) {
                    pieces[row * panel_count + position] = cast(sums);
                }
            }
        }
        product
    }
}

#[inline(always)]
fn tile<F: Factor>(
    upper: &[[u8; 4]],
    lower: &[[u8; 4]],
    panel: &[[i32x4; PANEL_VECTORS]],
) -> [[i32x4; PANEL_VECTORS]; 2] {
    let mut sums = [[i32x4::ZERO; PANEL_VECTORS]; 2];
    for ((upper, lower), right) in upper.iter().zip(lower).zip(panel) {
        for (sums, lane) in sums.iter_mut().zip([upper, lower]) {
            let left = i32x4::splat(i32::from_ne_bytes(*lane));
            for (sum, right) in sums.iter_mut().zip(right) {
                *sum = F::accumulate(*sum, left, *right);
            }
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_product_of_any_shape_is_the_plain_one(
            (rows, lanes, columns, gap) in (0..6usize, 1..10usize, 1..40usize, 0..3usize),
            left in vec(any::<i8>(), 120),
            right in vec(any::<i8>(), 720),
        ) {
            let (depth, stride) = (2 * lanes, 2 * lanes + gap);
            let left = &left[..rows * stride];
            let at = |row: usize, column: usize| right[row * columns + column];
            let floats = Matrix::new(depth, columns, |row, column| f32::from(at(row, column)));
            let integers = Matrix::new(depth, columns, |row, column| i16::from(at(row, column)));

            let mut plain = vec![0; rows * floats.width()];
            for (sums, row) in plain.chunks_mut(floats.width()).zip(left.chunks(stride)) {
                for (column, sum) in sums[..columns].iter_mut().enumerate() {
                    *sum = (0..depth).map(|k| i32::from(row[k]) * i32::from(at(k, column))).sum();
                }
            }
            let as_floats: Vec<_> = left.iter().map(|&value| f32::from(value)).collect();
            let as_integers: Vec<_> = left.iter().map(|&value| i16::from(value)).collect();
            let plain_floats: Vec<_> = plain.iter().map(|&sum| sum as f32).collect();
            prop_assert_eq!(floats.multiply(&as_floats, stride), plain_floats);
            prop_assert_eq!(integers.multiply(&as_integers, stride), plain);
        }
    }
}
