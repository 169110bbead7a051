//! What `weir doctor` found, as text and as JSON.

use std::fmt;

use serde::Serialize;
use weir_settings::printable;

const CAVEAT: &str = "An agent that can write its own settings can lift this budget. The enforced \
                      form is the sidecar: `weir serve`, where the agent cannot go round it.";

#[derive(Debug, Serialize)]
pub(super) struct Report {
    healthy: bool,
    checks: Vec<Check>,
    caveat: &'static str,
}

#[derive(Debug, PartialEq, Serialize)]
struct Check {
    subject: &'static str,
    status: Status,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Note,
    Fault,
}

impl Default for Report {
    fn default() -> Self {
        Self { healthy: true, checks: Vec::new(), caveat: CAVEAT }
    }
}

impl Report {
    pub(super) fn ok(&mut self, subject: &'static str, message: impl Into<String>) {
        self.push(Check { subject, status: Status::Ok, message: message.into(), remedy: None });
    }

    pub(super) fn note(&mut self, subject: &'static str, message: String) {
        self.push(Check { subject, status: Status::Note, message, remedy: None });
    }

    pub(super) fn notes(&mut self, subject: &'static str, messages: Vec<String>) {
        for message in messages {
            self.note(subject, message);
        }
    }

    pub(super) fn fault(&mut self, subject: &'static str, message: String, fix: impl Into<String>) {
        self.healthy = false;
        self.push(Check { subject, status: Status::Fault, message, remedy: Some(fix.into()) });
    }

    pub(super) fn faults(&self) -> usize {
        self.checks.iter().filter(|check| check.status == Status::Fault).count()
    }

    /// Both scopes may find the same thing.
    fn push(&mut self, check: Check) {
        if !self.checks.contains(&check) {
            self.checks.push(check);
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { subject, status, message, remedy } in &self.checks {
            let status = match status {
                Status::Ok => "ok",
                Status::Note => "note",
                Status::Fault => "FAULT",
            };
            let mut lines = message.lines();
            writeln!(f, "{status:7}{subject:10}{}", printable(lines.next().unwrap_or_default()))?;
            let remedy = remedy.as_ref().map(|remedy| format!("To mend it, {remedy}."));
            for line in lines.chain(remedy.as_deref()) {
                writeln!(f, "{:17}{}", "", printable(line))?;
            }
        }
        write!(f, "\n{}", self.caveat)
    }
}
