//! Holds the router in force, and replaces it when the mode, the policy or the config changes.

use std::sync::Arc;

use arc_swap::ArcSwap;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use weir_gate::{Control, GateConfig, ModeError};
use weir_pipeline::{Blocking, Pipeline, ReceiptId};
use weir_policy::Mode;
use weir_transport::listener::Handler;

use crate::config::Config;
use crate::error::StartError;
use crate::problem::Problem;
use crate::router::Router;
use crate::webhooks::WebhookSender;
use crate::{Request, Response};

#[derive(Debug)]
pub(crate) struct LiveRouter {
    current: ArcSwap<Router>,
    pipeline: Pipeline,
    webhooks: Arc<WebhookSender>,
    /// Held from reading the router to replacing it.
    changing: Mutex<()>,
}

impl LiveRouter {
    pub(crate) fn new(
        io: Blocking,
        config: &Config,
        pipeline: Pipeline,
    ) -> Result<Self, StartError> {
        let router = Router::new(config, &pipeline, None)?;
        let webhooks = Arc::new(WebhookSender::new(&router.app));
        webhooks.configure(io, pipeline.control(), config)?;
        pipeline.gate().events().add_sink(webhooks.clone());
        Ok(Self {
            current: ArcSwap::from_pointee(router),
            pipeline,
            webhooks,
            changing: Mutex::default(),
        })
    }

    /// The router for a request that starts now.
    pub(crate) fn current(&self) -> Arc<Router> {
        self.current.load_full()
    }

    pub(crate) fn control(&self) -> &Control {
        self.pipeline.control()
    }

    pub(crate) fn set_mode(
        &self,
        io: Blocking,
        mode: Option<Mode>,
        reason: &str,
    ) -> Result<(ReceiptId, Arc<Router>), ModeError> {
        let _changing = self.changing.lock();
        let receipt = self.control().set_mode(io, mode, reason)?;
        Ok((receipt, self.publish(Router::clone(&self.current()))))
    }

    pub(crate) fn follow_mode(&self, io: Blocking) {
        let _changing = self.changing.lock();
        if self.control().follow_mode(io) {
            self.publish(Router::clone(&self.current()));
        }
    }

    /// Takes both configs, or neither.
    pub(crate) fn reload(
        &self,
        io: Blocking,
        config: &Config,
        gate: GateConfig,
    ) -> Result<(), StartError> {
        let _changing = self.changing.lock();
        let router = Router::new(config, &self.pipeline, Some(&self.current()))?;
        self.webhooks.configure(io, self.control(), config)?;
        self.control().reload(io, gate);
        self.publish(router);
        Ok(())
    }

    fn publish(&self, router: Router) -> Arc<Router> {
        let router = Arc::new(router.with_latest_pipeline());
        let before = self.current.swap(Arc::clone(&router));
        let [from, to] = [&before, &router].map(|router| router.app.pipeline.gate().mode());
        if from != to {
            tracing::info!(%from, %to, "changed the mode");
        }
        router.app.changes.send_replace(());
        router
    }
}

impl Handler for LiveRouter {
    fn handle(&self, request: Request) -> BoxFuture<'static, Response> {
        let router = self.current();
        Box::pin(async move { router.handle(request).await })
    }

    fn overloaded(&self) -> Response {
        self.current().app.count_refusal(Problem::OVERLOADED.code());
        Problem::OVERLOADED.into()
    }
}
