//! Warns of ways to reach the API server that cannot be traced.

use super::{Interpreter, calls::Argument};
use crate::{
    diagnostic::{Code, Diagnostic},
    source::{Author, Expr, ExprId, Name, Path},
    trace::reach::Point,
};

impl Interpreter<'_> {
    pub(super) fn note_fields(&mut self, expr: ExprId, mut names: impl Iterator<Item = Name>) {
        let is_set = |name: Name| {
            matches!(
                name,
                "impersonate" | "impersonate_groups" | "impersonate_uid" | "impersonate_user_extra"
            )
        };
        if names.any(is_set) && self.author_of(self.frame.instance) == Author::User {
            let warning = Diagnostic::new(
                Code::Impersonation,
                "this client impersonates another identity",
            )
            .at(self.site(Some(expr)).location);
            let help = "grant `impersonate` with a marker, such as `#[rbac(\"serviceaccounts\", impersonate)]`, and `ignore` the requests that it sends";
            self.types.program.diagnostics.push(
                warning
                    .note("its requests are checked against that identity's roles")
                    .help(help),
            );
        }
    }

    pub(super) fn note_command(&mut self, point: Point, name: Name, args: &[Argument]) {
        if !matches!(name, "new" | "cmd" | "arg" | "args")
            || self.author_of(point.0) == Author::Model
        {
            return;
        }
        let body = self
            .types
            .program
            .body(self.reached.instances[point.0].function);
        let is_command = matches!(&body.exprs[point.1], Expr::Path(Path::Member { ty, .. }, _) if ty.is_named("Command"));
        for line in args.iter().flat_map(|arg| arg.value.texts().known) {
            let program = line
                .split(' ')
                .next()
                .and_then(|path| path.rsplit('/').next())
                .unwrap_or_default();
            if matches!(program, "kubectl" | "helm" | "oc")
                && (is_command || name == "cmd" || name != "new" && line.contains(' '))
            {
                let warning = Diagnostic::new(
                    Code::ExternalCommand,
                    format!("this starts `{program}`, whose requests cannot be read"),
                );
                let location = self.site_at(point).location;
                self.types.program.diagnostics.push(
                    warning
                        .at(location)
                        .help("grant what it needs with a marker"),
                );
            }
        }
    }
}
