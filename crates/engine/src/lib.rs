//! Validated settings, and runs, sweeps and batches from start to verdict.
