//! A sink that tells other systems when a sub-agent starts and completes, off the request path.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Uri;
use http::header::CONTENT_TYPE;
use jiff::Timestamp;
use parking_lot::RwLock;
use serde::Serialize;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use weir_events::{AgentEvent, Event, Receipt, Sink};
use weir_gate::Control;
use weir_hash::HmacKey;
use weir_pipeline::{Blocking, ReceiptId};
use weir_session::{Action, AgentState, ChildStatus};
use weir_transport::client::{self, Proxy};

use crate::app::App;
use crate::config::{Config, Webhooks};
use crate::error::StartError;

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

/// A webhook's body. It holds nothing that any agent wrote.
#[derive(Serialize)]
struct Payload<'a> {
    event: &'static str,
    /// The receipt's id, by which a receiver knows a repeat.
    id: ReceiptId,
    time: Timestamp,
    caller: &'a Option<String>,
    session: &'a Option<String>,
    agent: &'a str,
    parent: &'a str,
    #[serde(rename = "type")]
    kind: &'a Option<String>,
    state: AgentState,
    tokens: u64,
    seconds: f64,
}

#[derive(Debug)]
struct Target {
    webhooks: Webhooks,
    signer: HmacKey,
    proxy: Proxy,
}

#[derive(Debug)]
pub(crate) struct WebhookSender {
    /// `None` while the config has no webhooks.
    target: RwLock<Option<Target>>,
    backlog: Arc<Semaphore>,
    runtime: Handle,
    tasks: TaskTracker,
    draining: CancellationToken,
}

impl Sink for WebhookSender {
    fn record(&self, receipt: &Receipt<'_>) {
        let Event::Agent(AgentEvent { caller, session, event, child: Some(child), .. }) =
            &receipt.event
        else {
            return;
        };
        let Some(target) = &*self.target.read() else { return };
        let (event, state, url) = match (&event.action, &target.webhooks) {
            (Action::Started, Webhooks { started: Some(url), .. }) => {
                ("subagent_started", AgentState::Running, url)
            }
            (Action::Completed { outcome }, Webhooks { completed: Some(url), .. }) => {
                ("subagent_completed", *outcome, url)
            }
            _ => return,
        };
        let ChildStatus { id: ref agent, ref parent, ref kind, tokens, seconds, .. } = **child;
        let (id, time) = (receipt.id, Timestamp::now());
        let payload = Payload {
            event,
            id,
            time,
            caller,
            session,
            agent,
            parent,
            kind,
            state,
            tokens,
            seconds,
        };
        self.send(url.clone(), target, &payload);
    }
}

impl WebhookSender {
    pub(crate) fn new(app: &App) -> Self {
        Self {
            target: RwLock::default(),
            backlog: Arc::new(Semaphore::new(BACKLOG)),
            runtime: Handle::current(),
            tasks: app.pipeline.tasks().clone(),
            draining: app.draining.clone(),
        }
    }

    pub(crate) fn configure(
        &self,
        io: Blocking,
        control: &Control,
        config: &Config,
    ) -> Result<(), StartError> {
        let target = |webhooks: &Webhooks| {
            let key = match &webhooks.secret {
                Some(key) => key.as_bytes().to_vec(),
                None => control.generated_secret(io, SECRET_FILE)?,
            };
            let signer = HmacKey::new(key.trim_ascii());
            Ok(Target { webhooks: webhooks.clone(), signer, proxy: config.proxy.clone() })
        };
        *self.target.write() =
            config.webhooks.as_ref().map(target).transpose().map_err(StartError::Secret)?;
        Ok(())
    }

    fn send(&self, url: Uri, target: &Target, payload: &Payload<'_>) {
        let (draining, event) = (self.draining.clone(), payload.event);
        let Ok(permit) = Arc::clone(&self.backlog).try_acquire_owned() else {
            return tracing::warn!(event, "dropped a webhook: too many are waiting");
        };
        let body = Bytes::from(serde_json::to_vec(payload).expect("it has only string keys"));
        let signature = format!("sha256={}", hex::encode(target.signer.sign(&body)));

        let proxy = target.proxy.clone();
        let delivery = async move {
            if let Err(error) = retry(|| post(&url, &body, &signature, &proxy), &draining).await {
                tracing::warn!(event, error, "gave up on a webhook");
            }
            drop(permit);
        };
        self.tasks.spawn_on(delivery, &self.runtime);
    }
}

async fn post(url: &Uri, body: &Bytes, signature: &str, proxy: &Proxy) -> Result<(), String> {
    let request = http::Request::post(url)
        .header(CONTENT_TYPE, "application/json")
        .header("weir-signature", signature)
        .body(body.clone())
        .map_err(|error| error.to_string())?;
    match client::fetch(request, proxy, ATTEMPT_TIMEOUT).await {
        Ok(response) if response.status().is_success() => Ok(()),
        Ok(response) => Err(format!("the answer was {}", response.status())),
        Err(error) => match Proxy::hint().filter(|_| proxy.is_direct()) {
            Some(hint) => Err(format!("{error}. {hint}")),
            None => Err(error.to_string()),
        },
    }
}

/// Returns the last attempt's error, once the pauses are used up or the server is draining.
async fn retry<F: Future<Output = Result<(), String>>>(
    attempt: impl Fn() -> F,
    draining: &CancellationToken,
) -> Result<(), String> {
    for pause in BACK_OFF {
        let Err(error) = attempt().await else { return Ok(()) };
        draining.run_until_cancelled(tokio::time::sleep(pause)).await.ok_or(error)?;
    }
    attempt().await
}
