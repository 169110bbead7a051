//! Sub-agents, plans and loops, all in the session `s`.

mod budgets;
mod commands;
mod loops;
mod models;
mod observing;
mod plans;
mod slots;
mod team;
mod tools;
mod webhooks;
