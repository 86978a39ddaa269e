//! One self-contained HTML page for a run, a sweep or a batch.
