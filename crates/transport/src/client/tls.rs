//! The certificates that the client trusts.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tower::BoxError;

/// Reading the system's roots takes milliseconds, which a proxy for plain HTTP need not spend.
static SYSTEM_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

/// A route's `ca_file` that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the ca_file {}: {cause}", path.display())]
pub struct TlsError {
    path: PathBuf,
    cause: String,
}

/// The system's roots, or none for a client that will never use TLS.
pub(super) fn roots(uses_tls: bool) -> RootCertStore {
    if uses_tls { SYSTEM_ROOTS.clone() } else { RootCertStore::empty() }
}

pub(super) fn add_roots(roots: &mut RootCertStore, path: &Path) -> Result<(), TlsError> {
    let before = roots.len();
    let mut add = || -> Result<(), BoxError> {
        for certificate in CertificateDer::pem_file_iter(path)? {
            roots.add(certificate?)?;
        }
        if roots.len() == before { Err("it holds no PEM certificate".into()) } else { Ok(()) }
    };
    add().map_err(|cause| TlsError { path: path.to_owned(), cause: cause.to_string() })
}

#[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is far quicker to build")]
pub(super) fn config(roots: RootCertStore) -> ClientConfig {
    ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots)
        .with_no_client_auth()
}
