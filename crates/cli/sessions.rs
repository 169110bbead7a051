//! Where commands find sessions: in the state directory, or at a running Weir.

use anyhow::anyhow;
use bytes::Bytes;
use http::Method;
use serde::de::DeserializeOwned;
use weir_gate::Gate;
use weir_pipeline::Blocking;
use weir_session::{Ledger, Session, SessionSummary, TeamStatus};
use weir_settings::printable;
use weir_store::SessionKey;

use crate::exit::Failure;
use crate::remote::{Remote, segment};
use crate::settings::{CommonArgs, has_store};

pub(crate) enum SessionSource<'a> {
    Local {
        gate: Box<Gate>,
        io: Blocking,
        /// Whether the store exists. Reading from a missing state directory must not create it.
        exists: bool,
    },
    Remote(&'a Remote),
}

impl<'a> SessionSource<'a> {
    pub(crate) fn open(
        io: Blocking,
        remote: &'a Remote,
        common: &CommonArgs,
    ) -> Result<Self, Failure> {
        if remote.has_url() {
            return Ok(Self::Remote(remote));
        }
        let settings = common.settings("session".to_owned())?;
        Ok(Self::Local {
            exists: has_store(&settings),
            gate: Box::new(Gate::new(settings, io)),
            io,
        })
    }

    pub(crate) fn list(&self) -> Result<Vec<SessionSummary>, Failure> {
        match self {
            Self::Local { exists: false, .. } => Ok(Vec::new()),
            Self::Local { gate, io, .. } => {
                Ok(gate.sessions(*io).list(|_| true)?.collect::<Result<_, _>>()?)
            }
            Self::Remote(remote) => Ok(get(remote, "sessions")?.unwrap_or_default()),
        }
    }

    pub(crate) fn summary(&self, id: &str) -> Result<Option<SessionSummary>, Failure> {
        match self {
            Self::Local { .. } => Ok(self.find(id)?.map(|(_, session)| session.summary(id))),
            Self::Remote(remote) => get(remote, &format!("sessions/{}", segment(id))),
        }
    }

    pub(crate) fn team(&self, id: &str) -> Result<Option<TeamStatus>, Failure> {
        match self {
            Self::Local { gate, io, .. } => Ok(self
                .find(id)?
                .map(|(key, _)| gate.sessions(*io).team(&key))
                .transpose()?
                .flatten()),
            Self::Remote(remote) => get(remote, &format!("sessions/{}/agents", segment(id))),
        }
    }

    pub(crate) fn ledger(&self, id: &str) -> Result<Option<Ledger>, Failure> {
        match self {
            Self::Local { .. } => Ok(self.find(id)?.map(|(_, session)| session.ledger)),
            Self::Remote(remote) => get(remote, &format!("sessions/{}/ledger", segment(id))),
        }
    }

    pub(crate) fn set_ledger(&self, id: &str, ledger: &Ledger) -> Result<(), Failure> {
        match self {
            Self::Local { gate, io, .. } => {
                let key = self
                    .find(id)?
                    .map_or_else(|| SessionKey { caller: None, id: id.to_owned() }, |(key, _)| key);
                Ok(gate.sessions(*io).set_ledger(&key, ledger)?)
            }
            Self::Remote(remote) => {
                let path = format!("sessions/{}/ledger", segment(id));
                Ok(remote
                    .request(Method::PUT, &path, serde_json::to_vec(ledger)?.into())?
                    .map(drop)?)
            }
        }
    }

    /// Whoever can open the state directory may see any caller's session.
    fn find(&self, id: &str) -> Result<Option<(SessionKey, Session)>, Failure> {
        let Self::Local { gate, io, exists: true } = self else { return Ok(None) };
        let key = match &gate.sessions(*io).keys(id)?[..] {
            [] => return Ok(None),
            [only] => only.clone(),
            _ => {
                return Err(anyhow!(
                    "several callers have a session {}; ask with --url and --key",
                    printable(id)
                )
                .into());
            }
        };
        Ok(gate.sessions(*io).get(&key)?.map(|session| (key, session)))
    }
}

pub(crate) fn unknown_session(id: &str) -> anyhow::Error {
    anyhow!(
        "there is no session {}, or it has expired; `weir session list` shows the live ones",
        printable(id)
    )
}

fn get<T: DeserializeOwned>(remote: &Remote, path: &str) -> Result<Option<T>, Failure> {
    match remote.request(Method::GET, path, Bytes::new())? {
        Ok(body) => Ok(Some(serde_json::from_slice(&body)?)),
        Err(error) if error.code == "unknown_session" => Ok(None),
        Err(error) => Err(error.into()),
    }
}
