//! The distribution of each element of the parameters, or the reason why it has none.

use manychain_stan_syntax::ast::Structure::{self, *};
use manychain_stan_syntax::{Type, library};

use super::law::{Form, Law};
use super::survey::{Parameter, Survey};
use crate::eval::DensityCall;
use crate::fault::{Fault, Result};
use crate::parameters::{is_discrete, whole_range};
use crate::transform::Transform;
use crate::value::{Scalar, Value};

/// The distributions of whole vectors and matrices, each with the type whose values it draws.
const JOINT: [(&str, Option<Structure>); 11] = [
    ("multi_normal", None),
    ("multi_normal_cholesky", None),
    ("multi_student_t", None),
    ("multi_student_t_cholesky", None),
    ("dirichlet", Some(Simplex)),
    ("lkj_corr", Some(CorrMatrix)),
    ("lkj_corr_cholesky", Some(CholeskyFactorCorr)),
    ("wishart", Some(CovMatrix)),
    ("inv_wishart", Some(CovMatrix)),
    ("wishart_cholesky", Some(CholeskyFactorCov)),
    ("inv_wishart_cholesky", Some(CholeskyFactorCov)),
];

/// Laws that cover every element once.
pub(super) fn laws(survey: &Survey<'_>) -> Result<Vec<Law>> {
    // Each law is held at its first element.
    let mut laws = vec![None; survey.elements];
    let mut is_covered = vec![false; survey.elements];
    for (call, weight) in survey.statements() {
        for arguments in call.unrolled()? {
            let elements: Vec<_> = survey.elements_of(&arguments[0]).collect();
            if weight < 1.0 || elements.len() < arguments[0].elements().len().max(1) {
                continue;
            }
            for &element in &elements {
                if std::mem::replace(&mut is_covered[element], true) || weight > 1.0 {
                    let fault = survey.refusal(element, Some(call.site), "has more than one prior");
                    return Err(fault.with_hint("merge them into one, or use another proposal"));
                }
            }
            laws[elements[0]] = Some(stated(survey, call, arguments, &elements)?);
        }
    }
    for parameter in &survey.parameters {
        for part in parts(parameter) {
            let elements: Vec<_> = survey.elements_of(&part).collect();
            if let Some(&element) = elements.iter().find(|&&element| !is_covered[element]) {
                laws[element] = Some(flat(survey, part, element)?);
            } else if is_ordered(parameter) {
                sort_if_alike(&mut laws[elements[0]..][..elements.len()], part);
            }
        }
    }
    Ok(laws.into_iter().flatten().collect())
}

fn is_ordered(parameter: &Parameter<'_>) -> bool {
    matches!(parameter.transform, Transform::Structured(Ordered | PositiveOrdered))
}

/// The type of a parameter's [`parts`], if their elements cannot be drawn one by one.
fn tie(parameter: &Parameter<'_>) -> Option<Structure> {
    match parameter.transform {
        Transform::Structured(RowStochasticMatrix | ColumnStochasticMatrix) => Some(Simplex),
        Transform::Structured(structure) if !is_ordered(parameter) => Some(structure),
        _ => None,
    }
}

/// The smallest sets of elements that no constraint links.
fn parts<'p>(parameter: &'p Parameter<'_>) -> impl Iterator<Item = Value> + 'p {
    (0..parameter.value.elements().len()).filter_map(|at| part_from(parameter, at))
}

/// The part whose first element is at offset `at`, if there is one.
fn part_from(Parameter { transform, value, .. }: &Parameter<'_>, at: usize) -> Option<Value> {
    let (ty, all) = (value.ty(), &value.elements()[at..]);
    let Transform::Structured(structure) = transform else {
        return Some(Value::scalar(ty.base, all[0]));
    };
    let shape = &value.dims()[ty.dims..];
    let (length, last) = (shape.iter().product::<usize>(), shape[shape.len() - 1]);
    match structure {
        RowStochasticMatrix => {
            at.is_multiple_of(last).then(|| Value::list(Type::VECTOR, all[..last].to_vec()))
        }
        ColumnStochasticMatrix => (at % length < last).then(|| {
            Value::list(Type::VECTOR, all.iter().step_by(last).take(shape[0]).copied().collect())
        }),
        _ => (at.is_multiple_of(length))
            .then(|| Value::new(Type::new(ty.base, 0), shape.to_vec(), all[..length].to_vec())),
    }
}

/// The bounds that an element's declaration gives it.
fn declared_bounds(parameter: &Parameter<'_>, element: usize) -> Result<[Scalar; 2]> {
    let at = element - parameter.first;
    Ok(match parameter.transform {
        Transform::Structured(PositiveOrdered) => [0.0, f64::INFINITY].map(Scalar::from),
        ref bounds if is_discrete(parameter.declaration) => {
            <[f64; 2]>::from(whole_range(bounds, parameter.value.dims(), at)?).map(Scalar::from)
        }
        ref transform => transform.bounds(at).into(),
    })
}

