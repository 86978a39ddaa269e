//! The `manychain` command.

/// It keeps freed memory. The system's allocator gives it back, and faulting it in again takes up to a
/// third of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    manychain_cli::main()
}
