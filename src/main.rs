use std::process::ExitCode;

// A run is mostly small allocations on several threads, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    bricklint::run(std::env::args_os())
}
