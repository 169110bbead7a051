//! The rules on sub-agents and loops, by example and over random orders of events.

#![cfg(test)]

mod admission;
mod harness;
mod loops;
mod queue;
mod random_requests;
mod random_tasks;
mod requests;
mod tasks;
