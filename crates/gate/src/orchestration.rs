//! What an orchestrator asks of its session, whether by a route or by a tool.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use weir_cut::ContinueVia;
use weir_session::{Cause, ChildView, Entry, Refusal, Task};
use weir_store::SessionKey;

use crate::admission::Call;
use crate::delegation::SessionError;
use crate::gate::Gate;
use crate::receipt::{Event, ReceiptId, Seam};
use crate::record::to_json;
use crate::result::About;
use crate::session_events::OutcomeEvent;

/// Who gives an order.
#[derive(Clone, Debug)]
pub struct Orchestrator {
    /// Its session.
    pub session: SessionKey,
    /// Its agent. None is the main one.
    pub agent: Option<String>,
    /// Where the order arrived.
    pub seam: Seam,
    /// How it can read the rest of a report that is cut.
    pub continue_via: ContinueVia,
}

/// An order. Each string is a task's id.
#[derive(Clone, Debug)]
pub enum Order {
    Plan,
    List,
    Show(String),
    Start(String),
    Report(String),
    Verify(String),
    Postmortem(String),
    Outcome,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Plan {
    tasks: Vec<Task>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Report {
    result: String,
    evidence: Vec<String>,
    details: Option<Box<RawValue>>,
    risks: Option<Entry>,
    next_step: Option<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Verification {
    #[serde(default)]
    parent_key: String,
    checks: Vec<String>,
    passed: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Postmortem {
    #[serde(default)]
    parent_key: String,
    cause: Cause,
    change: String,
    tasks: Vec<Task>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Outcome {
    success: bool,
}

#[derive(Serialize)]
struct TaskView {
    #[serde(flatten)]
    child: ChildView,
    report: Option<Box<RawValue>>,
}

#[derive(Serialize)]
struct Listing {
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_key: Option<String>,
    tasks: Vec<TaskView>,
}

impl Gate {
    /// Carries out `order`, whose JSON `body` is empty if it needs none, and gives the answer as JSON.
    /// Waits for the disk.
    pub fn orchestrate(
        self: &Arc<Self>,
        from: &Orchestrator,
        order: &Order,
        body: &[u8],
    ) -> Result<String, SessionError> {
        let (key, by) = (&from.session, from.agent.as_deref());
        let id = match order {
            Order::List => return self.listing(key, None, |_| true),
            Order::Outcome => {
                let outcome @ Outcome { success } = parse(body)?;
                let (caller, session) = (key.caller.as_deref(), &key.id);
                let event = OutcomeEvent { caller, session, agent: by, success };
                self.record(ReceiptId::random(), &Event::Outcome(event));
                return Ok(to_json(&outcome));
            }
            Order::Plan => {
                let Plan { tasks } = parse(body)?;
                let (parent_key, ids) = (hex::encode(rand::random::<[u8; 16]>()), ids(&tasks));
                self.change_team(key, |session, rules| {
                    session.plan(tasks.clone(), by, &hash(&parent_key), rules)
                })??;
                return self.listing(key, Some(parent_key), |id| ids.iter().any(|own| own == id));
            }
            Order::Postmortem(id) => {
                let Postmortem { parent_key, cause, change, tasks } = parse(body)?;
                require("change", "say what is different this time", [&change])?;
                let ids = ids(&tasks);
                self.change_team(key, |session, rules| {
                    session.postmortem(id, by, &hash(&parent_key), cause, tasks.clone(), rules)
                })??;
                return self.listing(key, Some(parent_key), |id| ids.iter().any(|own| own == id));
            }
            Order::Show(id) => id,
            Order::Start(id) => {
                self.change_team(key, |session, rules| session.start(id, rules))?.map(|()| id)?
            }
            Order::Report(id) => self.take_report(from, id, &parse(body)?).map(|()| id)?,
            Order::Verify(id) => {
                let Verification { parent_key, checks, passed } = parse(body)?;
                require("checks", "list what you checked yourself", &checks)?;
                self.change_team(key, |session, rules| {
                    session.verify(id, by, &hash(&parent_key), passed, rules)
                })?
                .map(|()| id)?
            }
        };
        Ok(to_json(&self.tasks(key, |own| own == id)?.pop().ok_or(Refusal::UnknownTask)?))
    }

    /// The report is stored before the state says that there is one.
    fn take_report(
        self: &Arc<Self>,
        from: &Orchestrator,
        id: &str,
        report: &Report,
    ) -> Result<(), SessionError> {
        require("result", "say what came of the task", [&report.result])?;
        require(
            "evidence",
            "list where the result can be checked, such as files and lines",
            &report.evidence,
        )?;
        let (key, rules) = (&from.session, self.rules());
        let mut rehearsal = self.session(key)?.unwrap_or_default();
        rehearsal.tick(rules.now);
        if rehearsal.report(id, &rules).is_ok() {
            let (caller, session) = (key.caller.clone(), Some(key.id.clone()));
            let call = Call { caller, session, ..Call::new(from.seam, "weir", "report") };
            let (ticket, whole) = (self.admit(call), to_json(report));
            let intake = ticket.intake().holding(whole.clone());
            let reply = ticket.judge(intake, About::new(from.continue_via.clone())).reply;
            self.store.put_report(key, id, &reply.map_or(whole, |reply| reply.page.body))?;
        }
        Ok(self.change_team(key, |session, rules| session.report(id, rules))??)
    }

    fn listing(
        &self,
        key: &SessionKey,
        parent_key: Option<String>,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<String, SessionError> {
        Ok(to_json(&Listing { parent_key, tasks: self.tasks(key, wanted)? }))
    }

    fn tasks(
        &self,
        key: &SessionKey,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<TaskView>, SessionError> {
        let children = self.team(key)?.unwrap_or_default().agents.into_iter();
        let view = |child: ChildView| {
            // A page of text, which a rule's `view` can make of a report, is given as a string.
            let as_json = |page: String| {
                RawValue::from_string(page.clone())
                    .or_else(|_| serde_json::value::to_raw_value(&json!(page)))
                    .ok()
            };
            Ok(TaskView { report: self.store.report(key, &child.id)?.and_then(as_json), child })
        };
        children.filter(|child| child.task.is_some() && wanted(&child.id)).map(view).collect()
    }
}

/// A fault is named by the path of its field.
fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let brief = |fault: String| Refusal::Malformed(fault.chars().take(400).collect());
    if !serde_json::from_slice::<Value>(body)
        .map_err(|error| brief(format!("the body is not JSON: {error}")))?
        .is_object()
    {
        return Err(brief("the body must be a JSON object".to_owned()));
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(body))
        .map_err(|error| brief(error.to_string()))
}

fn require<'a>(
    field: &str,
    fix: &str,
    texts: impl IntoIterator<Item = &'a String>,
) -> Result<(), Refusal> {
    let says_something = texts.into_iter().any(|text| !text.trim().is_empty());
    if says_something {
        Ok(())
    } else {
        Err(Refusal::Malformed(format!("{field}: this is empty; {fix}")))
    }
}

fn ids(tasks: &[Task]) -> Vec<String> {
    tasks.iter().map(|task| task.id.clone()).collect()
}

fn hash(parent_key: &str) -> String {
    hex::encode(Sha256::digest(parent_key))
}
