//! The `ccgm` binary.

/// Loading and rendering allocate on every core at once, where the system's allocator is slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ccgm::main()
}
