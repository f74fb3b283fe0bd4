//! YAML and JSON documents, as trees that remember where each value stands.

use crate::{
    compare::text::printable,
    diagnostic::{Code, Diagnostic},
    location::{File, Location},
};
use serde::{
    Deserialize, Deserializer,
    de::{self, IgnoredAny},
};
use serde_saphyr::{
    DuplicateKeyPolicy, Error, NonFiniteFloatPolicy, Spanned, budget::BudgetBreach,
};
use std::{fmt, ops::Range, sync::Arc};

pub(super) struct Document {
    file: Arc<File>,
    /// Where the text that was parsed starts in the file.
    offset: usize,
    root: Tree,
}

struct Tree {
    value: Value,
    range: Range<usize>,
}

enum Value {
    Null,
    Text(String),
    List(Vec<Tree>),
    Map(Vec<(String, Tree)>),
}

/// A value in a document. One that is absent reads as null, at its parent's place.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    document: &'a Document,
    value: &'a Value,
    range: &'a Range<usize>,
}

pub(super) fn parse(file: &Arc<File>) -> Result<Vec<Document>, Diagnostic> {
    let mut documents = Vec::new();
    let whole = || std::iter::once(0..file.text.len()).collect();
    for range in json_values(&file.text).unwrap_or_else(whole) {
        let offset = range.start;
        let roots: Vec<Tree> =
            serde_saphyr::from_multiple_with_options(&file.text[range], options())
                .map_err(|error| unparsable(file, offset, &error))?;
        documents.extend(roots.into_iter().map(|root| Document {
            file: file.clone(),
            offset,
            root,
        }));
    }
    Ok(documents)
}

/// The values in a stream of JSON, such as `jq` prints. Each is YAML, but the stream is not.
fn json_values(text: &str) -> Option<Vec<Range<usize>>> {
    if !text.trim_start().starts_with(['{', '[']) {
        return None;
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut ranges, mut end) = (Vec::new(), 0);
    while stream.next().transpose().ok()?.is_some() {
        let start = text.len() - text[end..].trim_start().len();
        end = stream.byte_offset();
        ranges.push(start..end);
    }
    Some(ranges)
}

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        // A rendered chart can carry megabytes of CRDs. Aliases keep their own, lower, limit.
        budget: serde_saphyr::budget! {
            max_depth: 128,
            max_documents: 100_000,
            max_events: 10_000_000,
            max_nodes: 5_000_000,
            max_recorded_anchor_events: 200_000,
            enforce_alias_anchor_ratio: false,
        },
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: 100_000 },
        // Charts often repeat a label, and Helm lets the last one win.
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        emit_comments: false,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        strict_booleans: true,
        with_snippet: false,
    }
}

fn unparsable(file: &Arc<File>, offset: usize, error: &Error) -> Diagnostic {
    let cause = cause(error);
    let message = format!(
        "cannot read {} as YAML or JSON: {}",
        file.name,
        printable(&cause)
    );
    let diagnostic = Diagnostic::new(Code::BadInput, message);
    match error.location() {
        Some(at) => diagnostic.at(locate(file, offset, &byte_range(&at))),
        None => diagnostic,
    }
}

/// The parser words a limit in terms of its own options.
fn cause(error: &Error) -> String {
    let text = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let limit = match (error.original_error(), error.budget_breach()) {
        (Error::AliasReplayLimitExceeded { .. }, _)
        | (_, Some(BudgetBreach::RecordedAnchorEvents { .. })) => "its aliases expand too far",
        (_, Some(BudgetBreach::Depth { .. })) => "it is nested too deeply",
        (_, Some(_)) => "it is too large, with its aliases expanded",
        _ if text.starts_with("recursion limit") => "it is nested too deeply",
        _ => return text,
    };
    limit.to_owned()
}

fn byte_range(at: &serde_saphyr::Location) -> Range<usize> {
    let span = at.span();
    let start = span.byte_offset().unwrap_or(span.offset()) as usize;
    start..start + span.byte_len().unwrap_or(0) as usize
}

