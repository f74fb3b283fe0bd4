//! Merges permissions into rules as controller-gen does, without adding or losing one.

use super::held::Held;
use crate::permission::{Cause, Need, Object, Origin, Permission};
use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

/// A permission on its way into a rule.
#[derive(Clone, Debug)]
pub(crate) struct Grant {
    pub permission: Permission,
    pub when: Option<String>,
    pub reason: Option<String>,
}

/// A rule of a role. Rules sort as they are written.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rule {
    /// The Helm condition that it depends on.
    pub when: Option<String>,
    pub groups: BTreeSet<String>,
    /// As in a manifest: `pods` or `pods/status`.
    pub resources: BTreeSet<String>,
    pub names: BTreeSet<String>,
    pub urls: BTreeSet<String>,
    pub verbs: BTreeSet<String>,
    /// Each reason, with a verb that it accounts for.
    pub reasons: BTreeSet<(String, String)>,
}

pub(crate) fn merge(grants: impl IntoIterator<Item = Grant>) -> Vec<Rule> {
    let rules = without_redundant(grants.into_iter().collect()).map(Rule::from);
    let rules = join(rules, |rule| &mut rule.verbs);
    let rules = join(rules, |rule| &mut rule.names);
    let rules = join(rules, |rule| &mut rule.resources);
    let rules = join(rules, |rule| &mut rule.groups);
    let mut rules = join(rules, |rule| &mut rule.urls);
    rules.sort();
    rules
}

/// Leaves out what a wider grant, or one without the condition, gives anyway.
fn without_redundant(grants: Vec<Grant>) -> impl Iterator<Item = Grant> {
    let mut held: BTreeMap<Option<String>, Held> = BTreeMap::from([(None, Held::default())]);
    for grant in &grants {
        held.entry(grant.when.clone())
            .or_default()
            .insert(grant.permission.clone());
    }
    grants.into_iter().filter(
        move |Grant {
                  permission, when, ..
              }| {
            let always_held = when.is_some() && held[&None].covers(permission);
            !always_held && !held[when].exceeds(permission)
        },
    )
}

/// Joins the rules that differ in nothing but one list.
fn join(
    rules: impl IntoIterator<Item = Rule>,
    list: fn(&mut Rule) -> &mut BTreeSet<String>,
) -> Vec<Rule> {
    let mut joined: BTreeMap<(Rule, bool), Rule> = BTreeMap::new();
    for mut rule in rules {
        let reasons = mem::take(&mut rule.reasons);
        let items = mem::take(list(&mut rule));
        // An empty list of names means every object, so it joins with no other.
        let into = joined
            .entry((rule.clone(), items.is_empty()))
            .or_insert(rule);
        list(into).extend(items);
        into.reasons.extend(reasons);
    }
    joined.into_values().collect()
}

impl From<&Need> for Grant {
    fn from(need: &Need) -> Self {
        let Origin { cause, reason, .. } = &need.origin;
        Self {
            permission: need.permission.clone(),
            when: need.when.clone(),
            reason: Some(match cause {
                Cause::Call | Cause::Marker => reason.clone(),
                rule if rule.name() == reason => reason.clone(),
                rule => format!("{reason} ({})", rule.name()),
            }),
        }
    }
}

impl From<Permission> for Grant {
    fn from(permission: Permission) -> Self {
        Self {
            permission,
            when: None,
            reason: None,
        }
    }
}

