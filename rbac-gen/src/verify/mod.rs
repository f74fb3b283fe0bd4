//! Checks the roles against the requests linked into the binary.
//!
//! The compiler is a second witness: it keeps one symbol for each instance of a kube method that
//! the program can reach. So that it stays one, nothing here uses the tracer's table of methods.

mod build;
mod judge;
mod linked;
mod subject;
mod symbols;

use crate::{
    diagnostic::{Code, Diagnostic},
    pipeline::Analysis,
};
use judge::{Finding, Judge, Verdict};
use std::{collections::BTreeSet, fmt};

/// What the binaries of one identity say about its roles.
pub(crate) struct Report {
    identity: String,
    findings: BTreeSet<Finding>,
    /// Requests that the tracer found and the linker dropped.
    unlinked: BTreeSet<String>,
}

/// Builds the identity's binaries and judges each request in them. `analysis` must have been made
/// with [`Trace::excused`](crate::trace::Trace::excused) filled.
pub(crate) fn verify(analysis: &Analysis, quiet: bool) -> Result<Report, Diagnostic> {
    let mut requests = BTreeSet::new();
    for build in &analysis.builds {
        let binary = build::compile(build, quiet)?;
        let symbols = symbols::of_kube_client(&binary)?;
        requests.extend(linked::requests(&symbols));
    }
    let needs = analysis.roles.iter().flat_map(|role| &role.needs);
    let judge = Judge::new(needs.map(|need| &need.permission), &analysis.trace);
    Ok(Report {
        identity: analysis.identity.name.clone(),
        findings: requests.iter().map(|it| judge.finding(it)).collect(),
        unlinked: judge.unlinked(&requests),
    })
}

impl Report {
    /// An error for each request that the roles lack.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let is_missing = |finding: &&Finding| finding.verdict == Verdict::Missing;
        let mut missing: Vec<_> = self.findings.iter().filter(is_missing).collect();
        missing.dedup_by_key(|finding| &finding.request);
        missing.iter().map(|it| self.missing(it)).collect()
    }

    fn missing(&self, finding: &Finding) -> Diagnostic {
        let (identity, request) = (&self.identity, &finding.request);
        let message = format!("the roles of `{identity}` lack `{request}`");
        Diagnostic::new(Code::MissingPermission, message)
            .note(format!("the binary links `{}`", finding.call))
            .note(
                "the call may be in generated code, or behind a macro that rbac-gen cannot expand",
            )
            .help(format!(
                "grant it with `{}` on the function that leads there",
                finding.grant.marker()
            ))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: BTreeSet<_> = self
            .findings
            .iter()
            .map(|finding| (finding.verdict, &finding.request))
            .collect();
        let missing = lines.iter().filter(|line| line.0 == Verdict::Missing);
        writeln!(
            f,
            "{}: {} linked, {} missing from the roles",
            self.identity,
            match lines.len() {
                1 => "1 request".to_owned(),
                count => format!("{count} requests"),
            },
            missing.count()
        )?;
        for (verdict, request) in lines {
            writeln!(f, "  {:<9} {request}", verdict.name())?;
        }
        self.unlinked
            .iter()
            .try_for_each(|request| writeln!(f, "  {:<9} {request}", "unlinked"))
    }
}
