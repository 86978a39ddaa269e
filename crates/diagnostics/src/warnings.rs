//! The wording of warnings. Each function gives one line for all the quantities passed to it,
//! which come worst first, and nothing if there are none.

use std::collections::BTreeMap;

use crate::drift::bias;
use crate::ess::MIN_ITERATIONS;
use crate::stragglers::{Straggler, Symptom};
use crate::summary::Occurrences;
use crate::tails::Undefined;
use crate::{Criteria, MAX_RHAT, Quantity, Role};

/// Culprits named in one warning; the rest are counted.
const NAMED: usize = 3;

const CHECK_MOVES: &str = "check the starting points and the model's bounds, and try a smaller \
                           step or another proposal";

pub(crate) const NOTHING_VARIES: &str = "no quantity varies, so nothing shows that the chains \
                                         moved; check the sampler and which columns were kept";

// Every piece of advice that asks for more draws.
const LONGER: &str = "; run longer";
const TOO_SHORT: &str = "; the run is too short: run longer";
const STARTS_AGREE: &str =
    "; chains from different starts agree, so the run is too short: run longer";
const UNMIXED: &str =
    "; the chains have not mixed: run longer, and if R-hat stays high look for several modes";
const HELD: &str =
    "; run longer, and if it recurs try a smaller step or a proposal with heavier tails";
const FEW_VISITS: &str = "; for the chance of those to more than its MCSE, run longer";

/// Cuts from a warning any advice to run longer, for a run that this would not help. Returns
/// whether it had such advice, and so is left with none.
pub fn withdraw_run_longer(warning: &mut String) -> bool {
    let advice = [LONGER, TOO_SHORT, STARTS_AGREE, UNMIXED, HELD, FEW_VISITS];
    let finding = advice.iter().find_map(|advice| warning.strip_suffix(advice)).map(str::len);
    finding.inspect(|&length| warning.truncate(length)).is_some()
}

pub(crate) fn non_finite(quantities: &[Quantity], criteria: &Criteria) -> Option<String> {
    let culprits = list(quantities, |q| places(q, criteria))?;
    let may_be_derived = |q: &Quantity| q.role == Role::Unknown && q.summary.findings.nan.is_some();
    let doubt = match quantities.iter().any(may_be_derived) {
        true => {
            ". These draws do not say which columns are derived, where a NaN is harmless; \
                 leave such columns out to have the rest judged"
        }
        false => "",
    };
    Some(format!(
        "draws are not finite for {culprits}; more draws cannot help: look for overflow, a \
         missing bound or an improper posterior{doubt}"
    ))
}

pub(crate) fn undefined(quantities: &[Quantity], criteria: &Criteria) -> Option<String> {
    let culprits = list(quantities, |q| places(q, criteria))?;
    Some(format!(
        "there is no mean or sd of {culprits}; check that the expression is defined for every \
         value of the parameters"
    ))
}

pub(crate) fn rare(quantities: &[Quantity]) -> Option<String> {
    Some(format!(
        "over 95% of the draws have one value in {}, so R-hat and ESS rest on a few visits to \
         others and do not count{FEW_VISITS}",
        names(quantities)?
    ))
}

pub(crate) fn too_few_draws(quantities: &[Quantity]) -> Option<String> {
    let draws = quantities.first()?.summary.findings.iterations;
    Some(format!(
        "the run is too short to judge: the checks need {MIN_ITERATIONS} draws per chain and it \
         has {draws}{LONGER}"
    ))
}

pub(crate) fn unmoved(quantities: &[Quantity]) -> Option<String> {
    Some(format!("no chain ever moved in {}; {CHECK_MOVES}", names(quantities)?))
}

pub(crate) fn pinned(quantities: &[Quantity]) -> Option<String> {
    Some(format!(
        "{} never left the value that `--init` gave, so nothing shows that other values can be \
         reached; leave discrete parameters out of `--init`, so that they start at random",
        names(quantities)?
    ))
}

pub(crate) fn settled(quantities: &[Quantity]) -> Option<String> {
    Some(format!(
        "R-hat and ESS are undefined for {}: every chain settled on one constant value; if the \
         data should leave that in doubt, check the parameter's bounds and prior, or sum it out",
        names(quantities)?
    ))
}

pub(crate) fn drift(quantities: &[Quantity]) -> Option<String> {
    let culprits =
        list(quantities, |q| format!("{} ({:.1} MCSEs)", q.name, bias(q.summary.findings.drift)))?;
    Some(format!(
        "the chains drift together, so their start still biases {culprits}; give a longer warm-up"
    ))
}

pub(crate) fn mostly_frozen(quantities: &[Quantity]) -> Option<String> {
    Some(format!(
        "most chains are stuck: they never moved in {}; {CHECK_MOVES}",
        names(quantities)?
    ))
}

pub(crate) fn constant(quantities: &[Quantity]) -> Option<String> {
    Some(format!(
        "R-hat and ESS are undefined for {}: the value is constant; if a derived quantity \
         should vary, check its definition",
        names(quantities)?
    ))
}

