//! Finds the functions that tracing starts from.

use super::resolve::{Namespace, Res};
use super::{FunctionId, Program, intern};

impl Program {
    pub(crate) fn main(&mut self) -> Option<FunctionId> {
        let root = self.crate_root(0);
        if let (Res::Function(main), _) = self.resolve(root, &["main"], false, Namespace::Value) {
            Some(main)
        } else {
            None
        }
    }

    /// The function that `--entry` names: a path from the binary's root, or the end of one path.
    pub(crate) fn entry_points(&mut self, path: &str) -> Vec<FunctionId> {
        let names: Vec<_> = path
            .split("::")
            .map(|segment| intern(segment.trim()))
            .collect();
        let root = self.crate_root(0);
        if let (Res::Function(function), _) = self.resolve(root, &names, false, Namespace::Value) {
            return vec![function];
        }
        let suffix = format!("::{}", path.trim_start_matches("crate::"));
        let matches = |id: &FunctionId| {
            let module = self[*id].module;
            self.author(module) == super::Author::User
                && self[*id].syntax.body.is_some()
                && format!("::{}::{}", self[module].path, self.label(*id)).ends_with(&suffix)
        };
        self.functions_from(0).filter(matches).collect()
    }
}
