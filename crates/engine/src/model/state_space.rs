//! A finite state space, as a model or solved exactly.

use std::path::Path;

use manychain_grid::{Exact, StateSpace};

use crate::config::{in_file, read_text};
use crate::error::refuse;
use crate::{Inputs, Model, Options, Result};

pub fn is_state_space(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// The chain on the state space in a TOML file, in exact fractions.
pub fn exact(path: &Path, no_hastings: bool) -> Result<Exact> {
    let solved = StateSpace::parse(&read_text(path)?).and_then(|space| space.exact(!no_hastings));
    solved.map_err(|error| in_file(path, error))
}

pub fn load(path: &Path, options: &Options, inputs: &Inputs) -> Result<Model<'static>> {
    let given = [
        ("data", !options.data.is_empty()),
        ("subset", options.subset.is_some()),
        ("proposal", options.proposal.is_some()),
        ("scale", options.scale.is_some()),
    ];
    if let Some((flag, _)) =
        given.into_iter().chain(options.for_regressions()).find(|given| given.1)
    {
        refuse!(
            "{} is a state space with its own proposal, so it takes no `--{flag}`",
            path.display()
        );
    }
    let text = inputs.text(path).map_err(|error| in_file(path, error))?;
    let hint = match text.contains("states") {
        true => "",
        false => {
            "\nA model in TOML is a state space. Flags go after `--config`, and jobs to `batch`"
        }
    };
    let space =
        StateSpace::parse(&text).map_err(|error| in_file(path, format!("{error}{hint}")))?;
    let corrected = options.no_hastings != Some(true);
    space.require_irreducible(corrected).map_err(|error| in_file(path, error))?;
    let (target, proposal) = space.simulation();
    let model = Model::new(target).with_proposal(proposal).with_version(space.to_string());
    Ok(Model { known: corrected.then(|| space.moments()), ..model })
}