/// The law that a statement gives to `elements`, which are the first of its `arguments`.
fn stated(
    survey: &Survey<'_>,
    call: &DensityCall<'_>,
    mut arguments: Vec<Value>,
    elements: &[usize],
) -> Result<Law> {
    let (name, variate) = (call.distribution(), arguments.remove(0));
    let parameter = survey.owner(elements[0]);
    let refuse = |element, problem: String, hint: &str| {
        Err(survey.refusal(element, Some(call.site), &problem).with_hint(hint))
    };
    let joint = JOINT.iter().find(|joint| joint.0 == name).map(|joint| joint.1);
    let has_rng = !library(&format!("{name}_rng")).is_empty() && !name.ends_with("_glm");
    if !(call.function.name.span.in_library()
        && has_rng
        && (variate.is_scalar() || joint.is_some()))
    {
        let problem = format!("has the prior `{name}`, which manychain has no way to draw from");
        let hint =
            "state it by one of Stan's distributions with an `_rng`, or use another proposal";
        return refuse(elements[0], problem, hint);
    }
    let is_pmf = call.function.name.text.ends_with("_lpmf");
    let misfit = elements.iter().find(|&&element| {
        let owner = survey.owner(element);
        tie(owner) != joint.flatten() || is_discrete(owner.declaration) != is_pmf
    });
    let is_whole = || {
        let part = part_from(parameter, elements[0] - parameter.first);
        joint.flatten().is_none() || part.is_some_and(|part| part.elements() == variate.elements())
    };
    if let Some(&element) = misfit.or_else(|| elements.first().filter(|_| !is_whole())) {
        let problem = format!("has the prior `{name}`, whose draws are not of its declared type");
        return refuse(element, problem, remedy(survey.owner(element)));
    }
    let form = match joint {
        Some(_) => Form::Joint,
        None => {
            let [low, high] = call.truncation;
            let truncation =
                [low.unwrap_or((-f64::INFINITY).into()), high.unwrap_or(f64::INFINITY.into())];
            Form::each([declared_bounds(parameter, elements[0])?, truncation])
        }
    };
    Ok(Law { name: name.into(), variate, arguments, form, site: Some(call.site) })
}

/// The uniform law of a part with no statement, if it is proper.
fn flat(survey: &Survey<'_>, variate: Value, element: usize) -> Result<Law> {
    let parameter = survey.owner(element);
    let bounds = declared_bounds(parameter, element)?;
    let ends = || bounds.map(|bound| Value::scalar(variate.ty().base, bound)).to_vec();
    let ones = || Value::list(Type::VECTOR, vec![Scalar::ONE; variate.elements().len()]);
    let (name, arguments, form) = match tie(parameter) {
        Some(Simplex) => ("dirichlet", vec![ones()], Form::Joint),
        Some(CorrMatrix) => ("lkj_corr", vec![Value::Real(Scalar::ONE)], Form::Joint),
        None if bounds.iter().all(|bound| bound.known().is_none_or(f64::is_finite)) => {
            let name = if variate.is_int() { "discrete_range" } else { "uniform" };
            (name, ends(), Form::each([bounds; 2]))
        }
        _ => return Err(missing(survey, element)),
    };
    Ok(Law { name: name.into(), variate, arguments, form, site: None })
}

fn missing(survey: &Survey<'_>, element: usize) -> Fault {
    let is_own =
        |call: &&DensityCall<'_>| survey.elements_of(&call.arguments[0]).any(|e| e == element);
    if let Some(call) = survey.calls.iter().find(is_own) {
        let problem =
            "has a density only under a branch, inside an expression or jointly with data";
        return survey.refusal(element, Some(call.site), problem).with_hint(
            "give it a statement of its own, with any choice in the arguments, as in \
             `x ~ normal(0, z ? 1 : 10)`, or use another proposal",
        );
    }
    let variates = survey.calls.iter().flat_map(|call| call.arguments[0].elements());
    let variates: Vec<_> = variates.filter_map(|x| x.node()).collect();
    let needed = survey.graph.ancestry(&variates, |_| false);
    if needed.into_iter().any(|node| survey.graph.row_of(node) == Some(element)) {
        let problem = "has no prior of its own: only a function of it is on the left of a `~`";
        return survey.refusal(element, None, problem).with_hint(
            "state the prior of the parameter itself, as `x ~ lognormal(0, 1)` does for `log(x)`, \
             or declare that function as the parameter",
        );
    }
    let parameter = survey.owner(element);
    let problem = match tie(parameter) {
        Some(UnitVector | CholeskyFactorCorr) => "has no prior statement",
        _ => "has no prior statement, so its prior is flat and improper",
    };
    survey.refusal(element, None, problem).with_hint(remedy(parameter))
}

fn remedy(parameter: &Parameter<'_>) -> &'static str {
    match tie(parameter) {
        None if is_discrete(parameter.declaration) => "give it a distribution of ints",
        None if is_ordered(parameter) => "give it a prior such as `normal(0, 10)`",
        None => "give it a prior such as `normal(0, 10)`, or two bounds and no statement",
        Some(Simplex) => "give each whole simplex a `dirichlet` prior",
        Some(CorrMatrix) => "give it an `lkj_corr` prior",
        Some(CholeskyFactorCorr) => "give it an `lkj_corr_cholesky` prior",
        Some(CovMatrix) => "give it a `wishart` or `inv_wishart` prior",
        Some(CholeskyFactorCov) => "give it a `wishart_cholesky` or `inv_wishart_cholesky` prior",
        Some(_) => "no distribution draws values of its type; use another proposal",
    }
}

/// Sorted draws from one distribution have its density, times a constant. Otherwise an ordered
/// vector is drawn as it comes, and most of its draws fail.
fn sort_if_alike(laws: &mut [Option<Law>], vector: Value) {
    let [Some(first), rest @ ..] = laws else { return };
    let is_alike = |law: &Law| law.name == first.name && law.inputs().eq(first.inputs());
    if first.variate.is_scalar() && rest.iter().all(|law| law.as_ref().is_some_and(is_alike)) {
        first.variate = vector;
        rest.fill(None);
    }
}
