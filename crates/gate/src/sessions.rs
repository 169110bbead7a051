//! Meters sessions: settles each turn's usage, and keeps the ledger.

use std::fmt::Write;
use std::time::SystemTime;

use jiff::Timestamp;
use serde_json::json;
use sha2::{Digest, Sha256};
use weir_session::{AgentRef, Ledger, Level, Session, TokenUse, Turn};
use weir_store::{SessionKey, SessionWrite, StoreError};
use weir_wire::provider::TurnReport;

use crate::gate::Gate;
use crate::receipt::{Event, ReceiptId};
use crate::record::to_json;
use crate::session_events::{BYTES_PER_TOKEN, LevelEvent, UsageEvent};

/// A request to a model, as far as it is known before the answer.
#[derive(Clone, Debug, Default)]
pub struct ModelCall {
    /// The route's name.
    pub route: String,
    /// Who made it, where callers are told apart.
    pub caller: Option<String>,
    /// The session that it belongs to.
    pub session: Option<String>,
    /// Its agent.
    pub speaker: AgentRef,
    /// The model that it names.
    pub model: Option<String>,
    /// A window that the request itself asks for.
    pub window: Option<u64>,
    /// Its size, from which missing usage is estimated.
    pub request_bytes: u64,
}

/// What a turn came to.
#[derive(Clone, Copy, Debug)]
pub struct Settled {
    /// Its agent's level after it, in a session.
    pub level: Option<Level>,
    /// What it used, by report or by estimate.
    pub used: TokenUse,
}

impl ModelCall {
    /// Its input tokens, going by its size.
    pub fn estimated_input(&self) -> u64 {
        self.request_bytes.div_ceil(BYTES_PER_TOKEN)
    }

    /// The key of its session.
    pub fn session_key(&self) -> Option<SessionKey> {
        SessionKey::of(self.caller.as_deref(), self.session.as_deref())
    }
}

impl Gate {
    /// Accounts for a model's answer, unless it runs in the background and is unfinished or was
    /// accounted for. Waits for the disk.
    pub fn settle_turn(&self, call: &ModelCall, reading: &TurnReport) -> Option<Settled> {
        if let Some(id) = &reading.background {
            // It can be fetched any number of times, and has no usage until it is done.
            let key = to_json(&("response", &call.route, id));
            let first = || {
                self.store
                    .draw(&key, 1, std::time::Duration::from_hours(31 * 24), SystemTime::now())
                    .unwrap_or(true)
            };
            if reading.usage.is_none() || !first() {
                return None;
            }
        }
        let names = || [&call.model, &reading.model].into_iter().flatten();
        let model = names().next().map(|name| name[..name.floor_char_boundary(256)].to_owned());
        let turn = Turn {
            window: names().find_map(|name| self.regime.models.window(name, call.window)),
            reported: reading.usage.map(|usage| (usage.all_input(), usage.output)),
            cost_usd: reading
                .usage
                .and_then(|usage| names().find_map(|name| self.regime.models.cost(name, usage))),
            context: reading.context,
            calls_tools: reading.calls_tools,
            model,
        };

        let context = self.policy().context().unwrap_or_default();
        let settled = call.session_key().and_then(|key| {
            let settled = self.change_session(&key, |session| {
                let side_call = session.is_side_call(&call.speaker);
                let change = session.settle(&call.speaker, &turn, &context, Timestamp::now());
                (side_call, change, session.fill(call.speaker.agent.as_deref()).level)
            });
            settled.inspect_err(|error| tracing::error!(%error, "cannot settle a session")).ok()
        });
        let side_call = settled.map_or(call.speaker.auxiliary, |(side_call, ..)| side_call);
        let usage = UsageEvent::new(call, &turn, reading, side_call);
        let used = usage.charge(turn.calls_tools);
        self.record(ReceiptId::random(), &Event::Usage(usage));
        if let Some((_, Some(change), _)) = settled {
            self.record(ReceiptId::random(), &Event::Level(LevelEvent::new(call, change)));
        }
        Some(Settled { level: settled.map(|(.., level)| level), used })
    }

    /// An agent's level, which is unknown if the store fails. Waits for the disk.
    pub fn level(&self, key: &SessionKey, agent: Option<&str>) -> Level {
        self.session(key)
            .ok()
            .flatten()
            .map(|session| session.fill(agent).level)
            .unwrap_or_default()
    }

    /// A session, unless it is unknown or has expired. Waits for the disk.
    pub fn session(&self, key: &SessionKey) -> Result<Option<Session>, StoreError> {
        self.store.session(key, SystemTime::now())?.as_deref().map(parse).transpose()
    }

