//! The `provider` seam.

mod bedrock;
mod conversations;
mod earlier_cuts;
mod extras;
mod forms;
mod framings;
mod issued_pages;
mod notices;
mod refusals;
mod relaying;
mod rules;
mod shapes;
mod signed;
mod streams;
mod turns;
mod usage;
