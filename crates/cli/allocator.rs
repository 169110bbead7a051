//! Keeps the allocator from holding on to large buffers.

/// glibc raises its mmap threshold when a large buffer is freed, and keeps later ones in per-thread arenas.
/// After a burst of 10 MiB messages, Weir would hold several times its `limits.in_flight_bytes`.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc takes these settings only from C or from the environment")]
pub(crate) fn tune() {
    const MIB: libc::c_int = 1024 * 1024;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let settings = [
        // Smaller buffers are still reused, since fresh pages would cost more than a cut.
        (libc::M_MMAP_THRESHOLD, 4 * MIB),
        (libc::M_TRIM_THRESHOLD, 16 * MIB),
        // The fast bins would be consolidated again for each buffer of a few KiB.
        (libc::M_MXFAST, 0),
        (libc::M_ARENA_MAX, cores.try_into().unwrap_or(1)),
    ];
    for (setting, value) in settings {
        // SAFETY: `mallopt` takes only integers, and is called before any other thread exists.
        unsafe { libc::mallopt(setting, value) };
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) fn tune() {}
