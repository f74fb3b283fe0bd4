//! Where the values of a YAML or JSON file stand, so that one can be replaced in place.

use super::text::without_bom;
use granit_parser::{Event, Parser, StructureStyle};
use std::ops::Range;

/// A ClusterServiceVersion nests about a dozen levels.
const MAX_DEPTH: usize = 128;

pub(super) struct Node {
    /// From its first byte to the end of the last value in it.
    pub range: Range<usize>,
    /// Whether it is written in brackets or braces.
    pub flow: bool,
    pub content: Content,
}

pub(super) enum Content {
    Scalar(String),
    Alias,
    List(Vec<Node>),
    /// Keys and values in turn.
    Map(Vec<Node>),
}

/// The documents in `text`.
pub(super) fn parse(text: &str) -> Result<Vec<Node>, String> {
    let body = without_bom(text);
    let offset = text.len() - body.len();
    let (mut documents, mut open) = (Vec::new(), Vec::<Node>::new());
    let mut end = offset;
    for event in Parser::new_from_str(body) {
        let (event, span) = event.map_err(|error| error.to_string())?;
        let range = span.byte_range().unwrap_or_default();
        let range = range.start + offset..range.end + offset;
        let node = |range, style, content| Node {
            range,
            flow: style == Some(StructureStyle::Flow),
            content,
        };
        let finished = match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } if open.len() == MAX_DEPTH => {
                return Err(format!("it nests more than {MAX_DEPTH} levels deep"));
            }
            Event::SequenceStart { style, .. } => {
                open.push(node(range, Some(style), Content::List(Vec::new())));
                continue;
            }
            Event::MappingStart { style, .. } => {
                open.push(node(range, Some(style), Content::Map(Vec::new())));
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(mut closed) = open.pop() else {
                    continue;
                };
                closed.range.end = if closed.flow { range.start + 1 } else { end };
                closed
            }
            // The parser puts an absent value at the next token, which may be lines away.
            Event::Scalar { .. } if range.is_empty() => {
                node(end..end, None, Content::Scalar(String::new()))
            }
            Event::Scalar { value, .. } => {
                let range = range.start..text[..range.end].trim_end().len().max(range.start);
                node(range, None, Content::Scalar(value.into_owned()))
            }
            Event::Alias { .. } => node(range, None, Content::Alias),
            _ => continue,
        };
        end = finished.range.end;
        match open.last_mut() {
            Some(Node {
                content: Content::List(children) | Content::Map(children),
                ..
            }) => {
                children.push(finished);
            }
            _ => documents.push(finished),
        }
    }
    Ok(documents)
}

impl Node {
    /// A map's keys, each with its value.
    pub fn entries(&self) -> impl Iterator<Item = (&Node, &Node)> {
        let children = match &self.content {
            Content::Map(children) => children.as_slice(),
            _ => &[],
        };
        children.chunks_exact(2).map(|pair| (&pair[0], &pair[1]))
    }

    pub fn entry(&self, key: &str) -> Option<(&Node, &Node)> {
        self.entries().find(|(it, _)| it.text() == Some(key))
    }

    /// The value that a path of keys leads to.
    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter()
            .try_fold(self, |node, key| Some(node.entry(key)?.1))
    }

    pub fn items(&self) -> &[Node] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar(text) => Some(text),
            _ => None,
        }
    }
}
