//! The syntax tree of a Stan program.
//!
//! No tree is deeper than a small multiple of [`MAX_NESTING`](crate::MAX_NESTING), so it can be
//! walked and dropped recursively: runs such as `a + b + c` and `else if` are flat lists.
//! Variables are already resolved to [`Slot`]s.

use crate::{Span, Type};

/// A variable's place in its frame. Each function has a frame, with its arguments first, and the
/// six other blocks share one. Every declaration has a slot of its own.
pub type Slot = usize;

/// An identifier, and where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// A whole program. A block that is left out is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// Definitions and forward declarations, as written.
    pub functions: Vec<Function>,
    /// Declarations only.
    pub data: Vec<Stmt>,
    pub transformed_data: Vec<Stmt>,
    /// Declarations only.
    pub parameters: Vec<Stmt>,
    pub transformed_parameters: Vec<Stmt>,
    pub model: Vec<Stmt>,
    pub generated_quantities: Vec<Stmt>,
    /// The size of the frame that the blocks share.
    pub slots: usize,
}

/// A function of the user's or of the library.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Name,
    /// `None` for `void`.
    pub returns: Option<Type>,
    /// Argument `i` is in slot `i`.
    pub arguments: Vec<Argument>,
    /// `None` for a forward declaration or, in the library, an intrinsic.
    pub body: Option<Vec<Stmt>>,
    /// The size of the function's frame.
    pub slots: usize,
}

/// A formal argument.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub name: Name,
    pub ty: Type,
    /// Qualified with `data`.
    pub data_only: bool,
}

/// The declaration of one variable; `real a, b;` gives two.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub name: Name,
    pub slot: Slot,
    pub ty: Type,
    /// The sizes in `array[..]`, outermost first.
    pub array_sizes: Vec<Expr>,
    /// None for a scalar, one for a vector, two for a matrix: `cov_matrix[K]` repeats `K`.
    pub element_sizes: Vec<Expr>,
    pub constraint: Constraint,
    pub value: Option<Expr>,
}

/// What a declared type demands beyond its shape.
#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    None,
    /// At least one is given. Each is a scalar or has the variable's own type.
    Bounds {
        lower: Option<Expr>,
        upper: Option<Expr>,
    },
    /// At least one is given. Each is a scalar or has the variable's own type.
    Affine {
        offset: Option<Expr>,
        multiplier: Option<Expr>,
    },
    Structured(Structure),
}

/// The vector and matrix types with a keyword of their own.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Structure {
    Simplex,
    UnitVector,
    SumToZeroVector,
    Ordered,
    PositiveOrdered,
    CholeskyFactorCorr,
    CholeskyFactorCov,
    CorrMatrix,
    CovMatrix,
    ColumnStochasticMatrix,
    RowStochasticMatrix,
    SumToZeroMatrix,
}

/// A statement or declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// The kinds of statement.
#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Declare(Box<Declaration>),
    /// `place = value`, or `place op= value`.
    Assign {
        place: Place,
        op: Option<BinaryOp>,
        value: Expr,
    },
    /// `y ~ normal(a, b) T[l, u]`: the call is named `normal` and has arguments `y, a, b`.
    Tilde {
        call: Call,
        truncation: Option<Box<Truncation>>,
    },
    /// `target += value`.
    AddToTarget(Expr),
    /// `jacobian += value`.
    AddToJacobian(Expr),
    /// A call of a `void` function.
    Call(Call),
    /// `if`, each `else if`, and the last `else`.
    If {
        arms: Vec<(Expr, Stmt)>,
        otherwise: Option<Box<Stmt>>,
    },
    While {
        condition: Expr,
        body: Box<Stmt>,
    },
    /// `for (name in from:to)`.
    For {
        slot: Slot,
        from: Expr,
        to: Expr,
        body: Box<Stmt>,
    },
    /// `for (name in container)`; a matrix is visited column by column.
    ForEach {
        slot: Slot,
        container: Expr,
        body: Box<Stmt>,
    },
    /// Braces, a `profile` block, or a lone `;`.
    Block(Vec<Stmt>),
    Break,
    Continue,
    Return(Option<Expr>),
    Print(Vec<Printable>),
    Reject(Vec<Printable>),
    FatalError(Vec<Printable>),
}

/// The left side of an assignment: `x[i, j][k]` has two groups of indices.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub name: Name,
    pub slot: Slot,
    pub indices: Vec<Vec<Index>>,
}

/// `T[lower, upper]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Truncation {
    pub lower: Option<Expr>,
    pub upper: Option<Expr>,
}

/// An argument of `print`, `reject` or `fatal_error`.
#[derive(Clone, Debug, PartialEq)]
pub enum Printable {
    Text(String),
    Value(Expr),
}

/// A call. In `normal_lpdf(y | a, b)` the arguments are `y, a, b`.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: Name,
    pub arguments: Vec<Expr>,
}

/// An expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// The kinds of expression.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Int(i32),
    Real(f64),
    Variable(Slot),
    /// The first argument of `reduce_sum`, `reduce_sum_static` or `map_rect`.
    FunctionName(String),
    /// `target()`.
    Target,
    Call(Box<Call>),
    Unary(UnaryOp, Box<Expr>),
    /// The first operand and then each operation, folded from the left: `a * b + c - d` is
    /// `a, [(*, b), (+, c), (-, d)]`. Operands that bind more tightly are nested.
    Binary(Box<Expr>, Vec<(BinaryOp, Expr)>),
    /// `condition ? then : otherwise`. An `int` arm is promoted if the other is `real`.
    Conditional(Box<[Expr; 3]>),
    Index(Box<Expr>, Vec<Index>),
    /// `{a, b}`, never empty.
    Array(Vec<Expr>),
    /// `[a, b]`: a row vector of scalars, or a matrix of row vectors.
    Row(Vec<Expr>),
}

/// One position between square brackets.
#[derive(Clone, Debug, PartialEq)]
pub enum Index {
    /// An `int`, which drops the dimension, or an array of them, which keeps it.
    At(Expr),
    /// `from:to`, inclusive. Either end may be left out, and an empty position leaves out both.
    Range(Option<Expr>, Option<Expr>),
}

/// The operators with one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum UnaryOp {
    #[strum(to_string = "-")]
    Minus,
    #[strum(to_string = "+")]
    Plus,
    #[strum(to_string = "!")]
    Not,
    #[strum(to_string = "'")]
    Transpose,
}

/// The operators with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum BinaryOp {
    #[strum(serialize = "||")]
    Or,
    #[strum(serialize = "&&")]
    And,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessOrEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterOrEqual,
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Modulo,
    #[strum(serialize = ".*")]
    ElementMultiply,
    #[strum(serialize = "./")]
    ElementDivide,
    #[strum(serialize = "%/%")]
    IntDivide,
    #[strum(serialize = "\\")]
    LeftDivide,
    #[strum(serialize = "^")]
    Power,
    #[strum(serialize = ".^")]
    ElementPower,
}
