//! The running sum of the log density. Its order depends on the plan alone, so its bits are the
//! same with and without a gradient.

use super::writer::Writer;
use crate::Unary;
use crate::machine::{Code, MAX_FACTORS};
use crate::plan::Product;

/// Terms are added this many to an instruction.
const BATCH: usize = 12;

/// Products are kept open for at most this many different weights.
const OPEN_WEIGHTS: usize = 8;

/// A product of this many numbers from 1 to 2 cannot overflow.
const MAX_FRACTIONS: usize = 1000;

#[derive(Default)]
pub(super) struct Total {
    entries: Vec<Product>,
    /// For each weight, values whose logarithms are still to be added.
    logs: Vec<(f64, Vec<u32>)>,
    /// For each weight, a product of factors from 1 to 2, and their number.
    fractions: Vec<(f64, u32, usize)>,
}

impl Total {
    pub fn add(&mut self, code: &mut Writer, entry: Product) {
        self.entries.push(entry);
        if self.entries.len() > BATCH {
            let sum = self.settle(code);
            self.entries.push(Product::scaled(1.0, sum));
        }
    }

    /// Adds `weight` ln x.
    pub fn add_log(&mut self, code: &mut Writer, weight: f64, x: u32) {
        let at = self.logs.iter().position(|open| open.0 == weight).unwrap_or_else(|| {
            self.logs.push((weight, Vec::new()));
            self.logs.len() - 1
        });
        self.logs[at].1.push(x);
        if self.logs[at].1.len() == MAX_FACTORS {
            self.close_logs(code, at);
        } else if self.logs.len() > OPEN_WEIGHTS {
            self.close_logs(code, 0);
        }
    }

    /// Adds `weight` ln(1 + x), for x from 0 to 1.
    pub fn add_log1p(&mut self, code: &mut Writer, weight: f64, x: u32) {
        let open = match self.fractions.iter().position(|open| open.0 == weight) {
            Some(at) => {
                let (_, product, count) = self.fractions.remove(at);
                (weight, code.push(Code::MulAdd(1.0), [product, x, product]), count + 1)
            }
            None => (weight, code.affine(1.0, x, 1.0), 1),
        };
        self.fractions.push(open);
        if open.2 == MAX_FRACTIONS {
            self.close_fractions(code, self.fractions.len() - 1);
        } else if self.fractions.len() > OPEN_WEIGHTS {
            self.close_fractions(code, 0);
        }
    }

    pub fn finish(mut self, code: &mut Writer) {
        while !self.fractions.is_empty() {
            self.close_fractions(code, 0);
        }
        while !self.logs.is_empty() {
            self.close_logs(code, 0);
        }
        let sum = self.settle(code);
        code.push(Code::Total, [sum]);
    }

    fn close_logs(&mut self, code: &mut Writer, at: usize) {
        let (weight, factors) = self.logs.remove(at);
        let sum = match factors[..] {
            [only] => code.unary(Unary::Log, only),
            _ => code.sum_logs(&factors),
        };
        self.add(code, Product::scaled(weight, sum));
    }

    fn close_fractions(&mut self, code: &mut Writer, at: usize) {
        let (weight, product, _) = self.fractions.remove(at);
        let log = code.unary(Unary::Log, product);
        self.add(code, Product::scaled(weight, log));
    }

    fn settle(&mut self, code: &mut Writer) -> u32 {
        self.entries.sort_by_key(|entry| entry.degree());
        let sum = code.sum(&self.entries);
        self.entries.clear();
        sum
    }
}
