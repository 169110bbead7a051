//! Tells other systems when a sub-agent starts and completes, off the request path.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hmac::{Hmac, KeyInit, Mac};
use http::Uri;
use http::header::CONTENT_TYPE;
use sha2::Sha256;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use weir_gate::{Gate, Milestone};

use crate::app::App;
use crate::client;
use crate::config::Webhooks;
use crate::server::StartError;

/// The deliveries that may be under way. Past this they are dropped, and their receipts remain.
const BACKLOG: usize = 1024;

/// The pause before each further attempt.
const BACK_OFF: [Duration; 5] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(4),
    Duration::from_secs(16),
    Duration::from_secs(64),
];

const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(10);

const SECRET_FILE: &str = "webhook.secret";

/// Delivers milestones.
pub(crate) struct Courier {
    /// None if the config has no webhooks.
    route: Option<(Webhooks, Hmac<Sha256>)>,
    room: Arc<Semaphore>,
    runtime: Handle,
    tasks: TaskTracker,
    draining: CancellationToken,
}

impl Courier {
    pub(crate) fn new(app: &App, webhooks: Option<&Webhooks>) -> Result<Self, StartError> {
        let with_signer = |webhooks: &Webhooks| {
            let key = match &webhooks.secret {
                Some(key) => key.as_bytes().to_vec(),
                None => app.gate.generated_secret(SECRET_FILE).map_err(StartError::Secret)?,
            };
            let signer =
                Hmac::new_from_slice(key.trim_ascii()).expect("HMAC takes a key of any length");
            Ok::<_, StartError>((webhooks.clone(), signer))
        };
        Ok(Self {
            route: webhooks.map(with_signer).transpose()?,
            room: Arc::new(Semaphore::new(BACKLOG)),
            runtime: Handle::current(),
            tasks: app.tasks.clone(),
            draining: app.draining.clone(),
        })
    }

    /// Takes the gate's milestones from now on.
    pub(crate) fn start(self, gate: &Gate) {
        gate.on_milestone(move |milestone| self.send(&milestone));
    }

    fn send(&self, milestone: &Milestone) {
        let Some((webhooks, signer)) = &self.route else { return };
        let url = if milestone.event == Milestone::STARTED {
            &webhooks.started
        } else {
            &webhooks.completed
        };
        let Some(url) = url.clone() else { return };
        let Ok(permit) = Arc::clone(&self.room).try_acquire_owned() else {
            return tracing::warn!(
                event = milestone.event,
                "dropped a webhook: too many are waiting"
            );
        };
        let body =
            Bytes::from(serde_json::to_vec(milestone).expect("a milestone has only string keys"));
        let signature = format!(
            "sha256={}",
            hex::encode(signer.clone().chain_update(&body).finalize().into_bytes())
        );
        let (draining, event) = (self.draining.clone(), milestone.event);
        let delivery = async move {
            if !deliver(&url, &body, &signature, &draining).await {
                tracing::warn!(event, "gave up on a webhook");
            }
            drop(permit);
        };
        self.tasks.spawn_on(delivery, &self.runtime);
    }
}

async fn deliver(url: &Uri, body: &Bytes, signature: &str, draining: &CancellationToken) -> bool {
    let mut pauses = BACK_OFF.into_iter();
    loop {
        let request = http::Request::post(url)
            .header(CONTENT_TYPE, "application/json")
            .header("weir-signature", signature);
        let Ok(request) = request.body(body.clone()) else { return false };
        let answer = client::fetch(request, ATTEMPT_TIMEOUT).await;
        if answer.is_ok_and(|response| response.status().is_success()) {
            return true;
        }
        let Some(pause) = pauses.next() else { return false };
        if draining.run_until_cancelled(tokio::time::sleep(pause)).await.is_none() {
            return false;
        }
    }
}
