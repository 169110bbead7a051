//! The service that stores cut results, and serves their later pages and their first forms.

mod annex;
mod ask;
mod commit;
mod error;
mod form;
mod forms;
mod issued;
mod read;
mod record;
mod unprompted;

use std::time::Duration;

use weir_policy::Exemption;
use weir_store::{Store, StoreError};

pub use self::commit::{PendingResult, StoreQuota};
pub use self::error::ReadError;
pub use self::form::{Form, FormKey, NewForm};
pub use self::read::{ReadRequest, Reader, Reservation};
pub use self::record::CommittedResult;
use crate::blocking::Blocking;
use crate::call::Call;
use crate::gate::{Gate, today};
use crate::token::Secret;
use crate::{log_failure, to_json};

#[derive(Clone, Copy, Debug)]
pub struct Results<'a> {
    gate: &'a Gate,
    io: Blocking,
}

impl Gate {
    pub fn results(&self, io: Blocking) -> Results<'_> {
        Results { gate: self, io }
    }

    /// The live exemptions that cover `call`.
    pub fn exemptions<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Exemption> {
        self.policy().exemptions(&call.route, call.tool(), call.session.as_deref(), today())
    }
}

impl<'a> Results<'a> {
    /// Uses up one of the exemption's calls, if it counts them. If the store fails, the cap holds.
    pub fn use_exemption(self, exemption: &Exemption) -> bool {
        let Some(calls) = exemption.calls else { return true };
        let key = self.exemption_key(exemption);
        let days_left = today().duration_until(exemption.expires).unsigned_abs();
        let lifetime = days_left + Duration::from_hours(48);
        let counted = self.store().try_increment(&key, calls, lifetime, self.store().now());
        log_failure("count an exemption's calls", counted).unwrap_or(false)
    }

    /// Gives back a call that [`Self::use_exemption`] took.
    pub fn refund_exemption(self, exemption: &Exemption) {
        log_failure("refund an exemption", self.store().decrement(&self.exemption_key(exemption)));
    }

    /// With this key, an edit elsewhere in the policy does not refill the count, and `observe` does
    /// not drain the count of `enforce`.
    fn exemption_key(self, exemption: &Exemption) -> String {
        let (policy, mode) = (self.gate.policy().name(), self.gate.mode());
        to_json(&("exemption", policy, mode, exemption.scope(), exemption))
    }

    fn store(self) -> &'a Store {
        self.gate.store(self.io)
    }

    fn secret(self) -> Result<&'a Secret, StoreError> {
        self.gate.signer(self.io).key()
    }
}
