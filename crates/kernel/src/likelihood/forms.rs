//! Polynomials in many variables that are sums of powers of linear forms, at one multiply-add a term.
//!
//! Write a monomial's variables in ascending order and cut it at one of them, j. What comes before
//! ends at j or earlier, and what comes after starts at j or later. So the terms cut at j are a dense
//! matrix between two runs of a short table of monomials.

use std::ops::{Range, RangeInclusive};

use fearless_simd::{f64x8, prelude::*};

use crate::Vector;
use crate::math::{dot, splat};

/// The rows of a matrix that are multiplied at once.
const STRIP: usize = 4;

/// The vectors of data rows whose powers are summed at once.
pub(super) const SUMMED: usize = 16;

/// A number for each of some rows of data.
pub(super) type Summands<S> = [f64x8<S>; SUMMED];

/// All monomials up to some degree, by degree and then in dictionary order. The first is 1.
#[derive(Debug)]
pub(super) struct Monomials {
    /// The variables of each, ascending.
    words: Vec<Vec<usize>>,
    /// Each after the first is an earlier one times a variable.
    steps: Vec<(usize, usize)>,
    variables: usize,
}

impl Monomials {
    pub fn new(variables: usize, degree: usize) -> Self {
        let (mut words, mut steps) = (vec![Vec::new()], Vec::new());
        let mut parent = 0;
        while parent < words.len() && words[parent].len() < degree {
            for variable in words[parent].last().copied().unwrap_or(0)..variables {
                words.push([&words[parent][..], &[variable]].concat());
                steps.push((parent, variable));
            }
            parent += 1;
        }
        Self { words, steps, variables }
    }

    /// Replaces `table` with the monomials' values, given the variables'.
    #[inline(always)]
    pub fn tabulate<S: Simd, F: SimdFloat<S>, const N: usize>(
        &self,
        one: F,
        variables: impl Iterator<Item = [F; N]>,
        table: &mut Vec<[F; N]>,
    ) {
        table.clear();
        table.reserve(self.words.len());
        table.push([one; N]);
        for variable in variables {
            table.push(variable);
        }
        for &(parent, variable) in &self.steps[self.variables..] {
            let mut product = table[parent];
            product.iter_mut().zip(&table[1 + variable]).for_each(|(to, &by)| *to *= by);
            table.push(product);
        }
    }
}

/// The terms whose monomials are one of `rows`, times a variable, times one of `columns`.
#[derive(Clone, Debug)]
struct Block {
    rows: Vec<usize>,
    variable: usize,
    columns: Range<usize>,
    /// For each strip of rows, one for each column.
    coefficients: Vec<[f64; STRIP]>,
}

/// The sum over rows of data z, and over some powers k, of a weight times (z'theta)^k.
#[derive(Clone, Debug)]
pub(super) struct Form {
    blocks: Vec<Block>,
}

impl Form {
    /// Zero. Each of `cuts` gives some powers, and the degree of what comes after the cut in them.
    pub fn zero(monomials: &Monomials, cuts: &[(RangeInclusive<usize>, usize)]) -> Self {
        let words = &monomials.words;
        let mut blocks = Vec::new();
        for (powers, after) in cuts {
            for variable in 0..monomials.variables {
                let is_row = |word: &Vec<usize>| {
                    powers.contains(&(word.len() + 1 + after)) && word.last() <= Some(&variable)
                };
                let rows: Vec<_> = (0..words.len()).filter(|&at| is_row(&words[at])).collect();
                let is_early = |word: &Vec<usize>| {
                    (word.len(), *word.first().unwrap_or(&variable)) < (*after, variable)
                };
                let columns = words.partition_point(is_early)
                    ..words.partition_point(|word| word.len() <= *after);
                let coefficients = vec![[0.0; STRIP]; rows.len().div_ceil(STRIP) * columns.len()];
                blocks.push(Block { rows, variable, columns, coefficients });
            }
        }
        Self { blocks }
    }

