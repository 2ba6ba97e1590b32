use std::process::ExitCode;

fn main() -> std::io::Result<ExitCode> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_freed_memory();
    Ok(tokio::runtime::Runtime::new()?.block_on(helpdesk::cli::run()))
}

/// By default, glibc keeps large freed blocks for good, in each of up to eight heaps for every core. Indexing makes
/// such blocks on ever new threads, which triples the memory that the server holds.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the allocator has no other way to be told")]
fn return_freed_memory() {
    const HEAPS: i32 = 1;
    const OWN_MAPPING_FROM_BYTES: i32 = 512 * 1024;
    const SPARE_BYTES: i32 = 2 * 1024 * 1024;
    for (setting, value) in [
        (libc::M_ARENA_MAX, HEAPS),
        (libc::M_MMAP_THRESHOLD, OWN_MAPPING_FROM_BYTES),
        (libc::M_TRIM_THRESHOLD, SPARE_BYTES),
    ] {
        // SAFETY: it takes two integers, and no other thread has been started.
        unsafe { libc::mallopt(setting, value) };
    }
}
