//! Appends instructions to a program. A register is the position of the instruction that fills it.

use crate::callee::Callee;
use crate::graph::MAX_LIVE;
use crate::machine::{Code, Instruction, Program, Scaled};
use crate::plan::{NONE, Product};
use crate::{Binary, TooLarge, Unary};

pub(super) struct Writer(Program);

impl Writer {
    pub fn new(callees: &[Callee]) -> Self {
        Self(Program {
            instructions: Vec::new(),
            scaled: Vec::new(),
            products: Vec::new(),
            callees: callees.to_vec(),
            registers: 0,
            level: manychain_kernel::level(),
        })
    }

    pub fn finish(mut self) -> Result<Program, TooLarge> {
        self.0.assign_registers();
        if self.0.registers > MAX_LIVE { Err(TooLarge) } else { Ok(self.0) }
    }

    pub fn len(&self) -> usize {
        self.0.instructions.len()
    }

    pub fn push<const N: usize>(&mut self, code: Code, given: [u32; N]) -> u32 {
        let mut operands = [NONE; 3];
        operands[..N].copy_from_slice(&given);
        self.0.instructions.push(Instruction { code, out: 0, operands });
        self.len() as u32 - 1
    }

    /// The operands of the instruction that fills a register.
    pub fn operands(&self, register: u32) -> [u32; 3] {
        self.0.instructions[register as usize].operands
    }

    pub fn constant(&mut self, value: f64) -> u32 {
        self.push(Code::Constant(value), [])
    }

    pub fn unary(&mut self, op: Unary, x: u32) -> u32 {
        self.push(Code::Unary(op), [x])
    }

    pub fn binary(&mut self, op: Binary, x: u32, y: u32) -> u32 {
        self.push(Code::Binary(op), [x, y])
    }

    /// k x + c.
    pub fn affine(&mut self, k: f64, x: u32, c: f64) -> u32 {
        self.push(Code::Affine { k, c }, [x])
    }

    /// k x y + c.
    pub fn mul(&mut self, k: f64, x: u32, y: u32, c: f64) -> u32 {
        self.push(Code::Mul { k, c }, [x, y])
    }

    pub fn sum_logs(&mut self, factors: &[u32]) -> u32 {
        let (start, end) = self.list(factors.iter().map(|&x| Product::scaled(1.0, x)));
        self.push(Code::SumLogs { start, end }, [])
    }

    /// The sum of some entries from first to last, by one instruction for each run of a kind.
    pub fn sum(&mut self, entries: &[Product]) -> u32 {
        match *entries {
            [a, b] if a.degree() == 1 && a.k != 1.0 && b.degree() == 1 => {
                return self.push(Code::Pair { k: a.k, j: b.k }, [a.x, b.x]);
            }
            [a, b] if a.degree() == 1 && a.k != 1.0 && b.degree() == 2 => {
                return self.push(Code::MulPair { k: b.k, j: a.k }, [b.x, b.y, a.x]);
            }
            _ => {}
        }
        // Adding -0 changes nothing, not even the sign of a zero.
        let (mut constant, mut sum) = (-0.0, None);
        for run in entries.chunk_by(|a, b| a.degree() == b.degree()) {
            match (run[0].degree(), sum) {
                (0, None) => constant = run.iter().fold(constant, |sum, entry| sum + entry.k),
                (0, Some(start)) => {
                    sum = Some(run.iter().fold(start, |sum, entry| self.affine(1.0, sum, entry.k)));
                }
                (1, None) if constant == 0.0 && run[0].k == 1.0 => {
                    sum = Some(self.add_scaled(run[0].x, &run[1..]));
                }
                (1, None) if run.len() == 1 => {
                    sum = Some(self.affine(run[0].k, run[0].x, constant))
                }
                (1, None) => {
                    let (start, end) = self.list(run.iter().copied());
                    sum = Some(self.push(Code::Linear { start, end, c: constant }, []));
                }
                (1, Some(start)) => sum = Some(self.add_scaled(start, run)),
                (_, None) => {
                    let first = self.mul(run[0].k, run[0].x, run[0].y, constant);
                    sum = Some(self.add_products(first, &run[1..]));
                }
                (_, Some(start)) => sum = Some(self.add_products(start, run)),
            }
        }
        sum.unwrap_or_else(|| self.constant(constant + 0.0))
    }

    fn add_scaled(&mut self, sum: u32, entries: &[Product]) -> u32 {
        match entries {
            [] => sum,
            [only] => self.push(Code::ScaleAdd(only.k), [only.x, sum]),
            _ => {
                let first = [Product::scaled(1.0, sum)].into_iter();
                let (start, end) = self.list(first.chain(entries.iter().copied()));
                self.push(Code::Linear { start, end, c: -0.0 }, [])
            }
        }
    }

    fn add_products(&mut self, sum: u32, entries: &[Product]) -> u32 {
        match entries {
            [] => sum,
            [only] => self.push(Code::MulAdd(only.k), [only.x, only.y, sum]),
            _ => {
                let start = self.0.products.len() as u32;
                self.0.products.extend_from_slice(entries);
                self.push(Code::Inner { start, end: self.0.products.len() as u32 }, [sum])
            }
        }
    }

    fn list(&mut self, entries: impl Iterator<Item = Product>) -> (u32, u32) {
        let start = self.0.scaled.len() as u32;
        self.0.scaled.extend(entries.map(|Product { k, x, .. }| Scaled { k, x }));
        (start, self.0.scaled.len() as u32)
    }
}