impl From<Grant> for Rule {
    fn from(
        Grant {
            permission,
            when,
            reason,
        }: Grant,
    ) -> Self {
        let mut rule = Rule {
            when,
            ..Rule::default()
        };
        match permission.object {
            Object::Resource { resource, name } => {
                rule.resources.insert(match resource.subresource {
                    Some(subresource) => format!("{}/{subresource}", resource.plural),
                    None => resource.plural,
                });
                rule.groups.insert(resource.group);
                rule.names.extend(name);
            }
            Object::Url(url) => rule.urls.extend([url]),
        }
        rule.reasons
            .extend(reason.map(|reason| (reason, permission.verb.clone())));
        rule.verbs.insert(permission.verb);
        rule
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;
    use rbac_syntax::Resource;

    const VERBS: [&str; 4] = ["get", "list", "patch", "*"];
    const GROUPS: [&str; 3] = ["", "apps", "*"];
    const PLURALS: [&str; 3] = ["pods", "jobs", "*"];
    const URLS: [&str; 5] = ["/metrics", "/logs", "/logs/a", "/logs*", "/logs**"];
    const CONDITIONS: [Option<&str>; 3] = [None, Some(".Values.a"), Some(".Values.b")];

    fn universe() -> Vec<Permission> {
        let mut all = Vec::new();
        for verb in VERBS {
            all.extend(URLS.map(|url| Permission::on_url(verb, url)));
            for main in GROUPS
                .iter()
                .flat_map(|g| PLURALS.map(|p| Resource::new(*g, p)))
            {
                for resource in [main.sub("status"), main] {
                    let any = Permission::on(verb, resource);
                    all.extend([any.clone().named("a"), any.clone().named("b"), any]);
                }
            }
        }
        all
    }

    fn random_grants(rng: &mut Rng, universe: &[Permission]) -> Vec<Grant> {
        // Wildcards swallow most else, so half of the runs go without.
        let wild = rng.bool();
        let pool: Vec<_> = universe
            .iter()
            .filter(|it| wild || !it.has_wildcard())
            .collect();
        let grant = |_| Grant {
            when: CONDITIONS[rng.usize(..6).saturating_sub(3)].map(String::from),
            ..Grant::from(pool[rng.usize(..pool.len())].clone())
        };
        (0..40).map(grant).collect()
    }

    /// The server's matching, written against whole rules so that it shares nothing with merging.
    fn allows(rule: &Rule, request: &Permission) -> bool {
        let has = |list: &BTreeSet<String>, item: &str| list.contains(item) || list.contains("*");
        has(&rule.verbs, &request.verb)
            && match &request.object {
                Object::Url(url) => rule.urls.iter().any(|held| {
                    held == url
                        || held.ends_with('*') && url.starts_with(held.trim_end_matches('*'))
                }),
                Object::Resource { resource, name } => {
                    let suffix = resource.subresource.as_ref().map(|it| format!("/{it}"));
                    let suffix = suffix.unwrap_or_default();
                    has(&rule.groups, &resource.group)
                        && (has(&rule.resources, &format!("{}{suffix}", resource.plural))
                            || rule.resources.contains(&format!("*{suffix}")))
                        && (rule.names.is_empty()
                            || name.as_ref().is_some_and(|name| rule.names.contains(name)))
                }
            }
    }

    #[test]
    fn merging_neither_adds_nor_loses_a_permission() {
        let universe = universe();
        for seed in 0..200 {
            let grants = random_grants(&mut Rng::with_seed(seed), &universe);
            let rules = merge(grants.clone());
            for condition in CONDITIONS {
                let on = |when: &Option<String>| when.is_none() || when.as_deref() == condition;
                for request in &universe {
                    assert_eq!(
                        grants
                            .iter()
                            .any(|it| on(&it.when) && it.permission.covers(request)),
                        rules.iter().any(|it| on(&it.when) && allows(it, request)),
                        "seed {seed}: `{request}` when {condition:?}"
                    );
                }
            }
        }
    }

    #[test]
    fn the_order_of_the_input_does_not_matter() {
        let universe = universe();
        for seed in 0..200 {
            let mut rng = Rng::with_seed(seed);
            let mut grants = random_grants(&mut rng, &universe);
            let rules = merge(grants.clone());
            rng.shuffle(&mut grants);
            assert_eq!(rules, merge(grants), "seed {seed}");
        }
    }

    #[test]
    fn resources_share_a_rule_only_when_their_verbs_agree() {
        let grant = |verb, plural| Grant::from(Permission::on(verb, Resource::new("", plural)));
        let rules = merge([
            grant("get", "services"),
            grant("get", "secrets"),
            grant("list", "pods"),
            grant("get", "pods"),
        ]);
        let shape: Vec<_> = rules
            .iter()
            .map(|it| format!("{:?} {:?}", it.resources, it.verbs))
            .collect();
        assert_eq!(
            shape,
            [
                r#"{"pods"} {"get", "list"}"#,
                r#"{"secrets", "services"} {"get"}"#
            ]
        );
    }
}
