//! The parser and type checker, through their public interface.

mod accepted;
mod includes;
mod limits;
mod properties;
mod refused;

use manychain_stan_syntax::ast::Program;
use manychain_stan_syntax::{Error, Sources, check, parse};
use std::io::ErrorKind;

/// Parses and checks `text` as `dir/model.stan`, beside the files in `others`.
fn load_with(text: &str, others: &[(&str, &str)]) -> (Sources, Result<Program, Error>) {
    let mut sources = Sources::new("dir/model.stan", text);
    let parsed = parse(&mut sources, &|path| {
        let found = others.iter().find(|(name, _)| path == std::path::Path::new(name));
        found.map(|(_, text)| text.to_string()).ok_or(ErrorKind::NotFound.into())
    });
    (sources, parsed.and_then(|program| check(&program).map(|()| program)))
}

fn load(text: &str) -> Result<Program, Error> {
    load_with(text, &[]).1
}

fn rendered_error(text: &str, others: &[(&str, &str)]) -> String {
    let (sources, loaded) = load_with(text, others);
    sources.render(&loaded.expect_err("the program is accepted"))
}
