//! Stan's library: the prelude, parsed one name at a time when first used.

use crate::ast::Function;
use crate::parse::parse_library_function;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

const PRELUDE: [&str; 13] = [
    include_str!("../prelude/intrinsics.stan"),
    include_str!("../prelude/scalar.stan"),
    include_str!("../prelude/containers.stan"),
    include_str!("../prelude/linear_algebra.stan"),
    include_str!("../prelude/processes.stan"),
    include_str!("../prelude/transforms.stan"),
    include_str!("../prelude/unbounded.stan"),
    include_str!("../prelude/positive.stan"),
    include_str!("../prelude/bounded.stan"),
    include_str!("../prelude/counts.stan"),
    include_str!("../prelude/categories.stan"),
    include_str!("../prelude/glm.stan"),
    include_str!("../prelude/multivariate.stan"),
];

#[derive(Default)]
struct Overloads {
    texts: Vec<Cow<'static, str>>,
    parsed: OnceLock<Vec<Function>>,
}

static INDEX: LazyLock<BTreeMap<String, Overloads>> = LazyLock::new(|| {
    let mut index = BTreeMap::<_, Overloads>::new();
    let mut add = |name: String, text| index.entry(name).or_default().texts.push(text);
    for text in PRELUDE.into_iter().flat_map(split_functions) {
        let mut head = text.split(['(', ')']);
        let name = head.next().and_then(|start| start.rsplit(' ').next()).unwrap_or_default();
        add(name.to_owned(), text.into());
        if let Some((stem, parameters)) = name.strip_suffix("_lcdf").zip(head.next()) {
            add(format!("{stem}_cdf"), cdf_from_lcdf(stem, parameters).into());
        }
    }
    index
});

/// Every `_cdf` is the exponential of its `_lcdf`.
fn cdf_from_lcdf(distribution: &str, parameters: &str) -> String {
    let names: Vec<_> = parameters.split(',').filter_map(|each| each.rsplit(' ').next()).collect();
    let call = format!("{distribution}_lcdf({} | {})", names[0], names[1..].join(", "));
    format!("real {distribution}_cdf({parameters}) {{ return exp({call}); }}")
}

/// A function starts at each line that starts with a letter; all other lines of code are indented.
fn split_functions(file: &str) -> impl Iterator<Item = &str> {
    let starts: Vec<usize> = file
        .match_indices('\n')
        .map(|(at, _)| at + 1)
        .filter(|&at| file[at..].starts_with(|c: char| c.is_ascii_alphabetic()))
        .chain([file.len()])
        .collect();
    (1..starts.len()).map(move |i| &file[starts[i - 1]..starts[i]])
}

/// The library's overloads of `name`. Those without a body are intrinsic.
pub fn library(name: &str) -> &'static [Function] {
    let Some(overloads) = INDEX.get(name) else { return &[] };
    overloads.parsed.get_or_init(|| {
        let parse = |text: &Cow<'_, str>| {
            parse_library_function(text)
                .unwrap_or_else(|error| panic!("the prelude's `{name}` is malformed: {error}"))
        };
        overloads.texts.iter().map(parse).collect()
    })
}

/// Every name that [`library`] knows, in order. Those that end in `__` are private to it.
pub fn library_names() -> impl Iterator<Item = &'static str> {
    INDEX.keys().map(String::as_str)
}
