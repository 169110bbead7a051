//! Gemini CLI, which has a variable for each way to sign in, and fills unset ones from a `.env` file.

use std::path::{Path, PathBuf};

use super::Agent;
use super::route::{Api, Routes};
use super::sdk::Variables;
use super::settings::{dotenv_var, read_settings};
use crate::Error;

const API_KEY_URL: &str = "GOOGLE_GEMINI_BASE_URL";
const VERTEX_URL: &str = "GOOGLE_VERTEX_BASE_URL";
const ACCOUNT_URL: &str = "CODE_ASSIST_ENDPOINT";

const CODE_ASSIST: Api = Api { origin: "https://cloudcode-pa.googleapis.com", base_path: "" };

pub(super) fn variables(agent: &Agent, routes: &mut Routes) -> Result<Variables, Error> {
    let home = agent.host.gemini_home();
    let dotenv = dotenv_file(agent, &home);
    let sign_in = sign_in(agent, &home)?;
    let mut variables = Vec::new();
    for (name, api) in
        [(API_KEY_URL, Api::GEMINI), (VERTEX_URL, Api::GEMINI), (ACCOUNT_URL, CODE_ASSIST)]
    {
        let in_file = dotenv.as_deref().and_then(|file| Some((file, dotenv_var(file, name)?)));
        let own = agent.var(name).or(in_file.as_ref().map(|(_, url)| url.as_str()));
        match (own, &in_file) {
            _ if routes.is_forced() => {}
            (_, Some((file, _)))
                if agent.var(name).is_none() && !is_trusted(agent, &home, file)? =>
            {
                routes.skip_untrusted(file, name);
                continue;
            }
            // The default host of Vertex AI depends on the region and on the kind of key.
            (None, _) if name == VERTEX_URL => {
                if sign_in.as_deref() == Some("vertex-ai") {
                    routes.skip("Weir does not know the URL of Vertex AI", &format!("set {name}"));
                }
                continue;
            }
            // Given this variable and no chosen way to sign in, Gemini CLI refuses to start.
            (None, _) if name == API_KEY_URL && sign_in.is_none() => {
                let reason = "Gemini CLI takes no base URL for an API key until it has signed in";
                routes.skip(reason, "run `gemini` once, and choose how to sign in");
                continue;
            }
            _ => {}
        }
        variables.push((name, routes.add(api, name, own)));
    }
    Ok(Variables(variables))
}

/// The way to sign in that the settings choose.
fn sign_in(agent: &Agent, home: &Path) -> Result<Option<String>, Error> {
    for dir in [&agent.host.project, home] {
        let settings = read_settings(&dir.join(".gemini/settings.json"))?;
        if let Some(way) = settings["security"]["auth"]["selectedType"].as_str() {
            return Ok(Some(way.to_owned()));
        }
    }
    Ok(None)
}

/// Gemini CLI loads only the nearest file.
fn dotenv_file(agent: &Agent, home: &Path) -> Option<PathBuf> {
    let dirs = agent.host.project.ancestors().chain([home]);
    dirs.flat_map(|dir| [dir.join(".gemini/.env"), dir.join(".env")]).find(|file| file.exists())
}

/// Whether `file` is the user's own, or the user has told Gemini CLI to trust the working directory.
fn is_trusted(agent: &Agent, home: &Path, file: &Path) -> Result<bool, Error> {
    if file == home.join(".env") || file == home.join(".gemini/.env") {
        return Ok(true);
    }
    if let Some(trust) = agent.var("GEMINI_CLI_TRUST_WORKSPACE") {
        return Ok(trust == "true");
    }
    let folders = read_settings(&home.join(".gemini/trustedFolders.json"))?;
    let nearest = agent.host.project.ancestors().find_map(|dir| folders[dir.to_str()?].as_str());
    Ok(matches!(nearest, Some("TRUST_FOLDER" | "TRUST_PARENT")))
}
