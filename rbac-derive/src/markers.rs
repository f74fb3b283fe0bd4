//! Reads markers, and gathers their errors and the statements that check their types.

use crate::find::{self, Found};
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use rbac_syntax::{Marker, Position, Target};
use std::mem;
use syn::{Attribute, Error, Meta, Stmt, parse_quote};

#[derive(Default)]
pub(crate) struct Markers {
    errors: Vec<Error>,
    /// Checks that have not been given a place yet.
    pub pending: Vec<Stmt>,
    /// The predicates of the `cfg`s in force. Outside them a marker's types may not exist.
    pub conditions: Vec<TokenStream>,
}

impl Markers {
    /// Removes the markers among `attributes`, and reads them.
    pub fn take(&mut self, attributes: &mut Vec<Attribute>, position: Position) {
        let cfgs = attributes
            .iter()
            .filter_map(|attribute| match &attribute.meta {
                Meta::List(list) if list.path.is_ident("cfg") => Some(list.tokens.clone()),
                _ => None,
            });
        self.conditions.extend(cfgs);
        for found in remove(attributes) {
            self.read(found, position);
        }
    }

    /// Removes the markers among `attributes`, each as an error.
    pub fn refuse(&mut self, attributes: &mut Vec<Attribute>, message: &str) {
        for found in remove(attributes) {
            self.fail(Error::new_spanned(found.meta.path(), message));
        }
    }

    pub fn fail(&mut self, error: Error) {
        self.errors.push(error);
    }

    /// Hands over the pending checks.
    pub fn checks(&mut self) -> Vec<Stmt> {
        mem::take(&mut self.pending)
    }

    pub fn errors(self) -> TokenStream {
        self.errors.iter().map(Error::to_compile_error).collect()
    }

    fn read(&mut self, found: Found, position: Position) {
        let parsed = match &found.meta {
            Meta::Path(_) => return,
            // Only `rbac-gen`, which expands the `macro_rules!` around it, can read this one.
            Meta::List(list) if has_metavariable(list.tokens.clone()) => return,
            Meta::List(list) if list.tokens.is_empty() => {
                Marker::parse(TokenStream::new(), position)
                    .map_err(|error| Error::new_spanned(list, error))
            }
            Meta::List(list) => Marker::parse(list.tokens.clone(), position),
            meta @ Meta::NameValue(_) => Err(Error::new_spanned(
                meta,
                "a marker's arguments go in parentheses; write `#[rbac(..)]`",
            )),
        };
        match parsed {
            Ok(marker) => self.check_types(&marker, &found.conditions),
            Err(error) => self.fail(error),
        }
    }

    /// Naming a type proves that it exists and uses its import. A `kube::Resource` bound would
    /// break where kube is renamed or a generic lacks it, so the generator checks that part.
    fn check_types(&mut self, marker: &Marker, own_conditions: &[TokenStream]) {
        for target in marker.targets.iter().chain(&marker.owners) {
            if let Target::Type(ty) = target {
                let conditions = self.conditions.iter().chain(own_conditions);
                self.pending.push(parse_quote! {
                    #(#[cfg(#conditions)])*
                    let _: ::core::marker::PhantomData<#ty>;
                });
            }
        }
    }
}

fn remove(attributes: &mut Vec<Attribute>) -> Vec<Found> {
    let mut all = Vec::new();
    attributes.retain_mut(|attribute| {
        let (found, rest) = find::split(attribute.meta.to_token_stream());
        if let Some(rest) = rest.as_ref().filter(|_| !found.is_empty()) {
            attribute.meta = parse_quote!(#rest);
        }
        all.extend(found);
        rest.is_some()
    });
    all
}

fn has_metavariable(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Punct(punct) => punct.as_char() == '$',
        TokenTree::Group(group) => has_metavariable(group.stream()),
        _ => false,
    })
}
