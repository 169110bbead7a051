//! The `provider` seam.

mod earlier_cuts;
mod forms;
mod notices;
mod refusals;
mod relaying;
mod rules;
mod shapes;
mod streams;
mod usage;
