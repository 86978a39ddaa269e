//! A formula and a table, as a model.

use manychain_formula::{Prepared, Specification};
use manychain_regression::{self as regression, Regression};

use super::{Inputs, hash_table};
use crate::config::is_json;
use crate::error::refuse;
use crate::{Family, Link, Model, Options, Result};

pub fn load(options: &Options, inputs: &Inputs) -> Result<Model<'static>> {
    let specification = specification(options)?;
    specification.check()?;
    let [path] = &options.data[..] else {
        refuse!("a formula needs one `--data` file, but {} were given", options.data.len());
    };
    if is_json(path) {
        refuse!("a formula needs a table, such as CSV or Parquet, but {} is JSON", path.display());
    }
    let table = inputs.rows(path, options.subset.as_deref())?;
    let Prepared { data, priors, notices } = manychain_formula::prepare(&table, &specification)?;
    let (mut notices, version) = ([table.notices(), &notices].concat(), hash_table(&table));
    // The algebra takes the most memory, and needs the table no more.
    drop(table);
    if options.family.is_none() {
        notices.push("no `--family` was given, so the response is taken to be gaussian".into());
    }
    let rows_used = Some(data.response.len());
    let model =
        Model::new(Regression::new(data, specification.family, priors)).with_version(version);
    Ok(Model { rows_used, notices, ..model })
}

fn specification(options: &Options) -> Result<Specification> {
    let Some(formula) = options.formula.clone() else {
        refuse!("there is no model; give a Stan program, or `--data FILE --formula 'y ~ x'`");
    };
    let family = match (options.family.unwrap_or(Family::Gaussian), options.link) {
        (Family::Poisson, None | Some(Link::Log)) => regression::Family::Poisson,
        (Family::NegativeBinomial, None | Some(Link::Log)) => regression::Family::NegativeBinomial,
        (Family::Gaussian, None | Some(Link::Identity)) => regression::Family::Gaussian,
        (Family::Binomial, None | Some(Link::Logit)) => {
            regression::Family::Binomial(regression::Link::Logit)
        }
        (Family::Binomial, Some(Link::Probit)) => {
            regression::Family::Binomial(regression::Link::Probit)
        }
        (family, Some(link)) => {
            refuse!(
                "the {family} family has no {link} link; leave `--link` out, or change `--family`"
            )
        }
    };
    Ok(Specification {
        formula,
        family,
        trials: options.trials.clone(),
        priors: options.prior.clone(),
    })
}
