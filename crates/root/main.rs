//! The `manychain` command.

fn main() -> std::process::ExitCode {
    manychain_cli::main()
}
