//! `weir store`: shows what the store holds, prunes it, and migrates it.

mod report;

use std::path::PathBuf;

use weir_pipeline::Blocking;
use weir_server::config::Config;
use weir_settings::{ByteSize, display_path};
use weir_store::{Dropped, Retention, Store, StoreError};

use self::report::Report;
use crate::exit::Failure;
use crate::layout::{counted, size};
use crate::output::{emit, outln, print_json};
use crate::settings::CommonArgs;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    /// The config of the Weir that uses the store, for its location, secret and limits
    #[arg(long, global = true, env = "WEIR_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Clone, Copy, Debug, clap::Subcommand)]
enum Command {
    /// Show what the store holds, the room under it, and what to change
    Stats {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        limits: LimitArgs,
    },
    /// Drop all that has expired, and what is over the limits of the config or the flags
    Prune(LimitArgs),
    /// Bring the store to this release's format, after which older releases refuse it
    Migrate,
}

/// A store does not record its limits, and its server may have larger ones than the defaults. So a
/// limit that neither a flag nor a config gives is unknown, and nothing is over it.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub(crate) struct LimitArgs {
    /// The limit on all results [default: the config's, or none]
    #[arg(long, value_name = "SIZE")]
    store_bytes: Option<ByteSize>,
    /// The limit on all first forms [default: the config's, or none]
    #[arg(long, value_name = "SIZE")]
    forms_bytes: Option<ByteSize>,
}

pub(crate) fn run(io: Blocking, args: &Args) -> Result<(), Failure> {
    let open = |mut limits: LimitArgs| {
        let Some(path) = &args.config else { return Inspected::open(io, &args.common, limits) };
        let mut config = Config::load(path).map_err(Failure::usage)?;
        limits.store_bytes.get_or_insert(ByteSize(config.limits.store_bytes));
        limits.forms_bytes.get_or_insert(ByteSize(config.limits.forms_bytes));
        Inspected::open(io, &args.common.merged_with(&mut config), limits)
    };
    match args.command {
        Command::Stats { json: true, limits } => print_json(&open(limits)?.report()?),
        Command::Stats { limits, .. } => emit(open(limits)?.report()?.to_string().as_bytes()),
        Command::Prune(limits) => open(limits)?.prune(),
        Command::Migrate => open(LimitArgs::default())?.migrate(),
    }
}

/// A store that an operator is looking at, and that may not exist.
pub(crate) struct Inspected {
    store: Store,
    /// Where the store is, with no URL, since one may hold a password.
    location: String,
    /// The format in which the store was found, if it was.
    format: Option<u32>,
    limits: LimitArgs,
}

impl Inspected {
    pub(crate) fn open(
        _: Blocking,
        common: &CommonArgs,
        limits: LimitArgs,
    ) -> Result<Self, Failure> {
        let [bytes, forms_bytes] =
            [limits.store_bytes, limits.forms_bytes].map(|it| it.map_or(u64::MAX, |size| size.0));
        let dir = common.state_dir()?;
        let location = match common.store {
            Some(_) => "on the shared server".to_owned(),
            None => format!("in {}", display_path(dir.path())),
        };
        let retention = Retention { bytes, forms_bytes, ..Retention::default() };
        let store = common.storage()?.store(dir, retention);
        Ok(Self { format: store.format().map_err(failure)?, store, location, limits })
    }

    pub(crate) fn report(&self) -> Result<Report, Failure> {
        let stats = self.format.map(|_| self.store.stats(self.store.now()));
        Ok(Report::new(self.location.clone(), stats.transpose().map_err(failure)?, self.limits))
    }

    fn prune(&self) -> Result<(), Failure> {
        let Self { store, location, limits, .. } = self;
        if self.format.is_none() {
            return outln!("There is no store {location}, so there is nothing to prune.");
        }
        let Dropped { results, forms, sessions, .. } = store.prune(store.now()).map_err(failure)?;
        outln!(
            "Dropped {}, {} and {}.",
            counted(results as u64, "result"),
            counted(forms as u64, "first form"),
            counted(sessions as u64, "session")
        )?;
        let left = store.stats(store.now()).map_err(failure)?;
        outln!(
            "The store {location} holds {} ({}) and {} ({}).",
            counted(left.results.count, "result"),
            size(left.results.bytes),
            counted(left.forms.count, "first form"),
            size(left.forms.bytes)
        )?;
        if limits.store_bytes.or(limits.forms_bytes).is_none() {
            outln!(
                "Only what had expired was dropped. To apply limits, give --config, --store-bytes \
                 or --forms-bytes."
            )?;
        }
        Ok(())
    }

    fn migrate(&self) -> Result<(), Failure> {
        let Self { store, location, .. } = self;
        let Some(found) = self.format else {
            return outln!("There is no store {location}, so there is nothing to migrate.");
        };
        store.migrate(store.now()).map_err(failure)?;
        match store.format().map_err(failure)? {
            Some(format) if format > found => outln!(
                "Migrated the store {location} from format {found} to format {format}. Older \
                 releases now refuse it."
            ),
            _ => outln!("The store {location} already has format {found}. Nothing changed."),
        }
    }
}

fn failure(error: StoreError) -> Failure {
    if error.is_permanent() { Failure::usage(error) } else { error.into() }
}
