//! A template for a chart that has the helpers which `helm create` writes.

use super::{
    text::{Dialect, scalar},
    yaml::{self, Manifests},
};
use crate::{
    pipeline::Analysis,
    policy::{self, Role},
    project::{Identity, Scope},
};

pub(super) fn render(analysis: &Analysis) -> String {
    let identity = &analysis.identity;
    let manifests = Manifests {
        dialect: Dialect::Template,
        decoration: yaml::map("annotations", &identity.annotations) + &labels(identity),
        install_namespace: Some(action(".Release.Namespace | quote")),
        subject: Some(action(&format!(
            "{} | quote",
            include(identity, "serviceAccountName")
        ))),
    };
    let under = |scope| -> String {
        let needs = analysis.roles.iter().flat_map(|role| role.needs.clone());
        let roles = policy::arrange(needs.collect(), scope, identity);
        roles
            .iter()
            .map(|role| manifests.role(role, &name(role, identity)))
            .collect()
    };
    let (namespaced, cluster) = (under(Scope::Namespaced), under(Scope::Cluster));

    // A fresh chart has no `rbac` in its values, so each key is read with a default.
    let mut text = format!(
        "# Values: .Values.rbac.create (default true), .Values.rbac.namespaced (default {}).\n",
        identity.scope == Scope::Namespaced
    );
    text += &directive("$rbac := .Values.rbac | default dict");
    text += &directive(r#"if dig "create" true $rbac"#);
    if namespaced == cluster {
        text += &cluster;
    } else {
        let default = identity.scope == Scope::Namespaced;
        text += &directive(&format!(r#"if dig "namespaced" {default} $rbac"#));
        text.extend([namespaced, directive("else"), cluster, directive("end")]);
    }
    text + &directive("end")
}

/// Every name starts with the release's, so that two releases can share a cluster.
fn name(role: &Role, identity: &Identity) -> String {
    let fullname = include(identity, "fullname");
    if role.name == identity.name {
        return action(&format!("{fullname} | quote"));
    }
    let own = role
        .name
        .strip_prefix(&format!("{}-", identity.name))
        .unwrap_or(&role.name);
    action(&format!(
        "printf \"%s-%s\" ({fullname}) {} | quote",
        string(own)
    ))
}

/// The user's labels replace those of the chart that have the same key.
fn labels(identity: &Identity) -> String {
    let chart = include(identity, "labels");
    let keys: Vec<_> = identity.labels.keys().map(|key| string(key)).collect();
    if keys.is_empty() {
        return format!(
            "  labels:\n    {}",
            directive(&format!("{chart} | nindent 4"))
        );
    }
    let mut text = "  labels:\n".to_owned();
    let others = format!(
        "range $key, $value := omit ({chart} | fromYaml) {}",
        keys.join(" ")
    );
    text += &format!("    {}", directive(&others));
    text += &format!("    {}: {}\n", action("$key"), action("$value | quote"));
    text += &format!("    {}", directive("end"));
    for (key, value) in &identity.labels {
        text += &format!("    {}: {}\n", scalar(key), scalar(value));
    }
    text
}

fn include(identity: &Identity, helper: &str) -> String {
    format!(
        "include {} .",
        string(&format!("{}.{helper}", identity.name))
    )
}

/// A Go string literal, of which JSON's are a subset.
fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn action(pipeline: &str) -> String {
    ["{{ ", pipeline, " }}"].concat()
}

/// An action on a line of its own, which leaves no blank line behind.
fn directive(pipeline: &str) -> String {
    ["{{- ", pipeline, " }}\n"].concat()
}
