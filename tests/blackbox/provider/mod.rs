//! The `provider` seam.

mod bedrock;
mod conversations;
mod costs;
mod earlier_cuts;
mod extras;
mod forms;
mod framings;
mod interactions;
mod issued_pages;
mod notices;
mod parity;
mod raw_predict;
mod refusals;
mod relaying;
mod reminders;
mod rules;
mod scripts;
mod shapes;
mod signed;
mod streams;
mod timeouts;
mod tool_search;
mod turns;
mod uninspected;
mod usage;
