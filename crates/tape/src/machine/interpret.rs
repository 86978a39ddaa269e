//! The interpreter. An instruction's dispatch and bounds checks are paid once for a row of lanes.

use std::cell::RefCell;

use manychain_kernel::math::{self, splat};
use manychain_kernel::prelude::*;
use manychain_kernel::special::{ln_normal_tails, stirling_error};
use manychain_kernel::{LANE_GROUP, Lanes, Vector, dispatch, load, store, vector_starts};

use super::{Code, Program, functions};
use crate::callee::Callee;
use crate::{Binary, Unary, special};

/// The lanes in a register.
const NARROW: usize = 32;

/// A short program mostly waits on its last result, so it takes this many lanes if there are so many.
const WIDE: usize = 128;

/// So many wide registers stay in the first-level cache.
const MOST_WIDE_REGISTERS: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Row<const WIDTH: usize>([f64; WIDTH]);

/// What a run writes on. Nothing is read before it is written.
#[derive(Default)]
struct Scratch {
    narrow: Vec<Row<NARROW>>,
    wide: Vec<Row<WIDE>>,
    /// The arguments and partial derivatives for each callee.
    frames: Vec<(Lanes, Lanes)>,
}

thread_local! {
    /// A stack, since a thread that waits inside one run may be handed another.
    static SPARE: RefCell<Vec<Scratch>> = const { RefCell::new(Vec::new()) };
}

/// Up to a register's worth of neighbouring lanes of the caller's buffers.
struct Block<'a> {
    points: &'a Lanes,
    first: usize,
    log_density: &'a mut [f64],
    outputs: &'a mut [f64],
}

fn shape_frames(frames: &mut Vec<(Lanes, Lanes)>, callees: &[Callee], chains: usize) {
    for (at, callee) in callees.iter().enumerate() {
        let shape = frames.get(at).map(|frame| (frame.0.rows(), frame.0.chains()));
        if shape != Some((callee.arity(), chains)) {
            let empty = Lanes::zeros(callee.arity(), chains);
            frames.truncate(at);
            frames.push((empty.clone(), empty));
        }
    }
}

impl Program {
    /// Runs every lane of `points`. `outputs` has rows of the same width.
    pub fn run(&self, points: &Lanes, log_density: &mut [f64], outputs: &mut [f64]) {
        let mut scratch = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let Scratch { narrow, wide, frames } = &mut scratch;
        match points.width().is_multiple_of(WIDE) && self.registers <= MOST_WIDE_REGISTERS {
            true => self.run_blocks(points, log_density, outputs, wide, frames),
            false => self.run_blocks(points, log_density, outputs, narrow, frames),
        }
        SPARE.with_borrow_mut(|spare| spare.push(scratch));
    }

    fn run_blocks<const WIDTH: usize>(
        &self,
        points: &Lanes,
        log_density: &mut [f64],
        outputs: &mut [f64],
        registers: &mut Vec<Row<WIDTH>>,
        frames: &mut Vec<(Lanes, Lanes)>,
    ) {
        if registers.len() < self.registers {
            registers.resize(self.registers, Row([0.0; WIDTH]));
        }
        for first in (0..points.width()).step_by(WIDTH) {
            shape_frames(frames, &self.callees, WIDTH.min(points.chains() - first));
            let block = Block { points, first, log_density, outputs };
            dispatch!(self.level, simd => self.run_block(simd, block, registers, frames));
        }
    }

