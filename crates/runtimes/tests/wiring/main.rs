//! Wires Claude Code, and every other runtime where the rule is the same, in a fresh home.
#![cfg(test)]

mod checks;
mod files;
mod home;
mod moved;
mod prefix;
mod reruns;
mod servers;
