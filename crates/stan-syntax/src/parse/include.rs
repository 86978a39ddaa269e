//! `#include`: the lexemes of another file, spliced in.

use super::lexer::{Class, Lexeme, lex};
use crate::source::File;
use crate::{Error, MAX_SOURCE_BYTES, Sources, Span};
use std::io;
use std::path::{Path, PathBuf};

/// Gives the text of the file at a path.
pub type Reader<'a> = &'a dyn Fn(&Path) -> io::Result<String>;

const MAX_DEPTH: usize = 16;
const MAX_FILES: usize = 1000;

/// The lexemes of the whole program. Each file that is included is added to `sources`.
pub(super) fn expand(sources: &mut Sources, read: Reader<'_>) -> Result<Vec<Lexeme>, Error> {
    sources.files.truncate(1);
    let mut lexemes = Vec::new();
    splice_last_file(sources, read, 0, Span::default(), &mut lexemes)?;
    Ok(lexemes)
}

fn splice_last_file(
    sources: &mut Sources,
    read: Reader<'_>,
    depth: usize,
    included_at: Span,
    lexemes: &mut Vec<Lexeme>,
) -> Result<(), Error> {
    if sources.texts().map(str::len).sum::<usize>() > MAX_SOURCE_BYTES {
        let message = format!("the program is longer than {} MiB", MAX_SOURCE_BYTES >> 20);
        return Err(Error::limit(included_at, message).with_hint("pass long tables as data"));
    }
    let file = sources.files.len() - 1;
    for (class, span) in lex(&sources.files[file].text, file as u32)? {
        if class != Class::Include {
            lexemes.push((class, span));
            continue;
        }
        if depth == MAX_DEPTH || sources.files.len() == MAX_FILES {
            let message = format!("includes nest over {MAX_DEPTH} deep or number over {MAX_FILES}");
            return Err(Error::limit(span, message).with_hint("does a file include itself?"));
        }
        let included = locate(sources, span, read)?;
        sources.files.push(included);
        splice_last_file(sources, read, depth + 1, span, lexemes)?;
    }
    Ok(())
}

/// Looks beside the program, as CmdStan's interfaces do, and then beside the including file.
fn locate(sources: &Sources, span: Span, read: Reader<'_>) -> Result<File, Error> {
    let name = sources.text(span);
    let beside = |file: usize| sources.files[file].path.with_file_name("").join(name);
    let open = |path: PathBuf| read(&path).map(|text| File { path, text });
    open(beside(0)).or_else(|cause| {
        open(beside(span.file as usize)).map_err(|_| {
            Error::invalid(span, format!("cannot include `{name}`: {cause}"))
                .with_hint(format!("it was looked for at {}", beside(0).display()))
        })
    })
}
