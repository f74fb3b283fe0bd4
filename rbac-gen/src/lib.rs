//! Reads a kube-rs operator and writes the RBAC it needs.

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod compare;
mod diagnostic;
#[cfg(feature = "cli")]
mod explain;
#[cfg(test)]
mod fixture;
#[cfg(test)]
mod generated_programs;
mod infer;
mod kube;
mod location;
mod output;
mod permission;
mod pipeline;
mod policy;
mod project;
mod source;
mod trace;
#[cfg(feature = "cli")]
mod verify;