    /// Every live session, the most recently active first. Waits for the disk.
    pub fn sessions(&self) -> Result<Vec<(SessionKey, Session)>, StoreError> {
        let all = self.store.sessions(SystemTime::now())?.into_iter();
        all.map(|(key, document)| Ok((key, parse(&document)?))).collect()
    }

    /// The live sessions that have this `id`, whoever's they are. Waits for the disk.
    pub fn session_keys(&self, id: &str) -> Result<Vec<SessionKey>, StoreError> {
        self.store.session_keys(id, SystemTime::now())
    }

    /// Replaces a session's ledger, and starts the session if need be. Waits for the disk.
    pub fn set_ledger(&self, key: &SessionKey, ledger: &Ledger) -> Result<(), StoreError> {
        self.change_session(key, |session| {
            session.ledger.clone_from(ledger);
            session.updated = Timestamp::now();
        })
    }

    pub(crate) fn charge_session(&self, key: &SessionKey, usd: f64) {
        if let Err(error) =
            self.change_session(key, |session| session.spend(Some(usd), Timestamp::now()))
        {
            tracing::error!(%error, "cannot add to a session's cost");
        }
    }

    /// Keeps a short fact about a caller's conversation, such as which tool a call id stands for.
    /// Waits for the disk.
    pub fn remember(&self, caller: Option<&str>, topic: &str, subject: &str, fact: &str) {
        if let Err(error) =
            self.store.put_note(&to_json(&(caller, topic, subject)), fact, SystemTime::now())
        {
            tracing::error!(%error, "cannot write to the store");
        }
    }

    /// That fact, if it is still known. Waits for the disk.
    pub fn recall(&self, caller: Option<&str>, topic: &str, subject: &str) -> Option<String> {
        self.store.note(&to_json(&(caller, topic, subject)), SystemTime::now()).ok()?
    }

    /// `change` is run again if another replica came in between, so it must act on the session alone.
    pub(crate) fn change_session<T>(
        &self,
        key: &SessionKey,
        change: impl Fn(&mut Session) -> T,
    ) -> Result<T, StoreError> {
        let mut last = None;
        self.store.change_session(key, SystemTime::now(), &mut |document| {
            let changed = document.map(parse).transpose().map(|session| {
                let mut session = session.unwrap_or_default();
                let outcome = change(&mut session);
                (session, outcome)
            });
            let (session, _) = last.insert(changed).as_ref().ok()?;
            // What was refused, or asked of no session, starts none.
            (session.updated != Timestamp::default()).then(|| to_store(session))
        })?;
        let (mut session, outcome) = last.expect("a store runs the change at least once")?;
        self.report_happenings(key, &mut session);
        if session.agents.values().any(|agent| {
            agent.fill.level == Level::Critical && (agent.open || agent.parent.is_none())
        }) {
            self.leave_breadcrumb(key, &session);
        }
        Ok(outcome)
    }

    /// A context that is nearly full may end at any turn, so what it would need goes into a plain file.
    fn leave_breadcrumb(&self, key: &SessionKey, session: &Session) {
        let mut summary = session.summary(&key.id);
        summary.agents.retain(|agent| agent.open);
        let mut breadcrumb = json!(summary);
        breadcrumb["ledger"] = json!(session.ledger);
        if let Err(error) =
            self.store.leave_breadcrumb(&file_name(key), format!("{breadcrumb:#}\n").as_bytes())
        {
            tracing::error!(%error, "cannot write a breadcrumb");
        }
    }
}

fn to_store(session: &Session) -> SessionWrite {
    let since_1970 = |due: Timestamp| due.duration_since(Timestamp::UNIX_EPOCH).unsigned_abs();
    SessionWrite {
        document: to_json(session),
        level: session.fill(None).level.as_str(),
        agents: to_json(&session.states()),
        due: session.next_timeout().map(|due| SystemTime::UNIX_EPOCH + since_1970(due)),
    }
}

fn parse(document: &str) -> Result<Session, StoreError> {
    serde_json::from_str(document).map_err(|error| StoreError::Damaged(error.to_string()))
}

/// An id is the client's text, so only its harmless characters reach the file system as they are.
fn file_name(key: &SessionKey) -> String {
    let escaped = |text: &str| {
        text.bytes().fold(String::new(), |mut name, byte| {
            let _ = match byte {
                b'-' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => {
                    name.write_char(byte.into())
                }
                _ => write!(name, "%{byte:02X}"),
            };
            name
        })
    };
    let owner = key.caller.as_deref().map(|caller| escaped(caller) + "@").unwrap_or_default();
    let name = owner + &escaped(&key.id);
    if name.len() <= 200 { name + ".json" } else { hex::encode(Sha256::digest(name)) + ".json" }
}
