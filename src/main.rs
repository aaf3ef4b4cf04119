use std::process::ExitCode;

// A run is mostly small allocations on several threads, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const MILLISECONDS_TO_KEEP_FREE_MEMORY: std::ffi::c_long = 5;

fn main() -> ExitCode {
    // By default, what reading has freed stays with the process for a second, which is longer than most runs.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, MILLISECONDS_TO_KEEP_FREE_MEMORY);
    bricklint::run(std::env::args_os())
}
