//! Going from `off` to `enforce` and back, and measuring the effect.

mod capture;
mod context;
mod corpus;
mod drift;
mod evidence;
mod guide;
mod journey;
mod mcp;
mod mode;
mod quality;
mod reader;
mod reload;
mod replay;
mod replay_faults;
mod selfcheck;
mod suggest;
mod suggest_caps;
mod transcripts;
mod unmatched;
mod verdict;
