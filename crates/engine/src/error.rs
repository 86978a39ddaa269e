//! Why a command was refused or failed.

use manychain_table::nearest;

/// The result of a command.
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal or a failure. Each message is complete, and names the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The settings are wrong, or ask for more than the machine has.
    #[error("{0}")]
    Refused(String),
    /// A data file cannot be read.
    #[error(transparent)]
    Table(#[from] manychain_table::TableError),
    /// A regression is not valid, or has no posterior.
    #[error(transparent)]
    Formula(#[from] manychain_formula::FormulaError),
    /// A Stan program or its data are not valid.
    #[error(transparent)]
    Stan(#[from] manychain_stan::StanError),
    /// The chains cannot start, or the target failed.
    #[error(transparent)]
    Sampler(#[from] manychain_sampler::SamplerError),
    /// Draws cannot be written or read.
    #[error(transparent)]
    Store(#[from] manychain_store::StoreError),
}

impl From<manychain_sampler::TargetError> for Error {
    fn from(error: manychain_sampler::TargetError) -> Self {
        Self::Sampler(error.into())
    }
}

/// Returns an [`Error::Refused`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Refused(format!($($message)*)))
    };
}
pub(crate) use refuse;

/// "; did you mean `x`?" for the known name that is nearest to `name`, or nothing if none is known.
pub(crate) fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map_or(String::new(), |nearest| format!("; did you mean `{nearest}`?"))
}
