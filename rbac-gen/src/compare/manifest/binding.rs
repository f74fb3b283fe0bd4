//! Bindings and their subjects, as manifests have them.

use super::{Dialect, Role, RoleRef, yaml::Node};
use crate::{compare::account::Account, diagnostic::Diagnostic, location::Location};

pub(in crate::compare) struct Binding {
    /// `ClusterRoleBinding` rather than `RoleBinding`.
    pub cluster: bool,
    /// A RoleBinding without one is in the namespace that it is installed in.
    pub namespace: Option<String>,
    pub role: RoleRef,
    /// Where it names the role.
    pub location: Location,
    /// Those that can stand for a ServiceAccount.
    pub subjects: Vec<Subject>,
}

pub(in crate::compare) enum Subject {
    /// One account, or with no name all those in a namespace.
    Account(Account),
    /// A group that holds every account.
    Everyone,
}

impl Binding {
    pub(super) fn read(node: Node, cluster: bool, dialect: Dialect) -> Result<Self, Diagnostic> {
        let namespace = node.get("metadata.namespace").optional()?;
        let namespace = namespace.filter(|_| !cluster);
        let role = node.get("roleRef");
        let role_is_cluster = match role.get("kind").optional()? {
            Some(kind) if dialect == Dialect::Kubernetes => kind == "ClusterRole",
            // OpenShift goes by whether the reference has a namespace.
            _ => role.get("namespace").optional()?.is_none() && role.get("kind").text() != "Role",
        };

        let (users, groups) = (node.get("userNames"), node.get("groupNames"));
        let mut subjects = Vec::new();
        // OpenShift ignores `subjects` when either of its older fields is set.
        if dialect == Dialect::OpenShift && !(users.is_null() && groups.is_null()) {
            subjects.extend(users.strings()?.iter().filter_map(|u| Subject::user(u)));
            subjects.extend(groups.strings()?.iter().filter_map(|g| Subject::group(g)));
        } else {
            for subject in node.get("subjects").mappings()? {
                subjects.extend(Subject::read(subject, namespace.as_deref())?);
            }
        }
        Ok(Self {
            cluster,
            namespace,
            role: RoleRef {
                cluster: role_is_cluster,
                name: role.get("name").string()?,
            },
            location: role.get("name").location(),
            subjects,
        })
    }

    pub(super) fn in_bundle(role: &Role, account: Account) -> Self {
        Self {
            cluster: role.id.cluster,
            namespace: None,
            role: role.id.clone(),
            location: role.location.clone(),
            subjects: vec![Subject::Account(account)],
        }
    }
}

impl Subject {
    fn read(node: Node, binding_namespace: Option<&str>) -> Result<Option<Self>, Diagnostic> {
        let name = node.get("name").string()?;
        Ok(match node.get("kind").string()?.as_str() {
            "ServiceAccount" => Some(Self::Account(Account {
                name: Some(name),
                namespace: (node.get("namespace").optional()?)
                    .or(binding_namespace.map(str::to_owned)),
            })),
            "User" | "SystemUser" => Self::user(&name),
            "Group" | "SystemGroup" => Self::group(&name),
            _ => None,
        })
    }

    fn user(name: &str) -> Option<Self> {
        Account::from_user(name).map(Self::Account)
    }

    fn group(name: &str) -> Option<Self> {
        if matches!(name, "system:authenticated" | "system:serviceaccounts") {
            return Some(Self::Everyone);
        }
        Some(Self::Account(Account {
            name: None,
            namespace: Some(name.strip_prefix("system:serviceaccounts:")?.to_owned()),
        }))
    }
}