    #[inline(always)]
    fn run_block<S: Simd, const WIDTH: usize>(
        &self,
        simd: S,
        block: Block<'_>,
        registers: &mut [Row<WIDTH>],
        frames: &mut [(Lanes, Lanes)],
    ) {
        let (points, stride) = (block.points.as_slice(), block.points.width());
        let width = WIDTH.min(stride - block.first);
        let chains = WIDTH.min(block.points.chains() - block.first);
        let (zero, one) = (splat(simd, 0.0), splat(simd, 1.0));
        let mut accepted = [1.0; WIDTH];

        for instruction in &self.instructions {
            let out = instruction.out as usize;
            let [x, y, z] = instruction.operands;
            // Sets the output to an expression of the operands named, a vector at a time.
            macro_rules! set {
                ($($operand:ident),* => $value:expr) => {{
                    for at in vector_starts(simd, WIDTH) {
                        $(let $operand = load(simd, &registers[$operand as usize].0, at);)*
                        store(simd, $value, &mut registers[out].0, at);
                    }
                }};
            }
            // Starts from a row, and updates `$sum` by each entry of a list.
            macro_rules! fold {
                ($start:expr, $entry:ident in $list:expr, $sum:ident, $($factor:ident),* => $value:expr) => {{
                    let mut row = $start;
                    for $entry in $list {
                        $(let $factor = &registers[$entry.$factor as usize].0;)*
                        for at in vector_starts(simd, WIDTH) {
                            $(let $factor = load(simd, $factor, at);)*
                            let $sum = load(simd, &row.0, at);
                            store(simd, $value, &mut row.0, at);
                        }
                    }
                    registers[out] = row;
                }};
            }
            match instruction.code {
                Code::Input(row) => {
                    widen(
                        &points[row as usize * stride + block.first..][..width],
                        &mut registers[out],
                    );
                }
                Code::Constant(value) => registers[out].0 = [value; WIDTH],
                Code::Affine { k, c } => set!(x => x.mul_add(k, c)),
                Code::ScaleAdd(k) => set!(x, y => x.mul_add(k, y)),
                Code::Mul { k, c } => set!(x, y => (x * k).mul_add(y, c)),
                Code::MulAdd(k) => set!(x, y, z => (x * k).mul_add(y, z)),
                Code::Pair { k, j } => set!(x, y => y.mul_add(j, x * k)),
                Code::MulPair { k, j } => set!(x, y, z => (x * k).mul_add(y, z * j)),
                Code::Linear { start, end, c } => {
                    let list = &self.scaled[start as usize..end as usize];
                    fold!(Row([c; WIDTH]), entry in list, sum, x => x.mul_add(entry.k, sum));
                }
                Code::Inner { start, end } => {
                    let list = &self.products[start as usize..end as usize];
                    let start = registers[x as usize];
                    fold!(start, entry in list, sum, x, y => (x * entry.k).mul_add(y, sum));
                }
                Code::SumLogs { start, end } => {
                    let list = &self.scaled[start as usize..end as usize];
                    for at in vector_starts(simd, WIDTH) {
                        let factors = list.iter().map(|entry| &registers[entry.x as usize].0[..]);
                        let sum = functions::sum_logs(simd, factors, at);
                        store(simd, sum, &mut registers[out].0, at);
                    }
                }
                Code::Unary(op) => match op {
                    Unary::Abs => set!(x => x.abs()),
                    Unary::Sign => set!(x => x.abs().simd_gt(0.0).select(one.copysign(x), x)),
                    Unary::Sqrt => set!(x => x.sqrt()),
                    Unary::Inv => set!(x => one / x),
                    Unary::Exp if is_within(simd, &registers[x as usize], -708.0, 708.0) => {
                        set!(x => math::exp_in_range(simd, x));
                    }
                    Unary::Exp => set!(x => math::exp(simd, x)),
                    Unary::Expm1 => set!(x => math::exp_m1(simd, x)),
                    Unary::Log
                        if is_within(simd, &registers[x as usize], f64::MIN_POSITIVE, f64::MAX) =>
                    {
                        set!(x => math::ln_in_range(simd, x));
                    }
                    Unary::Log => set!(x => math::ln(simd, x)),
                    Unary::Log1p => set!(x => math::ln_1p(simd, x)),
                    Unary::Tanh => set!(x => functions::tanh(simd, x)),
                    Unary::Sin => set!(x => functions::sine(simd, x, false)),
                    Unary::Cos => set!(x => functions::sine(simd, x, true)),
                    Unary::Phi => set!(x => functions::phi(simd, x)),
                    Unary::LogPhi => set!(x => ln_normal_tails(simd, x)[0].value),
                    Unary::Lgamma => set!(x => functions::lgamma(simd, x)),
                    Unary::Digamma => set!(x => functions::digamma(simd, x)),
                    Unary::StirlingError => set!(x => functions::stirling_error(simd, x)),
                    Unary::Pivot => set!(x => x.is_finite().select(x, zero)),
                    Unary::Not => set!(x => x.simd_eq(0.0).select(one, zero)),
                    Unary::IsNan => set!(x => x.is_nan().select(one, zero)),
                    Unary::IsInf => set!(x => x.is_infinite().select(one, zero)),
                    Unary::IsFinite => set!(x => x.is_finite().select(one, zero)),
                    _ => registers[out] = each(&registers[x as usize], chains, &|x| op.apply(x)),
                },
                Code::Binary(op) => match op {
                    Binary::Div => set!(x, y => x / y),
                    Binary::Pow => set!(x, y, z => functions::pow(simd, x, y, z)),
                    Binary::Fmin => set!(x, y => (y.simd_lt(x) | x.is_nan()).select(y, x)),
                    Binary::Fmax => set!(x, y => (y.simd_gt(x) | x.is_nan()).select(y, x)),
                    Binary::Less => set!(x, y => x.simd_lt(y).select(one, zero)),
                    Binary::LessEqual => set!(x, y => x.simd_le(y).select(one, zero)),
                    Binary::Equal => set!(x, y => x.simd_eq(y).select(one, zero)),
                    Binary::NotEqual => set!(x, y => x.simd_eq(y).select(zero, one)),
                    Binary::And => {
                        set!(x, y => (x.simd_eq(0.0) | y.simd_eq(0.0)).select(zero, one));
                    }
                    Binary::Or => {
                        set!(x, y => (x.simd_eq(0.0) & y.simd_eq(0.0)).select(zero, one));
                    }
                    Binary::MultiplyLog => set!(x, y, z => {
                        (x.simd_eq(0.0) & y.simd_eq(0.0)).select(zero, x * z)
                    }),
                    Binary::Add | Binary::Sub | Binary::Mul | Binary::LogSumExp => {
                        unreachable!("{op:?} has instructions of its own")
                    }
                },
                Code::Select => set!(x, y, z => x.simd_eq(0.0).select(z, y)),
                Code::GuardedMul => set!(x, y => x.simd_eq(0.0).select(zero, x * y)),
                Code::Gap => set!(x, y => x.simd_eq(y).select(zero, x - y)),
                Code::Decay => set!(x => functions::decay(simd, x)),
                Code::Ramp => set!(x => x.simd_lt(0.0).select(zero, x)),
                Code::AddLog1p => set!(x, y => x + functions::ln_1p_of_fraction(simd, y)),
                Code::Logistic(k) => set!(x, y => (x * k).simd_gt(0.0).select(one, y) / (y + 1.0)),
                Code::LogPhiSlope => set!(x => ln_normal_tails(simd, x)[0].slope),
                Code::StirlingSlope => set!(x => stirling_error(simd, x).slope),
                Code::Tetragamma => {
                    let tetragamma = |x| special::polygamma(2, x);
                    registers[out] = each(&registers[x as usize], chains, &tetragamma);
                }
                Code::Argument { callee, row } => {
                    let arguments = &mut frames[callee as usize].0;
                    narrow(&registers[x as usize], arguments.row_mut(row as usize));
                }
                Code::Call { callee, partials } => {
                    let (arguments, slopes) = &mut frames[callee as usize];
                    let mut values = [1.0; WIDTH];
                    let (callee, slopes) =
                        (&self.callees[callee as usize], partials.then_some(slopes));
                    callee.evaluate(arguments, &mut values[..chains], slopes);
                    registers[out].0 = values;
                }
                Code::Partial { callee, row } => {
                    widen(frames[callee as usize].1.row(row as usize), &mut registers[out]);
                }
                Code::Bound { low, high } => {
                    for at in vector_starts(simd, WIDTH) {
                        let x: Vector<S> = load(simd, &registers[x as usize].0, at);
                        let inside = x.simd_ge(low) & x.simd_le(high);
                        let so_far = load(simd, &accepted, at);
                        store(simd, inside.select(so_far, zero), &mut accepted, at);
                    }
                }
                Code::Output(row) => {
                    let target = &mut block.outputs[row as usize * stride + block.first..][..width];
                    narrow(&registers[x as usize], target);
                }
                Code::Total => {
                    let lanes = registers[x as usize].0.iter().zip(&accepted);
                    let targets = block.log_density[block.first..].iter_mut();
                    for (target, (&total, &accepted)) in targets.zip(lanes) {
                        *target = if accepted == 0.0 { f64::NEG_INFINITY } else { total };
                    }
                }
            }
        }
    }
}

