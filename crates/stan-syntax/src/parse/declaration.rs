//! Variable declarations.

use super::{Parser, is_type_word};
use crate::ast::{Constraint, Declaration, Expr, Name, Place, Stmt, StmtKind, Structure};
use crate::{Base, Error, MAX_SOURCE_BYTES, Span, Type};

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    /// In `data` or `parameters`: constraints, but no values and no statements.
    Input,
    /// Outermost in a transformed block or in `generated quantities`.
    Top,
    /// Anywhere else: no constraints.
    Local,
}

/// A declared type, before any name.
#[derive(Clone)]
struct SizedType {
    base: Base,
    array_sizes: Vec<Expr>,
    element_sizes: Vec<Expr>,
    constraint: Constraint,
}

impl Parser<'_> {
    pub(super) fn sees_declaration(&self) -> Result<bool, Error> {
        self.refuse_unsupported_type()?;
        Ok(self.sees("array") || is_type_word(self.peek().text))
    }

    pub(super) fn refuse_unsupported_type(&self) -> Result<(), Error> {
        let feature = match self.peek().text {
            "tuple" => "tuples",
            "complex" | "complex_vector" | "complex_row_vector" | "complex_matrix" => {
                "complex numbers"
            }
            _ => return Ok(()),
        };
        Err(Error::unsupported(self.peek().span, feature))
    }

    /// Appends one statement for each name declared.
    pub(super) fn declarations(&mut self, level: Level, out: &mut Vec<Stmt>) -> Result<(), Error> {
        let (first, start) = (self.at, self.peek().span);
        let sized = self.sized_type(level)?;
        let type_tokens = first..self.at;
        loop {
            let name = self.new_name()?;
            if self.sees("[") {
                return Err(self.old_array_syntax(&self.spell(type_tokens), &name));
            }
            if level == Level::Input && self.sees("=") {
                return Err(Error::invalid(self.peek().span, "this block only declares variables")
                    .with_hint("give values in `transformed data` or `transformed parameters`"));
            }
            self.declaration(name, sized.clone(), start, out)?;
            if !self.eat(",") {
                let last = self.at;
                return self.expect(";").map_err(|error| self.explain_arrow(last, error));
            }
            self.repeated += type_tokens.len();
            if self.repeated > MAX_SOURCE_BYTES {
                let message = "with a type for each name, the program would be too long";
                return Err(Error::limit(start, message).with_hint("declare an array instead"));
            }
        }
    }

    /// A variable is visible in its own value, as in `vector[N] x = zeros_vector(rows(x));`. That
    /// becomes a declaration and an assignment, so no declaration reads its own slot.
    fn declaration(
        &mut self,
        name: Name,
        sized: SizedType,
        start: Span,
        out: &mut Vec<Stmt>,
    ) -> Result<(), Error> {
        let (first, slot) = (self.at, self.scope.declare(&name)?);
        let mut value = self.eat("=").then(|| self.expression()).transpose()?;
        let reads_itself = self.tokens[first..self.at].iter().any(|token| token.text == name.text);
        let assignment = value.take_if(|_| reads_itself).map(|value| {
            let place = Place { name: name.clone(), slot, indices: Vec::new() };
            StmtKind::Assign { place, op: None, value }
        });
        let SizedType { base, array_sizes, element_sizes, constraint } = sized;
        let ty = Type::new(base, array_sizes.len());
        let declaration =
            Declaration { name, slot, ty, array_sizes, element_sizes, constraint, value };
        let kinds = [StmtKind::Declare(Box::new(declaration))].into_iter().chain(assignment);
        out.extend(kinds.map(|kind| Stmt { kind, span: self.since(start) }));
        Ok(())
    }

    fn old_array_syntax(&mut self, element: &str, name: &Name) -> Error {
        let first = self.at;
        self.next();
        if let Err(error) = self.list("]", Self::expression) {
            return error;
        }
        let sizes = self.spell(first..self.at);
        Error::invalid(self.since(name.span), "Stan 2.33 removed this array syntax")
            .with_hint(format!("write `array{sizes} {element} {};`", name.text))
    }

    fn sized_type(&mut self, level: Level) -> Result<SizedType, Error> {
        let start = self.peek().span;
        let array_sizes = if self.eat("array") { self.sizes()? } else { Vec::new() };
        Type::check_dims(array_sizes.len(), self.since(start))?;
        self.refuse_unsupported_type()?;
        let keyword = self.peek();
        if !is_type_word(keyword.text) {
            return Err(self.expected("the type of the array's elements"));
        }
        self.next();
        let (base, constraint) = match keyword.text.parse() {
            Ok(structure) => (base_of(structure), Constraint::Structured(structure)),
            Err(_) => (keyword.text.parse().unwrap_or(Base::Real), self.constraint()?),
        };
        if level == Level::Local && constraint != Constraint::None {
            return Err(Error::invalid(
                self.since(keyword.span),
                "a local variable takes no constraint",
            )
            .with_hint(format!("declare it as a plain `{base}`")));
        }
        let element_sizes = self.element_sizes(keyword.text, base, &constraint)?;
        Ok(SizedType { base, array_sizes, element_sizes, constraint })
    }

    fn sizes(&mut self) -> Result<Vec<Expr>, Error> {
        self.expect("[")
            .map_err(|error| error.with_hint("give the size in brackets, as in `vector[N] x;`"))?;
        self.list("]", Self::expression)
    }

    fn element_sizes(
        &mut self,
        keyword: &str,
        base: Base,
        constraint: &Constraint,
    ) -> Result<Vec<Expr>, Error> {
        use Structure::{CholeskyFactorCorr, CholeskyFactorCov, CorrMatrix, CovMatrix};
        let start = self.peek().span;
        let allowed = match (base, constraint) {
            (Base::Int | Base::Real, _) if self.sees("[") => {
                return Err(Error::invalid(start, format!("`{keyword}` takes no size"))
                    .with_hint(format!("an array is declared as `array[N] {keyword} x;`")));
            }
            (Base::Int | Base::Real, _) => return Ok(Vec::new()),
            (_, Constraint::Structured(CholeskyFactorCov)) => 1..=2,
            (_, Constraint::Structured(CholeskyFactorCorr | CorrMatrix | CovMatrix)) => 1..=1,
            (Base::Matrix, _) => 2..=2,
            _ => 1..=1,
        };
        let mut sizes = self.sizes()?;
        if !allowed.contains(&sizes.len()) {
            let form = if *allowed.end() == 1 { "N" } else { "M, N" };
            return Err(Error::invalid(
                self.since(start),
                format!("wrong number of sizes for `{keyword}`"),
            )
            .with_hint(format!("write `{keyword}[{form}]`")));
        }
        if self.sees("<") {
            return Err(Error::invalid(self.peek().span, "a constraint cannot follow the sizes")
                .with_hint("write it as in `vector<lower=0>[N]`"));
        }
        if base == Base::Matrix && sizes.len() == 1 {
            sizes.extend_from_within(..);
        }
        Ok(sizes)
    }

    fn constraint(&mut self) -> Result<Constraint, Error> {
        const KEYS: [&str; 4] = ["lower", "upper", "offset", "multiplier"];
        let start = self.peek().span;
        if !self.eat("<") {
            return Ok(Constraint::None);
        }
        let mut values = [const { None }; 4];
        self.list(">", |parser| {
            let word = parser.peek();
            let Some(key) = KEYS.iter().position(|key| parser.eat(key)) else {
                let error = parser.expected("`lower`, `upper`, `offset` or `multiplier`");
                return Err(error.with_nearest(word.text, KEYS));
            };
            parser.expect("=")?;
            match values[key].replace(parser.arithmetic()?) {
                Some(_) => {
                    Err(Error::invalid(word.span, format!("`{}` is given twice", word.text)))
                }
                None => Ok(()),
            }
        })?;
        match values {
            [lower, upper, None, None] => Ok(Constraint::Bounds { lower, upper }),
            [None, None, offset, multiplier] => Ok(Constraint::Affine { offset, multiplier }),
            _ => Err(Error::invalid(
                self.since(start),
                "bounds cannot be combined with an offset or multiplier",
            )),
        }
    }
}

fn base_of(structure: Structure) -> Base {
    use Structure::{Ordered, PositiveOrdered, Simplex, SumToZeroVector, UnitVector};
    match structure {
        Simplex | UnitVector | SumToZeroVector | Ordered | PositiveOrdered => Base::Vector,
        _ => Base::Matrix,
    }
}
