//! A register machine whose every register is a row of lanes.

mod functions;
mod interpret;
mod registers;

pub(crate) use functions::MAX_FACTORS;
use manychain_kernel::Level;

use crate::callee::Callee;
use crate::plan::Product;
use crate::{Binary, Unary};

/// One operation on the registers `x`, `y` and `z` of its instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Code {
    /// A row of the points.
    Input(u32),
    Constant(f64),
    /// k x + c.
    Affine {
        k: f64,
        c: f64,
    },
    /// k x + y.
    ScaleAdd(f64),
    /// k x y + c.
    Mul {
        k: f64,
        c: f64,
    },
    /// k x y + z.
    MulAdd(f64),
    /// k x + j y.
    Pair {
        k: f64,
        j: f64,
    },
    /// k x y + j z.
    MulPair {
        k: f64,
        j: f64,
    },
    /// `c` plus a run of the program's scaled registers.
    Linear {
        start: u32,
        end: u32,
        c: f64,
    },
    /// x plus a run of the program's products.
    Inner {
        start: u32,
        end: u32,
    },
    /// The sum of the logarithms of a run of the program's scaled registers, scales aside.
    SumLogs {
        start: u32,
        end: u32,
    },
    Unary(Unary),
    /// For a power, z is ln x. For x ln y, it is ln y.
    Binary(Binary),
    Select,
    /// x y, but 0 wherever x is 0.
    GuardedMul,
    /// x - y, but 0 if they are the same infinity.
    Gap,
    /// e^-|x|.
    Decay,
    /// max(x, 0), or NaN.
    Ramp,
    /// x + ln(1 + y), for y from 0 to 1.
    AddLog1p,
    /// The logistic function of k x, where k is 1 or -1 and y is e^-|x|.
    Logistic(f64),
    /// The derivative of ln Phi.
    LogPhiSlope,
    /// The derivative of the error in Stirling's formula.
    StirlingSlope,
    /// The derivative of trigamma.
    Tetragamma,
    /// Makes x an argument of the next call.
    Argument {
        callee: u32,
        row: u32,
    },
    Call {
        callee: u32,
        partials: bool,
    },
    /// A partial derivative from the last call.
    Partial {
        callee: u32,
        row: u32,
    },
    /// Rejects the lanes in which x is outside these bounds.
    Bound {
        low: f64,
        high: f64,
    },
    /// Writes x to a row of the gradient or of the outputs.
    Output(u32),
    /// Writes x as the log density of the lanes not rejected.
    Total,
}

/// An operation and its registers, the unused ones being `NONE` until they are assigned.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub code: Code,
    pub out: u32,
    pub operands: [u32; 3],
}

/// Instructions and their tables. As first written, a register is the instruction that fills it.
#[derive(Debug)]
pub(crate) struct Program {
    pub instructions: Vec<Instruction>,
    pub scaled: Vec<Scaled>,
    pub products: Vec<Product>,
    pub callees: Vec<Callee>,
    pub registers: usize,
    pub level: Level,
}

/// A constant times a register.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub(crate) struct Scaled {
    pub k: f64,
    pub x: u32,
}

impl Program {
    /// Roughly how many arithmetic operations one lane takes.
    pub fn operations(&self) -> u64 {
        const ELEMENTARY: u64 = 20;
        const SPECIAL: u64 = 100;
        let cost = |instruction: &Instruction| match instruction.code {
            Code::Linear { start, end, .. } | Code::Inner { start, end } => u64::from(end - start),
            Code::Pair { .. } | Code::MulPair { .. } => 2,
            Code::SumLogs { start, end } => ELEMENTARY + 3 * u64::from(end - start),
            Code::Call { callee, partials } => {
                self.callees[callee as usize].operations() << u8::from(partials)
            }
            Code::Unary(op) => {
                use Unary::*;
                match op {
                    Exp | Expm1 | Log | Log1p | Sin | Cos | Tanh => ELEMENTARY,
                    Phi | LogPhi | Lgamma | Digamma | Trigamma | StirlingError => SPECIAL,
                    _ => 1,
                }
            }
            Code::Decay | Code::AddLog1p | Code::Binary(Binary::Pow) => ELEMENTARY,
            Code::LogPhiSlope | Code::StirlingSlope | Code::Tetragamma => SPECIAL,
            _ => 1,
        };
        self.instructions.iter().map(cost).sum()
    }
}
