//! Stan's library, against values that `record.py` took from SciPy and stanli.

mod distributions;
mod edges;
mod expressions;
mod harness;
mod programs;
mod random;
