//! The `provider` seam.

mod conversations;
mod earlier_cuts;
mod extras;
mod forms;
mod issued_pages;
mod notices;
mod refusals;
mod relaying;
mod rules;
mod shapes;
mod streams;
mod turns;
mod usage;
