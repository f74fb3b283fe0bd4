//! Picks the markers out of one attribute, however it is spelt.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::Meta;

/// `rbac(..)` or `path::rbac(..)`.
pub(crate) struct Found {
    pub meta: Meta,
    /// The predicates of the `cfg_attr`s around it.
    pub conditions: Vec<TokenStream>,
}

/// Splits what stands between `#[` and `]` into its markers and whatever else it says.
pub(crate) fn split(attribute: TokenStream) -> (Vec<Found>, Option<TokenStream>) {
    match syn::parse2::<Meta>(attribute.clone()) {
        Ok(meta) if is_marker(&meta) => {
            let conditions = Vec::new();
            (vec![Found { meta, conditions }], None)
        }
        Ok(Meta::List(list)) if list.path.is_ident("cfg_attr") => {
            let mut parts = between_commas(list.tokens).into_iter();
            let condition = parts.next().unwrap_or_default();
            let (found, others): (Vec<_>, Vec<_>) = parts.map(split).unzip();
            let mut found: Vec<Found> = found.into_iter().flatten().collect();
            if found.is_empty() {
                return (found, Some(attribute));
            }
            for marker in &mut found {
                marker.conditions.push(condition.clone());
            }
            let others: Vec<_> = others.into_iter().flatten().collect();
            let rest = (!others.is_empty()).then(|| quote!(cfg_attr(#condition, #(#others),*)));
            (found, rest)
        }
        _ => (Vec::new(), Some(attribute)),
    }
}

fn is_marker(meta: &Meta) -> bool {
    let name = meta.path().segments.last();
    name.is_some_and(|name| name.ident == "rbac")
}

fn between_commas(tokens: TokenStream) -> Vec<TokenStream> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens
        .split(|token| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ','))
        .filter(|part| !part.is_empty())
        .map(|part| part.iter().cloned().collect())
        .collect()
}
