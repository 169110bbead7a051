//! Finds the model that answers `ask`.

use std::env;
use std::sync::Arc;

use anyhow::Context;
use weir_gate::Extractor;
use weir_server::config::{Config, ExtractorConfig};

use crate::exit::Failure;

/// The config's extractor, or else the environment's. A command that has no config takes its forward proxy
/// from `WEIR_PROXY`.
pub(crate) fn find(config: Option<&Config>) -> Result<Option<Arc<dyn Extractor>>, Failure> {
    let own = config.and_then(|config| config.extractor.clone());
    let found = own.map_or_else(ExtractorConfig::from_env, |own| Ok(Some(own)));
    let Some(extractor) = found.map_err(Failure::usage)? else { return Ok(None) };
    let proxy = match (config, env::var("WEIR_PROXY").ok().filter(|it| !it.is_empty())) {
        (Some(config), _) => config.proxy.clone(),
        (None, setting) => setting
            .as_deref()
            .unwrap_or("none")
            .parse()
            .context("check WEIR_PROXY")
            .map_err(Failure::usage)?,
    };
    Ok(Some(weir_server::extractor(extractor, proxy)))
}