/// One line for stuck chains and one for outlying ones. A chain is named once, by its worst symptom.
pub(crate) fn stragglers(found: &[(&Straggler, &Quantity)], criteria: &Criteria) -> Vec<String> {
    let severity = |straggler: &Straggler| match straggler.symptom {
        Symptom::Held(draws) => (Symptom::Held(0), usize::MAX - draws),
        symptom => (symptom, 0),
    };
    let mut by_chain = BTreeMap::new();
    for &(straggler, quantity) in found {
        let worst = by_chain.entry(straggler.chain).or_insert((straggler, quantity));
        if severity(straggler) < severity(worst.0) {
            *worst = (straggler, quantity);
        }
    }
    let mut worst: Vec<_> = by_chain.into_values().collect();
    worst.sort_by_key(|(straggler, _)| severity(straggler));
    let (stuck, outlying) =
        worst.split_at(worst.partition_point(|(s, _)| s.symptom < Symptom::Apart));

    let describe = |&(straggler, quantity): &(&Straggler, &Quantity)| {
        let what = match straggler.symptom {
            Symptom::Frozen => "never moved".to_owned(),
            Symptom::Held(draws) => {
                // The checks skip the middle draw of an odd number.
                let all = quantity.summary.findings.iterations;
                let draws = if straggler.lasting { all } else { draws };
                format!("barely moved for {draws} of {all} draws")
            }
            Symptom::Apart => "lies apart from the others".to_owned(),
            Symptom::Narrow => "spreads far less than the others".to_owned(),
            Symptom::Wide => "spreads far more than the others".to_owned(),
        };
        format!("chain {} {what} in {}", number(straggler.chain, criteria), quantity.name)
    };
    let remedy = if stuck.iter().any(|(straggler, _)| straggler.lasting) {
        format!("; {CHECK_MOVES}")
    } else {
        HELD.to_owned()
    };
    let stuck = list(stuck, describe).map(|chains| format!("stuck: {chains}{remedy}"));
    let outlying = list(outlying, describe).map(|chains| {
        format!("outlying: {chains}; look for a second mode, a funnel or an improper posterior, or lengthen the warm-up")
    });
    stuck.into_iter().chain(outlying).collect()
}

pub(crate) fn disagreement(quantities: &[Quantity]) -> Option<String> {
    let culprits = list(quantities, |q| {
        let nested = q.summary.rhat_nested.unwrap_or(f64::NAN);
        format!("{} (R-hat {}, nested {nested:.3})", q.name, rhat(q))
    })?;
    Some(format!(
        "the chains disagree on {culprits}: where they are depends on where they started, so \
         running longer is unlikely to help; look for several modes, or a parameter that the \
         data do not identify, whose posterior may be improper; reparameterise or add a prior"
    ))
}

/// `explained` says that another warning names a cause that more draws will not cure.
pub(crate) fn high_rhat(quantities: &[Quantity], explained: bool) -> Option<String> {
    let culprits = list(quantities, |q| format!("{} ({})", q.name, rhat(q)))?;
    let advice = if explained {
        "; mend the trouble above first"
    } else if quantities.iter().all(|q| q.summary.findings.groups_disagree.is_some()) {
        STARTS_AGREE
    } else {
        UNMIXED
    };
    Some(format!("R-hat is above {MAX_RHAT} for {culprits}{advice}"))
}

pub(crate) fn low_ess(quantities: &[Quantity], criteria: &Criteria) -> Option<String> {
    let culprits = list(quantities, |q| {
        let kind = if q.least_ess() == q.summary.ess_bulk { "bulk" } else { "tail" };
        format!("{} ({kind} {})", q.name, q.least_ess().unwrap_or(0.0).floor())
    })?;
    Some(format!("ESS is below {} for {culprits}{TOO_SHORT}", criteria.min_ess))
}

pub(crate) fn heavy_tails(quantities: &[Quantity]) -> Vec<String> {
    let line = |(moment, figures): (Undefined, &str)| {
        let heavy = quantities.iter().filter(|q| q.summary.findings.undefined == Some(moment));
        let culprits = names(&heavy.copied().collect::<Vec<_>>())?;
        Some(format!(
            "the tails of {culprits} are so heavy that {figures} may be undefined; report the \
             median and quantiles instead"
        ))
    };
    let kinds = [(Undefined::Mean, "the mean and the sd"), (Undefined::Sd, "the sd and the MCSE")];
    kinds.into_iter().filter_map(line).collect()
}

/// R-hat rounded up, so that a failing one never reads as 1.010.
fn rhat(quantity: &Quantity) -> String {
    format!("{:.3}", (quantity.summary.rhat.unwrap_or(f64::NAN) * 1000.0).ceil() / 1000.0)
}

fn number(chain: usize, criteria: &Criteria) -> i64 {
    criteria.chain_numbers.get(chain).copied().unwrap_or(chain as i64 + 1)
}

/// The name, and where its draws are not finite.
fn places(quantity: &Quantity, criteria: &Criteria) -> String {
    let findings = &quantity.summary.findings;
    let kinds = [("NaN", findings.nan), ("infinite", findings.infinite)];
    let places: Vec<String> = (kinds.iter())
        .filter_map(|&(kind, found)| Some(format!("{kind} {}", place(found?, criteria))))
        .collect();
    format!("{} ({})", quantity.name, places.join("; "))
}

fn place(found: Occurrences, criteria: &Criteria) -> String {
    let first =
        format!("in chain {} at draw {}", number(found.chain, criteria), found.iteration + 1);
    if found.count == 1 { first } else { format!("{} times, first {first}", found.count) }
}

fn names(quantities: &[Quantity]) -> Option<String> {
    list(quantities, |quantity| quantity.name.to_owned())
}

/// "a", "a and b", "a, b, c and 7 more".
fn list<T>(items: &[T], describe: impl Fn(&T) -> String) -> Option<String> {
    let mut parts: Vec<String> = items.iter().take(NAMED).map(describe).collect();
    if items.len() > NAMED {
        parts.push(format!("{} more", items.len() - NAMED));
    }
    let last = parts.pop()?;
    Some(if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) })
}
