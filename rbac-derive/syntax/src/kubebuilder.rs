//! kubebuilder's `groups` and `resources`, which attributes and comments share.

use crate::Resource;

/// `resource`, which may be `plural/subresource`, in each of `groups`.
pub(crate) fn in_groups(resource: &str, groups: &[String]) -> Vec<Resource> {
    let in_group = |group: &String| {
        let group = if group == "core" { "" } else { group };
        match resource.split_once('/') {
            Some((plural, subresource)) => Resource::new(group, plural).sub(subresource),
            None => Resource::new(group, resource),
        }
    };
    groups.iter().map(in_group).collect()
}

/// What is wrong with one resource multiplied out. `groups=core;apps,resources=pods;deployments`
/// is idiomatic, so it is enough that one of the groups may have it.
pub(crate) fn mistake(resources: &[Resource]) -> Option<String> {
    let mistakes: Option<Vec<_>> = resources.iter().map(Resource::mistake).collect();
    mistakes?.into_iter().next()
}
