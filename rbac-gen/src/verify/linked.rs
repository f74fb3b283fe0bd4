//! Tells which request a symbol stands for.
//!
//! kube's helpers, such as `watcher` and `Recorder::publish`, call these same methods, so what
//! they send in the user's version of kube shows up by itself.

use std::collections::BTreeSet;

/// A request that the binary can send.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Linked {
    /// The Rust type of the object, as the symbol spells it.
    pub type_name: String,
    pub verb: &'static str,
    /// The verb that may be sent in its place, where a value decides between two.
    pub or_verb: Option<&'static str>,
    pub part: Part,
    /// The symbol, without its closures.
    pub call: String,
}

/// The part of an object that a request is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    Main,
    Sub(&'static str),
    /// A subresource that an argument names.
    AnySub,
}

/// The requests among one binary's symbols.
pub(super) fn requests(symbols: &[String]) -> BTreeSet<Linked> {
    // `commit` links both `create` and `replace`, whichever of them its entry can lead to.
    let committed: Vec<_> = symbols.iter().flat_map(|it| committed_type(it)).collect();
    let with_alternative = |linked: Linked| {
        let or_verb = match (linked.verb, linked.part) {
            ("create", Part::Main) => Some("update"),
            ("update", Part::Main) => Some("create"),
            _ => None,
        };
        let or_verb = or_verb.filter(|_| committed.contains(&linked.type_name.as_str()));
        Linked { or_verb, ..linked }
    };
    let requests = symbols.iter().flat_map(|symbol| request(symbol));
    requests.map(with_alternative).collect()
}

fn committed_type(symbol: &str) -> Option<&str> {
    symbol
        .strip_prefix("<kube_client::api::entry::OccupiedEntry<")?
        .strip_suffix(">>::commit")
}

/// The request that `symbol` sends, if it is a method of `Api` or `Client` that sends one.
fn request(symbol: &str) -> Option<Linked> {
    let (type_name, method, rest) = match symbol.strip_prefix("<kube_client::api::Api<") {
        Some(arguments) => {
            let (type_name, rest) = split_type(arguments);
            let (method, rest) = split_name(rest.strip_prefix(">>::")?);
            (type_name, method, rest)
        }
        None => {
            let (method, rest) =
                split_name(symbol.strip_prefix("<kube_client::client::Client>::")?);
            let (type_name, _) = split_type(rest.strip_prefix("::<")?);
            // `fetch` takes its kind from a reference, and the rest their URL from a value.
            matches!(method, "get" | "list").then_some((type_name, method, rest))?
        }
    };
    let (verb, part) = sends(method)?;
    let method_path = &symbol[..symbol.len() - rest.len()];
    Some(Linked {
        type_name: type_name.to_owned(),
        verb,
        or_verb: None,
        part,
        call: match method_path.contains(type_name) {
            true => method_path.to_owned(),
            false => format!("{method_path}::<{type_name}>"),
        },
    })
}

fn sends(method: &str) -> Option<(&'static str, Part)> {
    let main = |verb| Some((verb, Part::Main));
    let sub = |verb, name| Some((verb, Part::Sub(name)));
    match method {
        "get" | "get_with" | "get_opt" => main("get"),
        "get_metadata" | "get_metadata_with" => main("get"),
        "get_metadata_opt" | "get_metadata_opt_with" => main("get"),
        "list" | "list_metadata" => main("list"),
        "watch" | "watch_metadata" => main("watch"),
        "create" => main("create"),
        "replace" => main("update"),
        "patch" | "patch_metadata" | "restart" | "cordon" | "uncordon" => main("patch"),
        "delete" | "delete_opt" => main("delete"),
        "delete_collection" => main("deletecollection"),
        "logs" | "log_stream" => sub("get", "log"),
        "exec" => sub("get", "exec"),
        "attach" => sub("get", "attach"),
        "portforward" => sub("get", "portforward"),
        "evict" => sub("create", "eviction"),
        "create_token_request" => sub("create", "token"),
        _ => sends_to_subresource(method),
    }
}

/// Methods named as `patch_status` is.
fn sends_to_subresource(method: &str) -> Option<(&'static str, Part)> {
    let (action, object) = method.split_once('_')?;
    let verb = match action {
        "get" => "get",
        "create" => "create",
        "patch" => "patch",
        "replace" => "update",
        _ => return None,
    };
    let part = match object {
        "approval" => Part::Sub("approval"),
        "ephemeral_containers" => Part::Sub("ephemeralcontainers"),
        "resize" => Part::Sub("resize"),
        "scale" => Part::Sub("scale"),
        "status" => Part::Sub("status"),
        "subresource" => Part::AnySub,
        _ => return None,
    };
    Some((verb, part))
}

fn split_name(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_');
    text.split_at(end.unwrap_or(text.len()))
}

/// Splits generic arguments after the first, at its `,` or at the closing `>`.
pub(super) fn split_type(arguments: &str) -> (&str, &str) {
    let mut depth = 0_usize;
    for (at, c) in arguments.char_indices() {
        match c {
            '>' if arguments[..at].ends_with('-') => {}
            ',' | '>' if depth == 0 => return arguments.split_at(at),
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    (arguments, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(symbol: &str) -> Option<(String, &'static str, Part)> {
        request(symbol).map(|it| (it.type_name, it.verb, it.part))
    }

    #[test]
    fn methods_of_api_and_client() {
        let wrapped = "a::W<b::K, (u8, fn() -> u8)>";
        let symbol = format!("<kube_client::api::Api<{wrapped}>>::patch::<&a::B>::{{closure#0}}");
        assert_eq!(read(&symbol), Some((wrapped.into(), "patch", Part::Main)));
        assert_eq!(
            read("<kube_client::api::Api<a::K>>::replace_scale"),
            Some(("a::K".into(), "update", Part::Sub("scale")))
        );
        assert_eq!(
            read("<kube_client::client::Client>::list::<a::K, kube_client::scope::Cluster>"),
            Some(("a::K".into(), "list", Part::Main))
        );
    }

    #[test]
    fn look_alikes() {
        for symbol in [
            "<kube_client::api::Api<a::K>>::namespaced",
            "<kube_client::api::Api<a::K> as a::Mine>::delete",
            "<a::kube_client::api::Api<a::K>>::delete",
            "core::ptr::drop_in_place::<<kube_client::api::Api<a::K>>::get::{closure#0}>",
            "<kube_client::client::Client>::request::<a::K>",
            "<kube_client::client::Client>::list_api_groups",
        ] {
            assert_eq!(read(symbol), None, "{symbol}");
        }
    }
}
