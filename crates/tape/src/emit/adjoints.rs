//! Adjoints under accumulation.
//!
//! Contributions wait for a while, so that one instruction adds many to the same step, and a
//! constant factor travels beside its register at no cost.

use super::writer::Writer;
use crate::plan::{NONE, Product};

/// Contributions wait for at most this many instructions, which bounds the registers they hold.
const PATIENCE: usize = 96;

/// The derivative of the log density in one step: `k` times register `x`, or `k` alone.
#[derive(Clone, Copy)]
pub(super) struct Adjoint {
    pub k: f64,
    pub x: u32,
    /// Whether it comes only through arms of selects. Then a 0 must stay 0 whatever multiplies it.
    pub guarded: bool,
}

#[derive(Clone, Copy)]
struct Account {
    constant: f64,
    /// The sum so far is `k` times register `x`, if there is one.
    k: f64,
    x: u32,
    /// The latest contribution that waits.
    latest: u32,
    guarded: bool,
}

pub(super) struct Adjoints {
    accounts: Vec<Account>,
    /// Each contribution with the one before it to the same step.
    waiting: Vec<(Product, u32)>,
    owed: Vec<u32>,
    last_settled: usize,
    entries: Vec<Product>,
}

impl Adjoints {
    pub fn new(steps: usize) -> Self {
        let empty = Account { constant: 0.0, k: 0.0, x: NONE, latest: NONE, guarded: true };
        let (waiting, owed, entries) = Default::default();
        Self { accounts: vec![empty; steps], waiting, owed, last_settled: 0, entries }
    }

    pub fn add(&mut self, step: u32, entry: Product, guarded: bool) {
        let account = &mut self.accounts[step as usize];
        account.guarded &= guarded;
        if entry.degree() == 0 {
            account.constant += entry.k;
            return;
        }
        if account.latest == NONE {
            self.owed.push(step);
        }
        self.waiting.push((entry, account.latest));
        account.latest = self.waiting.len() as u32 - 1;
    }

    /// Adds contributions that are many enough to fill an instruction.
    pub fn add_now(&mut self, code: &mut Writer, step: u32, entries: &[Product], guarded: bool) {
        entries.iter().for_each(|&entry| self.add(step, entry, guarded));
        self.settle_one(code, step);
    }

    fn settle_one(&mut self, code: &mut Writer, step: u32) {
        if self.accounts[step as usize].latest != NONE {
            self.settle(code, step, 0.0);
        }
    }

    /// Adds up every waiting contribution, if it is time to.
    pub fn settle_if_due(&mut self, code: &mut Writer) {
        if code.len() >= self.last_settled + PATIENCE {
            for at in 0..self.owed.len() {
                self.settle_one(code, self.owed[at]);
            }
            self.owed.clear();
            self.waiting.clear();
            self.last_settled = code.len();
        }
    }

    /// The adjoint of a step that has all its contributions.
    pub fn take(&mut self, code: &mut Writer, step: u32) -> Adjoint {
        let Account { constant, x, latest, guarded, .. } = self.accounts[step as usize];
        if x == NONE && latest == NONE {
            return Adjoint { k: constant, x, guarded };
        }
        self.settle(code, step, constant);
        let Account { k, x, .. } = self.accounts[step as usize];
        // Along a long chain the factor could overflow where its product with the register does not.
        if (1e-100..1e100).contains(&k.abs()) {
            Adjoint { k, x, guarded }
        } else {
            Adjoint { k: 1.0, x: code.affine(k, x, 0.0), guarded }
        }
    }

    fn settle(&mut self, code: &mut Writer, step: u32, constant: f64) {
        let account = &mut self.accounts[step as usize];
        let entries = &mut self.entries;
        entries.clear();
        entries.extend((constant != 0.0).then_some(Product::constant(constant)));
        entries.extend((account.x != NONE).then_some(Product::scaled(account.k, account.x)));
        while account.latest != NONE {
            let (entry, earlier) = self.waiting[account.latest as usize];
            entries.push(entry);
            account.latest = earlier;
        }
        (account.k, account.x) = match entries[..] {
            [only] if only.degree() == 1 => (only.k, only.x),
            _ => {
                entries.sort_by_key(|entry| (entry.degree(), entry.k != 1.0));
                (1.0, code.sum(entries))
            }
        };
    }
}
