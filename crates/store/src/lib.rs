//! The run folder: Parquet parts, metadata and checkpoints.
//!
//! A [`ShardWriter`] streams the draws of some chains into a folder, so that a kill at any moment
//! leaves a valid table and a run that resumes. A [`RunFolder`] says what a folder holds, and a
//! [`DrawSet`] reads draws, ours or anybody's, one column at a time. The store knows no proposal
//! and no model: a checkpoint is opaque bytes and metadata is JSON. `docs/file-format.md` gives
//! the format.

mod checkpoint;
mod claim;
mod cmdstan;
mod draw_set;
mod error;
mod files;
mod folder;
mod foreign;
mod layout;
mod lock;
mod parquet_file;
mod part;
mod paths;
mod row_order;
mod small_table;
mod stream;
mod thinned;
mod versioned;
mod writer;

pub use draw_set::DrawSet;
pub use error::{Result, StoreError};
pub use files::{free_bytes, write_atomically};
pub use folder::{RunFolder, ShardInfo};
pub use layout::{ColumnKind, ColumnSpec, Layout, Phase, Shard, bytes_per_row, check_column_names};
pub use paths::{PAGE, SHARDS};
pub use small_table::{Cells, TableColumn, write_table};
pub use versioned::FORMAT_VERSION;
pub use writer::ShardWriter;
