//! manychain.