/// The first line of `range`, which is all that a message quotes.
fn locate(file: &Arc<File>, offset: usize, range: &Range<usize>) -> Location {
    let (start, end) = (offset + range.start, offset + range.end);
    let range = match file.text.get(start..end) {
        Some(text) => start..start + text.lines().next().map_or(0, str::len),
        None => 0..0,
    };
    Location {
        file: file.clone(),
        range,
    }
}

impl Document {
    pub fn root(&self) -> Node<'_> {
        self.node(&self.root)
    }

    fn node<'a>(&'a self, tree: &'a Tree) -> Node<'a> {
        Node {
            document: self,
            value: &tree.value,
            range: &tree.range,
        }
    }
}

impl<'a> Node<'a> {
    pub fn location(self) -> Location {
        locate(&self.document.file, self.document.offset, self.range)
    }

    pub fn is_null(self) -> bool {
        matches!(self.value, Value::Null)
    }

    /// The value at a path of keys with dots between them.
    pub fn get(self, path: &str) -> Self {
        path.split('.').fold(self, |node, key| {
            let absent = Self {
                value: &Value::Null,
                ..node
            };
            let found = node.entries().find(|(name, _)| *name == key);
            found.map_or(absent, |(_, value)| value)
        })
    }

    /// Nothing, unless it is a mapping.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = match self.value {
            Value::Map(entries) => entries.as_slice(),
            _ => &[],
        };
        (entries.iter()).map(|(key, tree)| (key.as_str(), self.document.node(tree)))
    }

    /// Nothing, unless it is a list.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let items = match self.value {
            Value::List(items) => items.as_slice(),
            _ => &[],
        };
        items.iter().map(|tree| self.document.node(tree))
    }

    /// The items of what must be a list, or null.
    pub fn list(self) -> Result<impl Iterator<Item = Self>, Diagnostic> {
        match self.value {
            Value::List(_) | Value::Null => Ok(self.items()),
            _ => Err(self.expected("a list")),
        }
    }

    /// The items of what must be a list of mappings, or null.
    pub fn mappings(self) -> Result<Vec<Self>, Diagnostic> {
        let check = |item: Self| match item.value {
            Value::Map(_) => Ok(item),
            _ => Err(item.expected("a mapping")),
        };
        self.list()?.map(check).collect()
    }

    /// Empty, unless it is a scalar.
    pub fn text(self) -> &'a str {
        match self.value {
            Value::Text(text) => text,
            _ => "",
        }
    }

    /// What must be a scalar. Null is empty, as it is to the server.
    pub fn string(self) -> Result<String, Diagnostic> {
        match self.value {
            Value::Text(text) if text.contains("{{") => {
                Err(super::template::unrendered(self.location()))
            }
            Value::Text(_) | Value::Null => Ok(printable(self.text())),
            _ => Err(self.expected("a string")),
        }
    }

    /// As [`Self::string`], with `None` for an empty one.
    pub fn optional(self) -> Result<Option<String>, Diagnostic> {
        Ok(Some(self.string()?).filter(|text| !text.is_empty()))
    }

    pub fn strings(self) -> Result<Vec<String>, Diagnostic> {
        self.list()?.map(Self::string).collect()
    }

    pub fn expected(self, what: &str) -> Diagnostic {
        let message = format!("expected {what} in {}", self.document.file.name);
        Diagnostic::new(Code::BadInput, message).at(self.location())
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } = Spanned::deserialize(deserializer)?;
        let range = byte_range(&defined);
        Ok(Self { value, range })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

macro_rules! visit_as_text {
    ($($method:ident $scalar:ty),+) => {$(
        fn $method<E>(self, scalar: $scalar) -> Result<Value, E> {
            Ok(Value::Text(scalar.to_string()))
        }
    )+};
}

impl<'de> de::Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    visit_as_text!(visit_bool bool, visit_f64 f64, visit_i64 i64, visit_u64 u64);
    visit_as_text!(visit_i128 i128, visit_u128 u128, visit_str &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element()? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key()? {
            let key = match key {
                Value::Text(key) => key,
                Value::Null => String::new(),
                // This is how YAML reads a bare `{{ .Values.name }}`.
                _ => return Err(de::Error::custom("a key is not a string")),
            };
            entries.push((key, map.next_value()?));
        }
        // Look-ups take the first entry, and the last one must win.
        entries.reverse();
        Ok(Value::Map(entries))
    }
}
