//! Compares the roles with existing RBAC and with audit logs.

mod access;
mod account;
pub(crate) mod advice;
mod audit;
mod danger;
mod dead;
pub(crate) mod input;
mod judge;
mod manifest;
pub(crate) mod matching;
mod report;
pub(crate) mod text;

use crate::{diagnostic::Diagnostic, pipeline::Analysis};
use account::Account;
use manifest::Manifests;
pub(crate) use report::Report;
use std::path::PathBuf;

#[derive(Debug, clap::Args)]
#[group(id = "diff")]
pub(crate) struct Args {
    /// Existing RBAC, as YAML or JSON: files, folders, or `-` for standard input
    #[arg(value_name = "PATH", required_unless_present = "audit_log")]
    paths: Vec<PathBuf>,

    /// Report requests in an API server's audit log that the generated roles lack
    #[arg(long, value_name = "FILE", num_args = 1..)]
    audit_log: Vec<PathBuf>,

    /// Exit 1 when the existing RBAC grants more than is needed
    #[arg(long, requires = "paths")]
    deny_spare: bool,
}

/// Compares each identity with the manifests and the audit logs that `args` names.
pub(crate) fn diff(args: &Args, analyses: &[Analysis]) -> Result<Report, Diagnostic> {
    input::check_stdin_is_read_once(args.paths.iter().chain(&args.audit_log))?;
    let mut report = Report::default();
    let mut accounts: Vec<_> = analyses
        .iter()
        .map(|analysis| Account::configured(&analysis.identity))
        .collect();

    if !args.paths.is_empty() {
        let manifests = Manifests::read(&args.paths)?;
        for (analysis, account) in analyses.iter().zip(&mut accounts) {
            *account = account.find_in(&manifests, &analysis.identity.name)?;
            let access = access::Access::of(account, &manifests, analysis, analyses.len() > 1)?;
            let comparison = judge::compare(analysis, &access, args.deny_spare);
            report.comparisons.push(comparison);
        }
    }
    if !args.audit_log.is_empty() {
        report.audits = audit::compare(&args.audit_log, analyses, &accounts)?;
    }
    Ok(report)
}
