//! Maps a file so that its loss is an error, and not the end of the process.
//!
//! The kernel sends SIGBUS to a thread that touches a mapped page which the file no longer has, or
//! which the disk cannot read. The handler here puts zeros in the place of that mapping and marks it,
//! and the reader then throws away what it computed.

#![expect(unsafe_code, reason = "mapping is how a result of any size is read as one slice")]

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::ops::{Deref, Range};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{io, mem, ptr};

use memmap2::Mmap;

/// Every live mapping. The handler may take this lock, because a fault comes from the thread that
/// reads a mapping, and no thread reads one while it holds the lock.
static REGIONS: Mutex<Vec<Region>> = Mutex::new(Vec::new());

/// What SIGBUS did before the handler was installed.
static PREVIOUS_ACTION: OnceLock<libc::sigaction> = OnceLock::new();

struct Region {
    addresses: Range<usize>,
    has_faulted: bool,
}

#[derive(Debug)]
pub(crate) struct Mapping(Mmap);

impl Mapping {
    pub(crate) fn new(file: &File) -> io::Result<Self> {
        PREVIOUS_ACTION.get_or_init(install_handler);
        // SAFETY: these files are private to Weir's user and complete before they are mapped, and Weir
        // afterwards only renames or unlinks them. If something else truncates one, its addresses
        // stay readable.
        let mapping = Self(unsafe { Mmap::map(file) }?);
        regions().push(Region { addresses: mapping.addresses(), has_faulted: false });
        Ok(mapping)
    }

    /// Whether zeros have replaced the file's bytes.
    pub(crate) fn has_faulted(&self) -> bool {
        regions().iter().any(|region| region.has_faulted && region.addresses == self.addresses())
    }

    fn addresses(&self) -> Range<usize> {
        let start = self.0.as_ptr().addr();
        start..start + self.0.len()
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        regions().retain(|region| region.addresses != self.addresses());
    }
}

fn regions() -> MutexGuard<'static, Vec<Region>> {
    REGIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn install_handler() -> libc::sigaction {
    let handler: extern "C" fn(c_int, &libc::siginfo_t, *mut c_void) = on_sigbus;
    // SAFETY: zeros are a valid `sigaction`, and the handler has the signature of `SA_SIGINFO`.
    unsafe {
        let (mut action, mut previous): (libc::sigaction, libc::sigaction) = mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &raw const action, &raw mut previous);
        previous
    }
}

/// On return the thread repeats its read. That finds zeros, or faults again under the previous action.
extern "C" fn on_sigbus(signal: c_int, info: &libc::siginfo_t, _: *mut c_void) {
    let is_fault = matches!(info.si_code, libc::BUS_ADRERR | libc::BUS_OBJERR);
    // SAFETY: the kernel gives an address with these codes.
    let is_handled = is_fault && replace_with_zeros(unsafe { info.si_addr() }.addr());
    if !is_handled && let Some(previous) = PREVIOUS_ACTION.get() {
        // SAFETY: the kernel returned this action for this signal.
        unsafe { libc::sigaction(signal, previous, ptr::null_mut()) };
    }
}

/// Returns false unless a [`Mapping`] has `address`.
fn replace_with_zeros(address: usize) -> bool {
    let mut regions = regions();
    let Some(region) = regions.iter_mut().find(|region| region.addresses.contains(&address)) else {
        return false;
    };
    region.has_faulted = true;
    let (start, size) =
        (ptr::without_provenance_mut(region.addresses.start), region.addresses.len());
    let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
    // SAFETY: this replaces exactly one `Mapping`, which cannot be unmapped while the lock is held.
    unsafe { libc::mmap(start, size, libc::PROT_READ, flags, -1, 0) != libc::MAP_FAILED }
}
