//! Why the server could not start, or take a new config.

use std::io;
use std::net::SocketAddr;

use weir_store::StoreError;
use weir_transport::client::TlsError;

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Tls(#[from] TlsError),
    #[error("cannot sign webhooks: {0}")]
    Secret(StoreError),
    #[error("cannot listen on {address}: {cause}; choose another address with {flag}")]
    Listen { address: SocketAddr, flag: &'static str, cause: io::Error },
}
