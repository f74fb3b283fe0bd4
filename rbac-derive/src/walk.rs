//! Visits every place inside an item where a marker can stand.
//!
//! Stable Rust allows no attribute macro on a statement, so the outer macro removes those markers.
//! Each type check goes into the nearest block, where the marker's own imports and generics hold.

use crate::markers::Markers;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::ToTokens;
use rbac_syntax::Position;
use std::mem;
use syn::{
    Attribute, Block, ImplItem, Item, Signature, Stmt,
    parse::Parser,
    visit_mut::{self, VisitMut},
};

#[derive(Default)]
pub(crate) struct Walker {
    pub markers: Markers,
}

impl Walker {
    /// Removes the markers from tokens of unknown syntax, such as the arguments of `select!`.
    pub fn tokens(&mut self, tokens: TokenStream) -> TokenStream {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let mut rest = tokens.as_slice();
        let mut output = TokenStream::new();
        while let Some(token) = rest.first() {
            let (mut attributes, length) = leading_attributes(rest);
            self.scoped(|walker| walker.visit_attributes_mut(&mut attributes));
            match token {
                _ if length > 0 => output.extend(attributes.iter().map(ToTokens::to_token_stream)),
                TokenTree::Group(group) => output.extend(self.group(group)),
                token => token.to_tokens(&mut output),
            }
            rest = &rest[length.max(1)..];
        }
        output
    }

    fn group(&mut self, group: &Group) -> TokenStream {
        if !mentions_marker(group.stream()) {
            return group.to_token_stream();
        }
        if let Ok(mut block) = syn::parse2::<Block>(group.to_token_stream())
            && group.delimiter() == Delimiter::Brace
        {
            self.visit_block_mut(&mut block);
            return block.into_token_stream();
        }
        let mut stripped = Group::new(group.delimiter(), self.tokens(group.stream()));
        stripped.set_span(group.span());
        stripped.into_token_stream()
    }

    /// Runs `visit`, after which the `cfg`s that it met no longer hold.
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let depth = self.markers.conditions.len();
        visit(self);
        self.markers.conditions.truncate(depth);
    }

    /// The checks that `visit` leaves pending.
    fn checks_of(&mut self, visit: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = self.markers.checks();
        self.scoped(visit);
        mem::replace(&mut self.markers.pending, outer)
    }

    fn function(&mut self, attrs: &mut Vec<Attribute>, sig: &mut Signature, body: &mut Block) {
        let checks = self.checks_of(|walker| walker.markers.take(attrs, Position::Function));
        Parameters(&mut self.markers).visit_signature_mut(sig);
        self.visit_block_mut(body);
        body.stmts.splice(0..0, checks);
    }
}

impl VisitMut for Walker {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        self.markers.take(attributes, Position::Statement);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut statement in mem::take(&mut block.stmts) {
            let checks = self.checks_of(|walker| walker.visit_stmt_mut(&mut statement));
            block.stmts.extend(checks);
            block.stmts.push(statement);
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        self.scoped(|walker| visit_mut::visit_expr_mut(walker, expr));
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut syn::ExprClosure) {
        for parameter in &mut closure.inputs {
            Parameters(&mut self.markers).visit_pat_mut(parameter);
        }
        visit_mut::visit_expr_closure_mut(self, closure);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.scoped(|walker| visit_mut::visit_arm_mut(walker, arm));
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        self.scoped(|walker| visit_mut::visit_field_value_mut(walker, field));
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if mentions_marker(call.tokens.clone()) {
            call.tokens = self.tokens(mem::take(&mut call.tokens));
        }
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Fn(item) => self.function(&mut item.attrs, &mut item.sig, &mut item.block),
            Item::Impl(item) => self.visit_item_impl_mut(item),
            Item::Const(_) | Item::Macro(_) | Item::Static(_) | Item::Use(_) => {
                visit_mut::visit_item_mut(self, item);
            }
            // Their markers are left to the derive, or to an expansion of their own.
            _ => {}
        }
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        let mut checks =
            self.checks_of(|walker| walker.markers.take(&mut item.attrs, Position::Function));
        for member in &mut item.items {
            if let ImplItem::Fn(method) = member {
                self.function(&mut method.attrs, &mut method.sig, &mut method.block);
                method.block.stmts.splice(0..0, checks.iter().cloned());
                // One method is enough for the impl's checks, if it is sure to be compiled.
                if !method.attrs.iter().any(|attr| attr.path().is_ident("cfg")) {
                    checks.clear();
                }
            }
        }
    }

    fn visit_variant_mut(&mut self, variant: &mut syn::Variant) {
        self.scoped(|walker| {
            walker.markers.take(&mut variant.attrs, Position::Field);
            walker.visit_fields_mut(&mut variant.fields);
        });
    }

    fn visit_field_mut(&mut self, field: &mut syn::Field) {
        self.scoped(|walker| walker.markers.take(&mut field.attrs, Position::Field));
    }
}

/// Refuses the markers on parameters.
struct Parameters<'a>(&'a mut Markers);

impl VisitMut for Parameters<'_> {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        let message = "a marker cannot stand on a parameter; put it on the function";
        self.0.refuse(attributes, message);
    }
}

/// The attributes that `tokens` start with, and how many tokens they take.
fn leading_attributes(tokens: &[TokenTree]) -> (Vec<Attribute>, usize) {
    let attributes: Vec<_> = tokens
        .chunks_exact(2)
        .map_while(|pair| match pair {
            [TokenTree::Punct(hash), TokenTree::Group(_)] if hash.as_char() == '#' => {
                let pair = pair.iter().cloned().collect();
                Attribute::parse_outer.parse2(pair).ok()?.pop()
            }
            _ => None,
        })
        .collect();
    let length = 2 * attributes.len();
    (attributes, length)
}

/// Tokens with no marker are passed on untouched, whatever a macro makes of them.
fn mentions_marker(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == "rbac",
        TokenTree::Group(group) => mentions_marker(group.stream()),
        _ => false,
    })
}
