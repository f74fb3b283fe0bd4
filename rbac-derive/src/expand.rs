//! What each macro emits: the user's item without its markers, the type checks, and the errors.

use crate::walk::Walker;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use rbac_syntax::Position;
use syn::{DeriveInput, Error, Expr, Generics, Ident, Item, Stmt, visit_mut::VisitMut};

pub(crate) fn attribute(arguments: TokenStream, item: TokenStream) -> TokenStream {
    // With our own marker put back, it is read like any other on the item.
    let own = (!arguments.is_empty()).then(|| quote!(#[rbac(#arguments)]));
    let marked = quote!(#own #item);
    let mut walker = Walker::default();
    let output = match syn::parse2(marked.clone()) {
        Ok(mut item @ (Item::Fn(_) | Item::Impl(_))) => {
            walker.visit_item_mut(&mut item);
            item.into_token_stream()
        }
        Ok(Item::Type(mut alias)) => {
            walker.markers.take(&mut alias.attrs, Position::Type);
            let checks = beside_type(&alias.ident, &alias.generics, walker.markers.checks());
            quote!(#alias #checks)
        }
        Ok(Item::Struct(_) | Item::Enum(_) | Item::Union(_)) => {
            let (item, checks) = data_type(&mut walker, marked);
            quote!(#item #checks)
        }
        Ok(_) => {
            let message = "a marker cannot stand here; put it on a function with a body, an impl, \
                           a type, or a statement in a marked function";
            walker.markers.fail(Error::new(Span::call_site(), message));
            walker.tokens(item)
        }
        Err(_) => return not_an_item(walker.tokens(item)),
    };
    let errors = walker.markers.errors();
    quote!(#errors #output)
}

pub(crate) fn derive(item: TokenStream) -> TokenStream {
    let mut walker = Walker::default();
    let (_, checks) = data_type(&mut walker, item);
    let errors = walker.markers.errors();
    quote!(#errors #checks)
}

/// rustc refuses a marker on a statement in an unmarked function, but cannot name the fix.
fn not_an_item(tokens: TokenStream) -> TokenStream {
    let message = "to mark a statement, add `#[rbac]` to the function around it";
    let hint = Error::new(Span::call_site(), message).into_compile_error();
    if syn::parse2::<Expr>(tokens.clone()).is_ok() {
        quote!({ #hint #tokens })
    } else if syn::parse2::<Stmt>(tokens.clone()).is_ok() {
        quote!(#hint #tokens)
    } else {
        // A syntax error, which rustc has reported.
        tokens
    }
}

/// A struct, an enum or a union without its markers, and their type checks.
fn data_type(walker: &mut Walker, item: TokenStream) -> (TokenStream, TokenStream) {
    let Ok(mut input) = syn::parse2::<DeriveInput>(item.clone()) else {
        return (item, TokenStream::new());
    };
    walker.markers.take(&mut input.attrs, Position::Type);
    walker.visit_data_mut(&mut input.data);
    let checks = beside_type(&input.ident, &input.generics, walker.markers.checks());
    (input.into_token_stream(), checks)
}

/// A type has no body for its checks, so they get one in which `Self` and its generics resolve.
fn beside_type(name: &Ident, generics: &Generics, checks: Vec<Stmt>) -> TokenStream {
    if checks.is_empty() {
        return TokenStream::new();
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    quote! {
        const _: () = {
            trait _Markers {
                fn _check();
            }
            impl #parameters _Markers for #name #arguments #bounds {
                fn _check() {
                    #(#checks)*
                }
            }
        };
    }
}
