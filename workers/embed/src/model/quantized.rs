//! A product with 8-bit weights. Each row of the input is rounded to 8 bits on a scale of its own, which is
//! finer than the one scale for all rows that the model's file asks for. After that the sums are exact.

use wide::f32x4;

use super::product::{Matrix, Narrow};

/// Added to a small float, it leaves the nearest integer in the lowest bits. A cast would check the range.
const ROUNDER: f32 = (3 << 22) as f32;

/// A weight is `scale × (floor + height + excess)`, since the fastest product takes only heights of 0 to 127.
pub struct Quantized {
    heights: Matrix<Narrow>,
    depth: usize,
    /// These three have a value for each column.
    scales: Vec<f32>,
    floors: Vec<i32>,
    totals: Vec<f32>,
    /// Row, column and amount. The model's weights are from -64 to 64, so few columns have any.
    excess: Vec<(usize, usize, i32)>,
}

impl Quantized {
    /// `weights` are row after row, with a column for each of `scales`.
    pub fn new(weights: &[i8], scales: Vec<f32>) -> Self {
        let columns = scales.len();
        let (mut floors, mut totals) = (vec![i32::MAX; columns], vec![0.0; columns]);
        for row in weights.chunks_exact(columns) {
            for ((floor, total), &weight) in floors.iter_mut().zip(&mut totals).zip(row) {
                *floor = i32::from(weight).min(*floor);
                *total += f32::from(weight);
            }
        }
        let depth = weights.len() / columns;
        let height = |row: usize, column: usize| i32::from(weights[row * columns + column]) - floors[column];
        let heights = Matrix::new(depth, columns, |row, column| height(row, column).min(127) as Narrow);
        let excess = (0..depth)
            .flat_map(|row| (0..columns).map(move |column| (row, column, height(row, column) - 127)))
            .filter(|&(_, _, amount)| amount > 0)
            .collect();
        Self { heights, depth, scales, floors, totals, excess }
    }

    pub fn multiply(&self, input: &[f32]) -> Vec<f32> {
        let mut levels = vec![0; input.len()];
        let rows = input.chunks_exact(self.depth).zip(levels.chunks_exact_mut(self.depth));
        let grids: Vec<_> = rows.map(|(values, levels)| round(values, levels)).collect();
        let mut product = self.heights.multiply(&levels, self.depth);

        let mut output = Vec::with_capacity(grids.len() * self.scales.len());
        let rows = product.chunks_exact_mut(self.heights.width()).zip(levels.chunks_exact(self.depth));
        for ((sums, levels), Grid { zero, step }) in rows.zip(grids) {
            for &(row, column, amount) in &self.excess {
                sums[column] += i32::from(levels[row]) * amount;
            }
            let level_total: i32 = levels.iter().map(|&level| i32::from(level)).sum();
            let columns = sums.iter().zip(&self.floors).zip(&self.totals).zip(&self.scales);
            output.extend(columns.map(|(((sum, floor), total), scale)| {
                scale * (zero * total + step * (sum + floor * level_total) as f32)
            }));
        }
        output
    }
}

/// A level stands for `zero + step × level`.
struct Grid {
    zero: f32,
    step: f32,
}

/// Spreads `values` over the levels from -128 to 127.
fn round(values: &[f32], levels: &mut [Narrow]) -> Grid {
    let vectors = values.as_chunks::<4>().0.iter().map(|&four| f32x4::from(four));
    let first = f32x4::splat(values[0]);
    let (low, high) =
        vectors.fold((first, first), |(low, high), four| (low.fast_min(four), high.fast_max(four)));
    let low = low.to_array().into_iter().fold(f32::INFINITY, f32::min);
    let high = high.to_array().into_iter().fold(f32::NEG_INFINITY, f32::max);
    let step = ((high - low) / 255.0).max(f32::MIN_POSITIVE);
    let per_step = step.recip();
    for (level, value) in levels.iter_mut().zip(values) {
        *level = Narrow::from(((value - low) * per_step + (ROUNDER - 128.0)).to_bits() as i8);
    }
    Grid { zero: low + 128.0 * step, step }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const DEPTH: usize = 8;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_product_is_the_plain_one_to_within_half_a_step_of_each_input(
            weights in vec(any::<i8>(), DEPTH * 20),
            scales in vec(0.001..1f32, 1..20),
            rows in vec(prop_oneof![vec(-9.0..9f32, DEPTH), (-9.0..9f32).prop_map(|all| vec![all; DEPTH])], 0..4),
        ) {
            let columns = scales.len();
            let output = Quantized::new(&weights[..DEPTH * columns], scales.clone()).multiply(&rows.concat());
            prop_assert_eq!(output.len(), rows.len() * columns);
            for (row, output) in rows.iter().zip(output.chunks(columns)) {
                let spread = row.iter().flat_map(|a| row.iter().map(move |b| a - b)).fold(0.0, f32::max);
                for (column, scale) in scales.iter().enumerate() {
                    let weight = |k: usize| scale * f32::from(weights[k * columns + column]);
                    let plain: f32 = (0..DEPTH).map(|k| row[k] * weight(k)).sum();
                    let allowed: f32 = (0..DEPTH).map(|k| (spread / 510.0 + 1e-5) * weight(k).abs()).sum();
                    prop_assert!((output[column] - plain).abs() <= allowed, "{} for {plain}", output[column]);
                }
            }
        }
    }
}
