//! Keeps a route supplied with an access token, with one renewal at a time.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use tokio_util::task::TaskTracker;

use crate::client::OAuthClient;
use crate::discovery::discover;
use crate::error::Error;
use crate::registration::Credentials;
use crate::storage::{LoginState, StoredLogin};
use crate::token::{Grant, TokenEndpoint, Tokens};

/// Tokens, and how Weir came by them.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub(crate) tokens: Tokens,
    /// The login's extra scopes, or `None` for client credentials.
    pub(crate) login_scopes: Option<Vec<String>>,
}

impl From<StoredLogin> for Access {
    fn from(StoredLogin { tokens, extra_scopes, .. }: StoredLogin) -> Self {
        Self { tokens, login_scopes: Some(extra_scopes) }
    }
}

#[derive(Debug)]
pub(crate) struct TokenSource {
    pub(crate) client: OAuthClient,
    /// The token from client credentials. Another is always to be had, so it is not stored.
    granted: parking_lot::Mutex<Option<Tokens>>,
    /// Held during a renewal. It keeps the latest failure for the requests that were waiting for it.
    renewing: tokio::sync::Mutex<Option<(Instant, Error)>>,
    tasks: TaskTracker,
}

impl TokenSource {
    pub(crate) fn new(client: OAuthClient, tasks: TaskTracker) -> Self {
        let (granted, renewing) = Default::default();
        Self { client, granted, renewing, tasks }
    }

    /// A token to send now.
    pub(crate) async fn current(self: &Arc<Self>) -> Result<Access, Error> {
        match self.held().await? {
            Some(held) if !held.tokens.is_due(Timestamp::now()) => Ok(held),
            Some(held) => self.replace(Some(&held)).await.or_else(|error| {
                if held.tokens.is_expired(Timestamp::now()) { Err(error) } else { Ok(held) }
            }),
            None => self.replace(None).await,
        }
    }

    /// A token in place of `stale`.
    pub(crate) async fn replace(self: &Arc<Self>, stale: Option<&Access>) -> Result<Access, Error> {
        let (source, stale, asked) = (Arc::clone(self), stale.cloned(), Instant::now());
        // A refresh token is spent by its use, so the renewal outlives a request that is dropped.
        let renewal = self.tasks.spawn(async move {
            let mut failure = source.renewing.lock().await;
            if let Some((_, error)) = failure.as_ref().filter(|(failed, _)| *failed > asked) {
                return Err(error.clone());
            }
            let renewed = source.renew(stale.as_ref().map(|stale| &stale.tokens)).await;
            *failure = renewed.as_ref().err().map(|error| (Instant::now(), error.clone()));
            renewed
        });
        renewal.await?
    }

    /// The file is read for each request, so a new login, or the removal of one, holds at once.
    async fn held(&self) -> Result<Option<Access>, Error> {
        let granted = || self.granted.lock().clone();
        Ok(match self.login().await? {
            Some(login) => Some(login.into()),
            None => granted().map(|tokens| Access { tokens, login_scopes: None }),
        })
    }

    async fn login(&self) -> Result<Option<StoredLogin>, Error> {
        match self.client.file.read().await? {
            LoginState::Nothing => Ok(None),
            LoginState::Damaged => {
                Err(self.client.login_required("the stored login is damaged", &[]))
            }
            LoginState::Login(login) => Ok(Some(*login)),
        }
    }

    /// A route that has a login never falls back on client credentials, which are another identity.
    async fn renew(&self, stale: Option<&Tokens>) -> Result<Access, Error> {
        if self.login().await?.is_some() {
            let lock = self.client.file.lock().await?;
            if let Some(mut login) = self.login().await? {
                if Some(&login.tokens) == stale || login.tokens.is_expired(Timestamp::now()) {
                    // The refresh token must not be spent unless its successor can be stored.
                    lock.write(&login).await?;
                    login.tokens = self.refresh(&login).await?;
                    lock.write(&login).await?;
                }
                return Ok(login.into());
            }
        }
        let granted = self.granted.lock().clone();
        let tokens = match granted.filter(|granted| Some(granted) != stale) {
            Some(tokens) => tokens,
            None => self.client_credentials().await?,
        };
        *self.granted.lock() = Some(tokens.clone());
        Ok(Access { tokens, login_scopes: None })
    }

    async fn refresh(&self, login: &StoredLogin) -> Result<Tokens, Error> {
        let OAuthClient { route, settings, fetcher, .. } = &self.client;
        let expired = |why: &str| {
            self.client.login_required(format!("the login has expired{why}"), &login.extra_scopes)
        };
        let token = login.tokens.refresh.as_ref().ok_or_else(|| expired(""))?;
        let secret = settings.client_secret.as_ref();
        match login.endpoint.request(fetcher, secret, Grant::Refresh(token)).await {
            Ok(mut tokens) => {
                tracing::info!(route, "refreshed the access token");
                tokens.refresh.get_or_insert_with(|| token.clone());
                Ok(tokens)
            }
            Err(Error::Refused { refusal, .. }) => Err(expired(&format!(": {refusal}"))),
            Err(error) => Err(error),
        }
    }

    async fn client_credentials(&self) -> Result<Tokens, Error> {
        let OAuthClient { route, settings, fetcher, .. } = &self.client;
        let (Some(id), Some(secret)) = (&settings.client_id, &settings.client_secret) else {
            return Err(self.client.login_required("the route has no login", &[]));
        };
        let found = discover(fetcher, settings).await?;
        let scope = self.client.scopes(&found.scopes).join(" ");
        let endpoint = TokenEndpoint {
            credentials: Credentials::configured(id, &found.server),
            url: found.server.token_endpoint,
            resource: found.resource,
        };
        let grant = Grant::ClientCredentials { scope: &scope };
        match endpoint.request(fetcher, Some(secret), grant).await {
            Err(Error::Refused { refusal, .. })
                if matches!(&*refusal.code, "unsupported_grant_type" | "unauthorized_client") =>
            {
                let cause = format!("the route has no login, and its client needs one: {refusal}");
                Err(self.client.login_required(cause, &[]))
            }
            granted => granted.inspect(|_| tracing::info!(route, "got an access token")),
        }
    }
}
