//! Weir as the OAuth client of a remote MCP server.
//!
//! An [`OAuthClient`] belongs to one route. [`Login`] takes a user through the authorization code
//! flow, and stores the outcome in the state directory. [`Authorizer`] sends the route's requests with
//! a token from that login, or from client credentials, and renews the token as needed.

mod authorizer;
mod callback;
mod challenge;
mod client;
mod discovery;
mod error;
mod fetch;
mod login;
mod registration;
mod secret;
mod settings;
mod storage;
mod token;
mod token_source;

pub use self::authorizer::{Authorizer, SendError};
pub use self::callback::Redirect;
pub use self::client::OAuthClient;
pub use self::error::Error;
pub use self::login::Login;
pub use self::secret::Secret;
pub use self::settings::Settings;
