//! All else is in the library, which Cargo can compile while the crates beneath it are optimised.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    counterfoil::main()
}
