//! Users' data files as plain named columns.
