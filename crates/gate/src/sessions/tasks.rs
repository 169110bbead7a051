//! What an orchestrator asks of its session, whether by a route or by a tool.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use weir_events::{Event, OutcomeEvent};
use weir_hash::sha256;
use weir_session::{ChildStatus, FailureCause, LedgerEntry, Refusal, Task};
use weir_store::SessionKey;

use super::{SessionError, Sessions};
use crate::blocking::Blocking;
use crate::gate::Gate;
use crate::to_json;

#[derive(Clone, Copy, Debug)]
pub struct Tasks<'a>(Sessions<'a>);

/// The agent that gives a command.
#[derive(Clone, Debug)]
pub struct Orchestrator {
    pub session: SessionKey,
    /// `None` is the main agent.
    pub agent: Option<String>,
}

/// Each string is a task's id.
#[derive(Clone, Debug)]
pub enum TaskCommand {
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
struct PlanBody {
    tasks: Vec<Task>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Report {
    result: String,
    evidence: Vec<String>,
    details: Option<Box<RawValue>>,
    risks: Option<LedgerEntry>,
    next_step: Option<LedgerEntry>,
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
    cause: FailureCause,
    change: String,
    tasks: Vec<Task>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct OutcomeBody {
    success: bool,
}

#[derive(Serialize)]
struct TaskStatus {
    #[serde(flatten)]
    child: ChildStatus,
    report: Option<Box<RawValue>>,
}

#[derive(Serialize)]
struct Listing {
    #[serde(skip_serializing_if = "Option::is_none")]
    parent_key: Option<String>,
    tasks: Vec<TaskStatus>,
}

impl Gate {
    pub fn tasks(&self, io: Blocking) -> Tasks<'_> {
        Tasks(self.sessions(io))
    }
}

impl Tasks<'_> {
    /// Runs `command`, whose JSON `body` is empty if it needs none, and gives the answer as JSON.
    /// `cap_report` holds a sub-agent's report to the budget before it is stored.
    pub fn run(
        self,
        from: &Orchestrator,
        command: &TaskCommand,
        body: &[u8],
        cap_report: impl FnOnce(String) -> String,
    ) -> Result<String, SessionError> {
        let (sessions, key, by) = (self.0, &from.session, from.agent.as_deref());
        let id = match command {
            TaskCommand::List => return self.listing(key, None, |_| true),
            TaskCommand::Outcome => {
                let outcome @ OutcomeBody { success } = parse(body)?;
                let (SessionKey { caller, id: session }, agent) = (key.clone(), from.agent.clone());
                let event = OutcomeEvent { caller, session, agent, success };
                sessions.gate.events().record(Event::Outcome(event));
                return Ok(to_json(&outcome));
            }
            TaskCommand::Plan => {
                let PlanBody { tasks } = parse(body)?;
                let (parent_key, ids) = (hex::encode(rand::random::<[u8; 16]>()), ids(&tasks));
                sessions.update_team(key, |session, rules| {
                    session.plan(tasks.clone(), by, &hash(&parent_key), rules)
                })??;
                return self.listing(key, Some(parent_key), |id| ids.iter().any(|own| own == id));
            }
            TaskCommand::Postmortem(id) => {
                let Postmortem { parent_key, cause, change, tasks } = parse(body)?;
                require("change", "say what is different this time", [&change])?;
                let ids = ids(&tasks);
                sessions.update_team(key, |session, rules| {
                    session.postmortem(id, by, &hash(&parent_key), cause, tasks.clone(), rules)
                })??;
                return self.listing(key, Some(parent_key), |id| ids.iter().any(|own| own == id));
            }
            TaskCommand::Show(id) => id,
            TaskCommand::Start(id) => sessions
                .update_team(key, |session, rules| session.start(id, rules))?
                .map(|()| id)?,
            TaskCommand::Report(id) => {
                self.store_report(key, id, &parse(body)?, cap_report).map(|()| id)?
            }
            TaskCommand::Verify(id) => {
                let Verification { parent_key, checks, passed } = parse(body)?;
                require("checks", "list what you checked yourself", &checks)?;
                sessions
                    .update_team(key, |session, rules| {
                        session.verify(id, by, &hash(&parent_key), passed, rules)
                    })?
                    .map(|()| id)?
            }
        };
        Ok(to_json(&self.statuses(key, |own| own == id)?.pop().ok_or(Refusal::UnknownTask)?))
    }

    /// The report is stored before the state says that there is one.
    fn store_report(
        self,
        key: &SessionKey,
        id: &str,
        report: &Report,
        cap_report: impl FnOnce(String) -> String,
    ) -> Result<(), SessionError> {
        require("result", "say what came of the task", [&report.result])?;
        require(
            "evidence",
            "list where the result can be checked, such as files and lines",
            &report.evidence,
        )?;
        let (sessions, rules) = (self.0, self.0.rules());
        let mut dry_run = sessions.get(key)?.unwrap_or_default();
        dry_run.tick(rules.now);
        if dry_run.report(id, &rules).is_ok() {
            sessions.store().put_report(key, id, &cap_report(to_json(report)))?;
        }
        Ok(sessions.update_team(key, |session, rules| session.report(id, rules))??)
    }

    fn listing(
        self,
        key: &SessionKey,
        parent_key: Option<String>,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<String, SessionError> {
        Ok(to_json(&Listing { parent_key, tasks: self.statuses(key, wanted)? }))
    }

    fn statuses(
        self,
        key: &SessionKey,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<TaskStatus>, SessionError> {
        let children = self.0.team(key)?.unwrap_or_default().agents.into_iter();
        let status = |child: ChildStatus| {
            // A page of text, which a rule's `view` can make of a report, is given as a string.
            let as_json = |page: String| {
                RawValue::from_string(page.clone())
                    .or_else(|_| serde_json::value::to_raw_value(&json!(page)))
                    .ok()
            };
            Ok(TaskStatus {
                report: self.0.store().report(key, &child.id)?.and_then(as_json),
                child,
            })
        };
        children.filter(|child| child.task.is_some() && wanted(&child.id)).map(status).collect()
    }
}

/// An error names the path of the field that is wrong.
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
    hex::encode(sha256(parent_key))
}
