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
mod raw_predict;
mod refusals;
mod relaying;
mod rules;
mod shapes;
mod signed;
mod streams;
mod timeouts;
mod turns;
mod uninspected;
mod usage;
