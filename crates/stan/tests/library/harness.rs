//! Runs an expression with any of its variables as parameters.

use manychain_kernel::Lanes;
use manychain_sampler::Target;
use manychain_stan::{Data, Program};

/// What went wrong, in words.
pub type Outcome<T = ()> = Result<T, String>;

/// Fails with every fault, so that one run shows them all.
pub fn assert_all(outcomes: impl IntoIterator<Item = Outcome>) {
    let outcomes: Vec<_> = outcomes.into_iter().collect();
    let faults: Vec<_> = outcomes.iter().filter_map(|outcome| outcome.clone().err()).collect();
    assert!(!outcomes.is_empty(), "there are no cases");
    assert!(
        faults.is_empty(),
        "{} of {} failed:\n{}",
        faults.len(),
        outcomes.len(),
        faults.join("\n")
    );
}

/// Demands agreement to `tolerance`, relative to the expected value or to 1 if that is larger.
pub fn near(what: &str, found: f64, expected: f64, tolerance: f64) -> Outcome {
    let allowed = tolerance * expected.abs().max(1.0);
    if found == expected || expected.is_finite() && (found - expected).abs() <= allowed {
        return Ok(());
    }
    Err(format!("{what} is {found:e}, not {expected:e}"))
}

pub fn numbers(text: &str) -> Vec<f64> {
    let words = text.split([' ', ',', '[', ']', '{', '}', '\'']).filter(|word| !word.is_empty());
    words.map(|word| word.parse().unwrap_or_else(|_| panic!("`{word}` is no number"))).collect()
}

pub fn load(text: &str, json: &str) -> Outcome<Program> {
    let mut data = Data::default();
    data.add_json("data.json", json).map_err(|error| error.to_string())?;
    Program::load("test.stan".as_ref(), &|_| Ok(text.into()), &data)
        .map_err(|error| error.to_string())
}

/// The log density at each point, and the gradient at the first.
pub fn evaluate(program: &Program, points: &[Vec<f64>]) -> (Vec<f64>, Vec<f64>) {
    let points = Lanes::from_points(points);
    let (mut values, mut gradient) = (vec![0.0; points.width()], points.clone());
    program.gradient(&points, &mut values, &mut gradient).unwrap();
    values.truncate(points.chains());
    (values, gradient.lane(0).collect())
}

/// `real x = 1.5`, with the numbers of the literal in the order of the unconstrained vector.
#[derive(Clone)]
pub struct Variable {
    pub declaration: String,
    pub literal: String,
    pub is_parameter: bool,
}

/// A program whose log density is one expression.
pub struct Case {
    text: String,
    program: Program,
    point: Vec<f64>,
    label: String,
}

impl Case {
    pub fn new(functions: &str, variables: &[Variable], expression: &str) -> Outcome<Self> {
        let (mut data, mut parameters, mut point) = (String::new(), String::new(), vec![1.0]);
        for Variable { declaration, literal, is_parameter } in variables {
            if *is_parameter {
                parameters += &format!("{declaration}; ");
                point.extend(numbers(literal));
            } else {
                data += &format!("{declaration} = {literal}; ");
            }
        }
        let text = format!(
            "functions {{ {functions} }}\ntransformed data {{ {data} }}
            parameters {{ real unused; {parameters} }}\nmodel {{ target += {expression}; }}"
        );
        let label = format!("{expression} with {data}and {parameters}at {:?}", &point[1..]);
        let program = load(&text, "{}").map_err(|error| format!("{label}: {error}"))?;
        Ok(Self { text, program, point, label })
    }

    pub fn value(&self) -> f64 {
        self.value_and_gradient().0
    }

    pub fn value_and_gradient(&self) -> (f64, Vec<f64>) {
        let (values, gradient) = evaluate(&self.program, std::slice::from_ref(&self.point));
        (values[0], gradient)
    }

    pub fn has_value(&self, expected: f64) -> Outcome<&Self> {
        near(&self.label, self.value(), expected, 1e-9).map(|()| self)
    }

    /// Compares the gradient with central differences. A long step magnifies rounding less, and a
    /// short one stays inside the support: either may vouch for a slope.
    pub fn has_slope(&self) -> Outcome {
        let (value, gradient) = self.value_and_gradient();
        for (i, &x) in self.point.iter().enumerate() {
            let scale = if x == 0.0 { 1.0 } else { x.abs() };
            // Rounding grows with the value.
            let unit = (value.abs() / 10.0).max(1.0) / scale;
            let what = format!("slope {i} of {}", self.label);
            let agrees = |step| {
                near(&what, gradient[i] / unit, self.difference(i, step * scale) / unit, 1e-6)
            };
            agrees(1e-3).or_else(|_| agrees(1e-6))?;
        }
        Ok(())
    }

    /// Dropping a density's constants, as `~` does, must drop nothing that a parameter enters.
    pub fn drops_only_constants(&self) -> Outcome {
        let text = self.text.replace("_lpdf(", "_lupdf(").replace("_lpmf(", "_lupmf(");
        if text == self.text {
            return Ok(());
        }
        let (_, found) = evaluate(&load(&text, "{}")?, std::slice::from_ref(&self.point));
        let what = format!("a slope without constants of {}", self.label);
        let mut pairs = found.into_iter().zip(self.value_and_gradient().1);
        pairs.try_for_each(|(found, expected)| near(&what, found, expected, 1e-12))
    }

    fn difference(&self, coordinate: usize, step: f64) -> f64 {
        let moved = [1.0, -1.0, 2.0, -2.0].map(|steps| {
            let mut point = self.point.clone();
            point[coordinate] += steps * step;
            point
        });
        let (at, _) = evaluate(&self.program, &moved);
        (8.0 * (at[0] - at[1]) - (at[2] - at[3])) / (12.0 * step)
    }
}
