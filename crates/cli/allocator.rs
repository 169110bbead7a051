//! Keeps the allocator from holding on to large buffers.

/// glibc learns from each large buffer that is freed to keep the next in a thread's own arena, for good.
/// After a burst of 10 MiB messages, Weir would hold several times its `limits.in_flight_bytes`.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc takes these settings only from C or from the environment")]
pub(crate) fn bound() {
    const MIB: libc::c_int = 1024 * 1024;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let settings = [
        // Smaller buffers are still reused, since fresh pages would cost more than a cut.
        (libc::M_MMAP_THRESHOLD, 4 * MIB),
        (libc::M_TRIM_THRESHOLD, 16 * MIB),
        // These lists would be merged again for each buffer of a few KiB.
        (libc::M_MXFAST, 0),
        (libc::M_ARENA_MAX, cores.try_into().unwrap_or(1)),
    ];
    for (setting, value) in settings {
        // SAFETY: it takes only integers, and is called before any other thread exists.
        unsafe { libc::mallopt(setting, value) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) fn bound() {}