/// Whether every lane is in a range, where a function's shorter form has the bits of its full one.
#[inline(always)]
fn is_within<S: Simd, const WIDTH: usize>(
    simd: S,
    register: &Row<WIDTH>,
    low: f64,
    high: f64,
) -> bool {
    let mut inside = splat(simd, 0.0).simd_eq(0.0);
    for at in vector_starts(simd, WIDTH) {
        let x = load(simd, &register.0, at);
        inside &= x.simd_ge(low) & x.simd_le(high);
    }
    inside.all_true()
}

/// Fills a register from up to as many lanes, repeating them if they are fewer.
#[inline(always)]
fn widen<const WIDTH: usize>(source: &[f64], register: &mut Row<WIDTH>) {
    match source.try_into() {
        Ok(whole) => register.0 = whole,
        Err(_) => {
            let groups = source.chunks_exact(LANE_GROUP).cycle();
            for (to, from) in register.0.chunks_exact_mut(LANE_GROUP).zip(groups) {
                to.copy_from_slice(from);
            }
        }
    }
}

/// Copies as much of a register as `target` holds.
#[inline(always)]
fn narrow<const WIDTH: usize>(register: &Row<WIDTH>, target: &mut [f64]) {
    match <&mut [f64; WIDTH]>::try_from(&mut *target) {
        Ok(whole) => *whole = register.0,
        Err(_) => target.copy_from_slice(&register.0[..target.len()]),
    }
}

/// A scalar function of the lanes that hold a chain.
#[inline(never)]
fn each<const WIDTH: usize>(
    row: &Row<WIDTH>,
    chains: usize,
    function: &dyn Fn(f64) -> f64,
) -> Row<WIDTH> {
    let mut row = *row;
    row.0[..chains].iter_mut().for_each(|x| *x = function(*x));
    row
}