    /// Adds rows of data, given the `table` of their monomials and their `weights` for each power.
    #[inline(always)]
    pub fn add_rows<S: Simd>(
        &mut self,
        monomials: &Monomials,
        table: &[Summands<S>],
        weights: &[Summands<S>],
    ) {
        for Block { rows, variable, columns, coefficients } in &mut self.blocks {
            let after = monomials.words[columns.start].len();
            for (at, &row) in rows.iter().enumerate() {
                let mut left = weights[monomials.words[row].len() + 1 + after];
                for vector in 0..SUMMED {
                    left[vector] *= table[row][vector] * table[1 + *variable][vector];
                }
                let strip = &mut coefficients[at / STRIP * columns.len()..];
                for (sums, right) in strip.iter_mut().zip(&table[columns.clone()]) {
                    sums[at % STRIP] += dot(&left, right);
                }
            }
        }
    }

    /// Adds the rows of data of a form with the same cuts.
    pub fn add(&mut self, other: &Self) {
        for (block, other) in self.blocks.iter_mut().zip(&other.blocks) {
            let sums = block.coefficients.as_flattened_mut().iter_mut();
            sums.zip(other.coefficients.as_flattened()).for_each(|(sum, term)| *sum += term);
        }
    }

    /// Once all rows are in, multiplies each term by the number of orders of its variables.
    pub fn finish(&mut self, Monomials { words, .. }: &Monomials) {
        for Block { rows, variable, columns, coefficients } in &mut self.blocks {
            for (at, &row) in rows.iter().enumerate() {
                let strip = &mut coefficients[at / STRIP * columns.len()..];
                for (sums, after) in strip.iter_mut().zip(&words[columns.clone()]) {
                    sums[at % STRIP] *= orders(words[row].iter().chain([&*variable]).chain(after));
                }
            }
        }
    }

    /// The value, given the `table` of theta's monomials.
    #[inline(always)]
    pub fn value<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        table: &[[Vector<S>; VECTORS]],
    ) -> [Vector<S>; VECTORS] {
        let zeros = [splat(simd, 0.0); VECTORS];
        let mut total = zeros;
        for Block { rows, variable, columns, coefficients } in &self.blocks {
            let (mut block, columns) = (zeros, &table[columns.clone()]);
            let mut rest = &coefficients[..];
            for rows in rows.chunks(STRIP) {
                let strip;
                (strip, rest) = rest.split_at(columns.len());
                let mut sums = [zeros; STRIP];
                for (coefficients, column) in strip.iter().zip(columns) {
                    for (sums, &coefficient) in sums.iter_mut().zip(coefficients) {
                        for vector in 0..VECTORS {
                            sums[vector] = column[vector].mul_add(coefficient, sums[vector]);
                        }
                    }
                }
                for (at, sums) in sums.iter().enumerate() {
                    // A short strip ends in zeros.
                    let row = &table[rows.get(at).copied().unwrap_or(0)];
                    for vector in 0..VECTORS {
                        block[vector] = sums[vector].mul_add(row[vector], block[vector]);
                    }
                }
            }
            for vector in 0..VECTORS {
                total[vector] = block[vector].mul_add(table[1 + variable][vector], total[vector]);
            }
        }
        total
    }
}

/// The multinomial coefficient of an ascending word.
fn orders<'a>(word: impl Iterator<Item = &'a usize>) -> f64 {
    let (mut orders, mut previous, mut repeats) = (1, None, 0);
    for (at, variable) in word.enumerate() {
        repeats = if previous.replace(variable) == Some(variable) { repeats + 1 } else { 1 };
        orders = orders * (at + 1) / repeats;
    }
    orders as f64
}

/// The number of monomials of exactly `degree`.
pub(super) fn count_monomials(variables: usize, degree: usize) -> f64 {
    (0..degree).map(|k| (variables + k) as f64 / (k + 1) as f64).product()
}
