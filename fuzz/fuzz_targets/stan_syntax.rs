//! No text makes the Stan parser or type checker panic, hang or overflow the stack.
//!
//! ```text
//! mkdir -p fuzz/corpus/stan_syntax
//! cargo fuzz run --sanitizer none stan_syntax fuzz/corpus/stan_syntax crates/stan-syntax/tests/syntax
//! ```

#![no_main]

use manychain_stan_syntax::{Sources, check, parse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // What follows the first NUL is the text of every included file.
    let text = String::from_utf8_lossy(bytes);
    let (program, included) = text.split_once('\0').unwrap_or((&text, ""));
    let mut sources = Sources::new("model.stan", program);
    let parsed = parse(&mut sources, &|_| Ok(included.to_owned()));
    if let Err(error) = parsed.and_then(|program| check(&program)) {
        assert!(sources.render(&error).contains("--> "), "{error:?} has no place");
    }
});
