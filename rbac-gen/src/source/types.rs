//! Lowers written types and bounds.

use super::{
    AdtId, AliasId, Bound, Head, ImplId, ModuleId, Name, Owner, Program, Role, TraitId, Ty,
    expand::Expansion,
    name::name,
    resolve::{Namespace, Res},
};
use syn::{GenericArgument, PathArguments};

/// What a written type can name.
#[derive(Clone, Default)]
pub(super) struct Scope {
    pub module: ModuleId,
    /// Inside an impl's items: that impl.
    pub within: Option<ImplId>,
    pub self_ty: Option<Ty>,
    pub generics: Vec<Name>,
    /// The traits that bound each parameter, to tell whose associated type `T::Name` is.
    pub traits: Vec<(Ty, TraitId)>,
    /// In a parameter's type: the bounds of each `impl Trait`, which adds a generic parameter.
    pub anonymous: Option<Vec<(Ty, Bound)>>,
}

impl Scope {
    pub fn of(module: ModuleId) -> Self {
        Self {
            module,
            ..Self::default()
        }
    }

    pub fn declare(&mut self, generics: &syn::Generics) {
        self.generics
            .extend(generics.params.iter().filter_map(|param| match param {
                syn::GenericParam::Type(param) => Some(name(&param.ident)),
                syn::GenericParam::Const(param) => Some(name(&param.ident)),
                syn::GenericParam::Lifetime(_) => None,
            }));
    }

    /// `Self` or a generic parameter.
    pub fn parameter(&self, name: Name) -> Option<Ty> {
        match name {
            "Self" => self.self_ty.clone(),
            _ => self
                .generics
                .iter()
                .rposition(|generic| *generic == name)
                .map(Ty::Param),
        }
    }
}

pub(super) fn names(path: &syn::Path) -> Vec<Name> {
    path.segments
        .iter()
        .map(|segment| name(&segment.ident))
        .collect()
}

const MAX_ALIAS_DEPTH: usize = 64;

impl Program {
    pub(crate) fn model_type<const N: usize>(&self, adt: AdtId, args: [Ty; N]) -> Ty {
        Ty::of(Head::Adt(adt), args)
    }

    pub(super) fn lower_type(&mut self, ty: &syn::Type, scope: &mut Scope) -> Ty {
        match ty {
            syn::Type::Reference(it) => self.lower_type(&it.elem, scope),
            syn::Type::Ptr(it) => self.lower_type(&it.elem, scope),
            syn::Type::Paren(it) => self.lower_type(&it.elem, scope),
            syn::Type::Group(it) => self.lower_type(&it.elem, scope),
            syn::Type::Array(syn::TypeArray { elem, .. })
            | syn::Type::Slice(syn::TypeSlice { elem, .. }) => {
                Ty::of(Head::Adt(self.known.list), [self.lower_type(elem, scope)])
            }
            syn::Type::Tuple(it) => Ty::of(
                Head::Tuple,
                it.elems.iter().map(|elem| self.lower_type(elem, scope)),
            ),
            syn::Type::FnPtr(it) => self.lower_callable(it.inputs.iter(), &it.output, false, scope),
            syn::Type::Infer(_) | syn::Type::Never(_) => Ty::Infer,
            syn::Type::Path(it) => {
                self.lower_type_path(it.qself.as_ref(), &it.path, it.path.segments.len(), scope)
            }
            syn::Type::TraitObject(it) => self.lower_object(it.bounds.iter(), scope),
            syn::Type::ImplTrait(it) if scope.anonymous.is_some() => {
                let param = Ty::Param(scope.generics.len());
                scope.generics.push("impl");
                let bounds = self.lower_bounds(it.bounds.iter(), scope);
                scope
                    .anonymous
                    .get_or_insert_default()
                    .extend(bounds.into_iter().map(|bound| (param.clone(), bound)));
                param
            }
            syn::Type::ImplTrait(it) => match self.lower_object(it.bounds.iter(), scope) {
                ty @ Ty::Of(Head::Dyn(_) | Head::Derived, _) => Ty::of(Head::Opaque, [ty]),
                shape => shape,
            },
            syn::Type::Macro(it) => self.lower_type_macro(&it.mac, scope),
            _ => Ty::Unknown,
        }
    }

