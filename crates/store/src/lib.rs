//! The run folder: Parquet parts, metadata and checkpoints.
