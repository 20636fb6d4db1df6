use std::process::ExitCode;

#[cfg(not(target_env = "musl"))]
fn main() -> ExitCode {
    fencec::main()
}

/// With musl's own allocator, the static program would take several times as long to prove a policy.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(target_env = "musl")]
fn main() -> ExitCode {
    // mimalloc has switched them off for this process, and a confined command would inherit that.
    let _ = rustix::thread::disable_transparent_huge_pages(false);
    let status = fencec::main();
    // It would now hand its memory back piece by piece, which the kernel does faster at once.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    status
}
