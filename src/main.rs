//! The `timberline` program.

/// A frame is declared in hundreds of small allocations, on which the system's allocator spent a fifth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    timberline::app::main()
}
