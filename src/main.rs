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
    // Huge pages make a long proof quicker, and a start with its forks slower.
    mimalloc::option_set_enabled(mimalloc::sys::mi_option_allow_thp, !may_start_a_sandbox());
    let status = fencec::main();
    // It would now hand its memory back piece by piece, which the kernel does faster at once.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, -1);
    status
}

/// A guess, made without allocating: the allocator chooses its pages at its first use.
#[cfg(target_env = "musl")]
fn may_start_a_sandbox() -> bool {
    use std::io::Read;
    let mut arguments = [0; 1024];
    let _ = std::fs::File::open("/proc/self/cmdline").and_then(|mut own| own.read(&mut arguments));
    let mut words = arguments.split(|byte| *byte == 0);
    words.any(|word| word == b"run" || word == b"--as-init")
}
