//! The command, as a user runs it.
#![cfg(feature = "cli")]

mod dependencies;
mod documentation;
mod messages;
mod selection;
mod settings;
#[path = "../support/mod.rs"]
mod support;
