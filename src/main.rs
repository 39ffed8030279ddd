//! The `ccgm` binary.

fn main() -> std::process::ExitCode {
    ccgm::main()
}
