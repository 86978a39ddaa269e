//! Which vector instructions to use.

use std::sync::LazyLock;

use fearless_simd::Level;

const CAP_VARIABLE: &str = "MANYCHAIN_SIMD";

/// The levels of this architecture, narrowest first.
const NAMES: &[&str] = if cfg!(any(target_arch = "x86", target_arch = "x86_64")) {
    &["sse2", "sse4.2", "avx2", "avx512"]
} else if cfg!(target_arch = "aarch64") {
    &["neon"]
} else {
    &["scalar"]
};

/// `MANYCHAIN_SIMD` names no level of this architecture.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{CAP_VARIABLE} is `{0}`; set it to one of {names}, or unset it", names = NAMES.join(", "))]
pub struct UnknownLevel(String);

/// Every level that this CPU runs, narrowest first, with its name.
pub fn supported_levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        best.as_sse2().map(Level::Sse2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_avx2().map(Level::Avx2),
        best.as_avx512().map(Level::Avx512),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [Some(best)];
    NAMES.iter().zip(levels).filter_map(|(&name, level)| Some((name, level?))).collect()
}

static CHOSEN: LazyLock<Result<(&str, Level), UnknownLevel>> = LazyLock::new(|| {
    let cap = std::env::var(CAP_VARIABLE).unwrap_or_default();
    let mut levels = supported_levels();
    if !cap.is_empty() {
        let rank = NAMES.iter().position(|name| name.eq_ignore_ascii_case(&cap));
        levels.truncate(rank.ok_or(UnknownLevel(cap))? + 1);
    }
    Ok(levels.pop().unwrap_or(("scalar", Level::baseline())))
});

/// The widest level that the CPU runs and `MANYCHAIN_SIMD` allows.
#[inline]
pub fn level() -> Level {
    CHOSEN.as_ref().map_or_else(|_| Level::new(), |&(_, level)| level)
}

/// The name of [`level`], or the complaint about `MANYCHAIN_SIMD`.
pub fn level_name() -> Result<&'static str, UnknownLevel> {
    CHOSEN.clone().map(|(name, _)| name)
}
