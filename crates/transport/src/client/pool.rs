//! Connections to any host, in whichever HTTP version TLS negotiates.

use std::time::Duration;

use axum::body::Body;
use futures_util::future::BoxFuture;
use http::StatusCode;
use http::header::PROXY_AUTHORIZATION;
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::capture_connection;
use hyper_util::client::legacy::{self};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::ClientConfig;

use super::connector::{Connector, ProxyError};
use super::exchange::{POOL_IDLE_TIMEOUT, SendError, is_reusable};
use super::proxy::Proxy;
use crate::{BUFFER_BYTES, Request};

#[derive(Debug)]
pub(super) struct Pool {
    client: legacy::Client<HttpsConnector<Connector>, Body>,
    connector: Connector,
}

impl Pool {
    pub(super) fn new(
        proxy: &Proxy,
        tls: ClientConfig,
        http2_only: bool,
        connect_timeout: Duration,
    ) -> Self {
        let connector = Connector::new(proxy.clone(), tls.clone(), http2_only, connect_timeout);
        let with_tls = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        let client = legacy::Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(POOL_IDLE_TIMEOUT)
            .http1_max_buf_size(BUFFER_BYTES)
            .http2_initial_stream_window_size(256 * 1024)
            .http2_only(http2_only)
            .build(with_tls.enable_all_versions().wrap_connector(connector.clone()));
        Self { client, connector }
    }

    /// The box keeps a large future out of its callers', and its code out of their crates.
    pub(super) fn send(
        &self,
        request: Request,
    ) -> BoxFuture<'_, Result<http::Response<Incoming>, SendError>> {
        Box::pin(self.request(request))
    }

    async fn request(&self, mut request: Request) -> Result<http::Response<Incoming>, SendError> {
        let forwarder = self.connector.forwarder(request.uri());
        if let Some(credentials) = forwarder.as_ref().and_then(|proxy| proxy.basic_auth()) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
        }
        let connection = capture_connection(&mut request);
        let response = self.client.request(request).await.map_err(|error| {
            let failure =
                if error.is_connect() { SendError::Unreachable } else { SendError::Broken };
            failure(error.into())
        })?;
        if !is_reusable(&response)
            && let Some(connection) = &*connection.connection_metadata()
        {
            connection.poison();
        }
        match forwarder {
            // The challenge is for Weir. Its own client could not answer it.
            Some(proxy) if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
                let source = "proxy authorization required".into();
                Err(SendError::Unreachable(
                    ProxyError { proxy: proxy.uri().clone(), source }.into(),
                ))
            }
            _ => Ok(response),
        }
    }
}
