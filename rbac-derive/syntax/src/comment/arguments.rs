//! controller-gen's argument syntax: `key=a;b`, `key={a,b}`, with each value bare or quoted.

use crate::spelling;

#[rustfmt::skip]
const KEYS: &[&str] =
    &["groups", "resources", "resourceNames", "verbs", "urls", "namespace", "roleName"];

/// What follows `+kubebuilder:rbac:`.
#[derive(Default)]
pub(super) struct Arguments {
    pub groups: Vec<String>,
    pub resources: Vec<String>,
    pub names: Vec<String>,
    pub verbs: Vec<String>,
    pub urls: Vec<String>,
    pub namespace: Option<String>,
    pub role: Option<String>,
}

impl Arguments {
    /// A repeated key replaces its earlier value, as in controller-gen.
    pub fn parse(text: &str) -> Result<Self, String> {
        let before_remark = text.split_once(" //").map_or(text, |(before, _)| before);
        let mut input = Input(before_remark.trim());
        let mut arguments = Arguments::default();
        while !input.0.is_empty() {
            let key = input.until(&['=', ',']);
            if !input.eat('=') {
                return Err(format!(
                    "expected `KEY=VALUE`, found `{key}`; separate a key's values with `;`"
                ));
            }
            match key {
                "groups" => arguments.groups = input.list()?,
                "resources" => arguments.resources = input.list()?,
                "resourceNames" => arguments.names = input.list()?,
                "verbs" => arguments.verbs = input.list()?,
                "urls" => arguments.urls = input.list()?,
                "namespace" => arguments.namespace = input.optional()?,
                "roleName" => arguments.role = input.optional()?,
                _ => return Err(unknown_key(key)),
            }
            if !input.eat(',') && !input.0.is_empty() {
                return Err(format!("expected `,` before `{}`", input.0));
            }
        }
        Ok(arguments)
    }
}

fn unknown_key(key: &str) -> String {
    match spelling::nearest(key, KEYS.iter().copied()) {
        Some(known) => format!("unknown key `{key}`; did you mean `{known}`?"),
        None => format!(
            "unknown key `{key}`; a comment takes `{}`",
            KEYS.join("`, `")
        ),
    }
}

/// The text still to read, which never starts with a space.
struct Input<'a>(&'a str);

impl<'a> Input<'a> {
    fn list(&mut self) -> Result<Vec<String>, String> {
        let is_braced = self.eat('{');
        let separator = if is_braced { ',' } else { ';' };
        let mut items = Vec::new();
        while !self.0.is_empty() && !self.0.starts_with([',', '}']) {
            items.push(self.value()?);
            if !self.eat(separator) {
                break;
            }
        }
        if is_braced && !self.eat('}') {
            return Err("expected `}` to close the list, whose items `,` separates".to_owned());
        }
        Ok(items)
    }

    fn optional(&mut self) -> Result<Option<String>, String> {
        Ok(Some(self.value()?).filter(|value| !value.is_empty()))
    }

    fn value(&mut self) -> Result<String, String> {
        let Some(quote) = self.0.chars().next().filter(|c| matches!(c, '"' | '`')) else {
            return Ok(self.until(&[',', ';', '}']).to_owned());
        };
        let mut value = String::new();
        let mut rest = self.0[1..].chars();
        while let Some(c) = rest.next() {
            if c == quote {
                self.0 = rest.as_str().trim_start();
                return Ok(value);
            }
            let is_escape = c == '\\' && quote == '"';
            value.extend(if is_escape { rest.next() } else { Some(c) });
        }
        Err(format!("the quote in `{}` is never closed", self.0))
    }

    fn until(&mut self, ends: &[char]) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.find(ends).unwrap_or(self.0.len()));
        self.0 = rest;
        taken.trim_end()
    }

    fn eat(&mut self, expected: char) -> bool {
        let rest = self.0.strip_prefix(expected);
        self.0 = rest.map_or(self.0, str::trim_start);
        rest.is_some()
    }
}
