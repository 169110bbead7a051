//! Writes, reads and replays the folder `corpus` of a home.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::support::rpc::with;
use crate::support::{Home, Run};

pub(super) const REPORT: [&str; 4] = ["off.json", "observe.json", "enforce.json", "report.html"];

impl Home {
    pub(super) fn add_case(&self, name: &str, case: Value, body: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path("corpus")).unwrap();
        self.write(&format!("corpus/{name}.body"), body);
        let case = with(case, "body_file", format!("{name}.body"));
        self.write(&format!("corpus/{name}.json"), case.to_string());
    }

    /// Each case with its body, in order of name.
    pub(crate) fn cases(&self) -> Vec<(Value, Vec<u8>)> {
        let case = |name: &String| {
            let case = self.json(&format!("corpus/{name}"));
            let body = fs::read(self.path("corpus").join(case["body_file"].as_str().unwrap()));
            (case, body.unwrap())
        };
        let is_case = |name: &&String| name.rsplit('.').next() == Some("json");
        self.list("corpus").iter().filter(is_case).map(case).collect()
    }

    pub(super) fn list(&self, dir: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(dir)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(super) fn json(&self, name: &str) -> Value {
        self.read(name).parse().unwrap()
    }

    pub(super) fn permissions(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    pub(super) async fn replay(&self, flags: &str) -> Run {
        self.run(&format!("replay corpus --policy policy.json {flags}")).await
    }

    /// Replays into `report`, and returns its `enforce.json`.
    pub(super) async fn enforced(&self) -> Value {
        self.replay("--out report").await.success();
        self.json("report/enforce.json")
    }

    pub(super) fn report(&self, dir: &str) -> [String; 4] {
        REPORT.map(|name| self.read(&format!("{dir}/{name}")))
    }
}