    fn lower_type_macro(&mut self, mac: &syn::Macro, scope: &mut Scope) -> Ty {
        let Some(rules) = self.resolve_macro(scope.module, &mac.path) else {
            return Ty::Unknown;
        };
        let Expansion::Tokens(tokens) = self.expand(&rules, mac, self.cache.expanding.len()) else {
            return Ty::Unknown;
        };
        self.cache.expanding.push(None);
        let ty = syn::parse2(tokens).map_or(Ty::Unknown, |ty| self.lower_type(&ty, scope));
        self.cache.expanding.pop();
        ty
    }

    pub(super) fn lower_callable<'a>(
        &mut self,
        inputs: impl Iterator<Item = &'a syn::NamedArg>,
        output: &syn::ReturnType,
        is_async: bool,
        scope: &mut Scope,
    ) -> Ty {
        let mut parts: Vec<_> = inputs
            .map(|input| self.lower_type(&input.ty, scope))
            .collect();
        parts.push(self.lower_output(output, is_async, scope));
        Ty::of(Head::Fn, parts)
    }

    pub(super) fn lower_output(
        &mut self,
        output: &syn::ReturnType,
        is_async: bool,
        scope: &mut Scope,
    ) -> Ty {
        let ty = match output {
            syn::ReturnType::Default => Ty::of(Head::Tuple, []),
            syn::ReturnType::Type(_, ty) => self.lower_type(ty, scope),
        };
        if is_async {
            self.model_type(self.known.future, [ty])
        } else {
            ty
        }
    }

    pub(super) fn lower_arguments(
        &mut self,
        arguments: &PathArguments,
        scope: &mut Scope,
    ) -> Vec<Ty> {
        match arguments {
            PathArguments::AngleBracketed(it) => self.lower_turbofish(it, scope),
            _ => Vec::new(),
        }
    }

    pub(super) fn lower_turbofish(
        &mut self,
        arguments: &syn::AngleBracketedGenericArguments,
        scope: &mut Scope,
    ) -> Vec<Ty> {
        let lower = |argument: &GenericArgument| match argument {
            GenericArgument::Type(ty) => Some(self.lower_type(ty, scope)),
            GenericArgument::Const(_) => Some(Ty::plain()),
            _ => None,
        };
        arguments.args.iter().filter_map(lower).collect()
    }

    /// The type that the first `length` segments name. If more follow, this is an expression's
    /// path, where omitted arguments are inferred and a pointer is not erased.
    pub(super) fn lower_type_path(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        length: usize,
        scope: &mut Scope,
    ) -> Ty {
        let (names, absolute) = (&names(path)[..length], path.leading_colon.is_some());
        let mut owner = None;
        let (mut ty, used) = match (
            qself,
            names.first().and_then(|first| scope.parameter(first)),
        ) {
            (Some(qself), _) => {
                owner =
                    self.trait_named(&names[..qself.position.min(length)], absolute, scope.module);
                (self.lower_type(&qself.ty, scope), qself.position)
            }
            (None, Some(parameter)) => match self.own_associated_type(names, scope) {
                Some(alias) => (self.alias_type(alias), 2),
                None => (parameter, 1),
            },
            (None, None) => {
                let (res, used) = self.resolve(scope.module, names, absolute, Namespace::Type);
                let segment = used
                    .checked_sub(1)
                    .and_then(|index| path.segments.iter().nth(index));
                let args = segment.map_or_else(Vec::new, |segment| {
                    self.lower_arguments(&segment.arguments, scope)
                });
                (self.type_of(res, args, length == path.segments.len()), used)
            }
        };
        for &name in names.iter().skip(used) {
            let owner = owner
                .take()
                .or_else(|| self.trait_declaring(&ty, name, scope));
            ty = Ty::of(Head::Assoc(name, owner), [ty]);
        }
        ty
    }

    /// `Self::Name`, where the impl at hand defines it.
    fn own_associated_type(&self, names: &[Name], scope: &Scope) -> Option<AliasId> {
        let ["Self", name, ..] = names else {
            return None;
        };
        self.type_in(scope.within?, name)
    }

    fn trait_declaring(&self, ty: &Ty, name: Name, scope: &Scope) -> Option<TraitId> {
        let declares = |id: &TraitId| {
            self.associated_types.get(name).is_some_and(|all| {
                all.iter()
                    .any(|alias| self[*alias].owner == Some(Owner::Trait(*id)))
            })
        };
        scope
            .traits
            .iter()
            .filter(|(subject, _)| subject == ty)
            .map(|(_, id)| *id)
            .find(declares)
    }

    pub(super) fn type_of(&mut self, res: Res, args: Vec<Ty>, is_whole: bool) -> Ty {
        match res {
            Res::Adt(adt) if is_whole && matches!(self[adt].role, Role::Transparent) => {
                args.into_iter().next().unwrap_or(Ty::Infer)
            }
            Res::Adt(adt) | Res::Variant(adt, _) => {
                let (generics, module) = (self[adt].generics.clone(), self[adt].module);
                Ty::of(
                    Head::Adt(adt),
                    self.complete(args, &generics, module, is_whole),
                )
            }
            Res::Builder(adt) => Ty::of(
                Head::Derived,
                [self.type_of(Res::Adt(adt), Vec::new(), false)],
            ),
            Res::Builtin(index) => Ty::of(Head::Builtin(index), []),
            Res::Alias(alias) => {
                let (syntax, module) = (self[alias].syntax.clone(), self[alias].module);
                let args = self.complete(args, &syntax.generics, module, is_whole);
                Some(self.alias_type(alias).substitute(&args))
                    .filter(|ty| !ty.is_huge())
                    .unwrap_or(Ty::Unknown)
            }
            Res::Trait(id) => Ty::of(Head::Dyn(id), args),
            Res::External(external) => Ty::of(Head::Foreign(external.path()), args),
            Res::Missing(path) => Ty::of(Head::Missing(path), args),
            Res::Module(_) | Res::Function(_) | Res::Macro(_) => Ty::Unknown,
        }
    }

    /// Fills in omitted generic arguments.
    fn complete(
        &mut self,
        mut args: Vec<Ty>,
        generics: &syn::Generics,
        module: ModuleId,
        use_defaults: bool,
    ) -> Vec<Ty> {
        let mut scope = Scope::of(module);
        scope.declare(generics);
        let params = generics
            .params
            .iter()
            .filter(|param| !matches!(param, syn::GenericParam::Lifetime(_)));
        for param in params.skip(args.len()) {
            args.push(match param {
                syn::GenericParam::Type(syn::TypeParam {
                    default: Some((_, ty)),
                    ..
                }) if use_defaults && self.cache.expanding.len() < MAX_ALIAS_DEPTH => {
                    self.cache.expanding.push(None);
                    let default = self.lower_type(ty, &mut scope).substitute(&args);
                    self.cache.expanding.pop();
                    default
                }
                _ => Ty::Infer,
            });
        }
        args.truncate(scope.generics.len());
        args
    }

    /// What an alias or an associated type stands for, in terms of its owner's parameters.
    pub(crate) fn alias_type(&mut self, alias: AliasId) -> Ty {
        if let Some(ty) = self.cache.aliases.get(&alias) {
            return ty.clone();
        }
        let syntax = self[alias].syntax.clone();
        let Some(ty) = syntax
            .ty
            .as_ref()
            .filter(|_| !self.cache.expanding.contains(&Some(alias)))
        else {
            return Ty::Unknown;
        };
        self.cache.expanding.push(Some(alias));
        let mut scope = self.scope_in(self[alias].owner, self[alias].module);
        scope.declare(&syntax.generics);
        let ty = self.lower_type(ty, &mut scope);
        self.cache.expanding.pop();
        self.cache.aliases.insert(alias, ty.clone());
        ty
    }

    /// The types of [`Adt::fields`](super::Adt::fields), in terms of the type's parameters.
    pub(crate) fn field_types(&mut self, adt: AdtId) -> std::rc::Rc<[Ty]> {
        if let Some(types) = self.cache.fields.get(&adt) {
            return types.clone();
        }
        let mut scope = self.adt_scope(adt);
        let written: Vec<_> = self[adt]
            .fields
            .iter()
            .map(|field| field.ty.clone())
            .collect();
        let types: std::rc::Rc<[Ty]> = written
            .iter()
            .map(|ty| self.lower_type(ty, &mut scope))
            .collect();
        self.cache.fields.insert(adt, types.clone());
        types
    }

    /// The type that `#[resource(inherit = ..)]` names.
    pub(crate) fn inherited(&mut self, adt: AdtId) -> Option<Ty> {
        let Role::Inherits(parent) = self[adt].role.clone() else {
            return None;
        };
        let mut scope = self.adt_scope(adt);
        Some(self.lower_type(&parent, &mut scope))
    }

    pub(super) fn adt_scope(&self, adt: AdtId) -> Scope {
        let mut scope = Scope::of(self[adt].module);
        scope.declare(&self[adt].generics);
        scope.self_ty = Some(Ty::of(
            Head::Adt(adt),
            (0..scope.generics.len()).map(Ty::Param),
        ));
        scope
    }
}
