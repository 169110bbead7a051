//! Changes a running server: its mode, its policy and its config. Everything here waits for the disk.

use std::sync::Arc;

use arc_swap::ArcSwap;
use parking_lot::Mutex;
use weir_gate::{LiveGate, ModeError, ReceiptId, Regime};
use weir_policy::Mode;

use crate::app::App;
use crate::config::Config;
use crate::server::StartError;
use crate::webhooks::Courier;

#[derive(Debug)]
pub(crate) struct Control {
    app: ArcSwap<App>,
    /// Held from reading the `App` to replacing it.
    changing: Mutex<()>,
}

impl Control {
    pub(crate) fn new(config: &Config, live: Arc<LiveGate>) -> Result<Self, StartError> {
        let app = App::new(config, live)?;
        Courier::new(&app, config.webhooks.as_ref())?.start(&app.gate);
        Ok(Self { app: ArcSwap::from_pointee(app), changing: Mutex::default() })
    }

    /// What a request that starts now is served by.
    pub(crate) fn app(&self) -> Arc<App> {
        self.app.load_full()
    }

    pub(crate) fn set_mode(
        &self,
        mode: Option<Mode>,
        reason: &str,
    ) -> Result<(ReceiptId, Arc<App>), ModeError> {
        let _alone = self.changing.lock();
        let app = self.app();
        let receipt = app.live.set_mode(mode, reason)?;
        Ok((receipt, self.publish(App::clone(&app))))
    }

    pub(crate) fn follow_mode(&self) {
        let _alone = self.changing.lock();
        let app = self.app();
        if app.live.follow_mode() {
            self.publish(App::clone(&app));
        }
    }

    /// Takes both, or neither.
    pub(crate) fn reconfigure(&self, config: &Config, regime: Regime) -> Result<(), StartError> {
        let _alone = self.changing.lock();
        let app = self.app().with_config(config)?;
        Courier::new(&app, config.webhooks.as_ref())?.start(&app.gate);
        app.live.adopt(regime);
        self.publish(app);
        Ok(())
    }

    fn publish(&self, app: App) -> Arc<App> {
        let app = Arc::new(app.with_current_gate());
        let before = self.app.swap(Arc::clone(&app));
        if before.gate.mode() != app.gate.mode() {
            tracing::info!(from = %before.gate.mode(), to = %app.gate.mode(), "changed the mode");
        }
        app.changes.send_replace(());
        app
    }
}
