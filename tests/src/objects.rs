//! The administrator's requests, on objects of any kind written as JSON.

use crate::{ControlPlane, wait_until};
use anyhow::{Context, Result};
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, TypeMeta},
};
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU32, Ordering};

/// Enough of an object to find it by, plus the top-level `fields`.
///
/// `name` is `NAMESPACE/NAME` for a namespaced object.
pub fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = api_version.into();
    fields["kind"] = kind.into();
    match name.split_once('/') {
        Some((namespace, name)) => {
            fields["metadata"]["namespace"] = namespace.into();
            fields["metadata"]["name"] = name.into();
        }
        None => fields["metadata"]["name"] = name.into(),
    }
    fields
}

/// The objects in a YAML text.
pub fn documents(yaml: &str) -> Result<Vec<Value>> {
    Ok(serde_saphyr::from_multiple(yaml)?)
}

impl ControlPlane {
    /// Creates or updates an object, and gives it back as stored. A CRD is ready for use on return.
    pub async fn apply(&self, object: &Value) -> Result<Value> {
        let (api, name) = self.locate(object)?;
        let params = PatchParams::apply("test").force().validation_strict();
        let stored = api.patch(name, &params, &Patch::Apply(object)).await;
        let stored = stored.with_context(|| format!("applying {object}"))?;
        if object["kind"] == "CustomResourceDefinition" {
            wait_until("the CRD is established", async || {
                self.has_condition(object, "Established", "True").await
            })
            .await?;
        }
        Ok(serde_json::to_value(stored)?)
    }

    /// The stored object of that kind and name, or null.
    pub async fn get(&self, object: &Value) -> Result<Value> {
        let (api, name) = self.locate(object)?;
        Ok(serde_json::to_value(api.get_opt(name).await?)?)
    }

    /// Whether an object of that kind and name is stored.
    pub async fn exists(&self, object: &Value) -> Result<bool> {
        Ok(!self.get(object).await?.is_null())
    }

    /// Whether the stored object's status has the condition `name`, with that `status`.
    pub async fn has_condition(&self, object: &Value, name: &str, status: &str) -> Result<bool> {
        let stored = self.get(object).await?;
        let conditions = stored["status"]["conditions"].as_array();
        let mut conditions = conditions.into_iter().flatten();
        Ok(conditions.any(|it| it["type"] == name && it["status"] == status))
    }

    /// Sends a merge patch, to the status subresource if it has a `status`.
    pub async fn patch(&self, object: &Value, patch: Value) -> Result<()> {
        let (api, name) = self.locate(object)?;
        let params = PatchParams::default();
        match patch.get("status") {
            Some(_) => {
                api.patch_status(name, &params, &Patch::Merge(&patch))
                    .await?
            }
            None => api.patch(name, &params, &Patch::Merge(&patch)).await?,
        };
        Ok(())
    }

    /// Asks for an object's deletion, if it exists.
    pub async fn delete(&self, object: &Value) -> Result<()> {
        let (api, name) = self.locate(object)?;
        api.delete_opt(name, &<_>::default()).await?;
        Ok(())
    }

    /// The answer to a SubjectAccessReview with this `spec`.
    pub async fn allows(&self, spec: Value) -> Result<bool> {
        let review = json!({ "spec": spec });
        let review = object("authorization.k8s.io/v1", "SubjectAccessReview", "", review);
        let (api, _) = self.locate(&review)?;
        let review = DynamicObject::deserialize(&review)?;
        let answer = api.create(&<_>::default(), &review).await?;
        Ok(answer.data["status"]["allowed"] == true)
    }

    /// Waits until the authorizer has seen every change to roles and bindings so far.
    ///
    /// It caches each of the four kinds in the order of their changes, so it is enough to change
    /// one more object of each kind and wait for the effect.
    pub async fn settle(&self) -> Result<()> {
        static ROUND: AtomicU32 = AtomicU32::new(0);
        const VERSION: &str = "rbac.authorization.k8s.io/v1";
        let round = ROUND.fetch_add(1, Ordering::Relaxed);
        for (kind, name) in [("ClusterRole", "settle"), ("Role", "kube-system/settle")] {
            let word = format!("{kind}-{round}");
            let role = json!({
                "rules": [{ "apiGroups": [""], "resources": ["nothing"], "verbs": [word] }],
            });
            let binding = json!({
                "roleRef": { "kind": kind, "name": "settle" },
                "subjects": [{ "kind": "User", "name": word }],
            });
            self.apply(&object(VERSION, kind, name, role)).await?;
            let binding = object(VERSION, &format!("{kind}Binding"), name, binding);
            self.apply(&binding).await?;
            let review = json!({
                "user": word,
                "resourceAttributes": { "namespace": "kube-system", "resource": "nothing", "verb": word },
            });
            wait_until("the authorizer has caught up", async || {
                self.allows(review.clone()).await
            })
            .await?;
        }
        Ok(())
    }

    fn locate<'a>(&self, object: &'a Value) -> Result<(Api<DynamicObject>, &'a str)> {
        let kind = GroupVersionKind::try_from(TypeMeta::deserialize(object)?)?;
        let resource = ApiResource::from_gvk(&kind);
        let api = match object["metadata"]["namespace"].as_str() {
            Some(namespace) => Api::namespaced_with(self.client(), namespace, &resource),
            None => Api::all_with(self.client(), &resource),
        };
        Ok((api, object["metadata"]["name"].as_str().context("no name")?))
    }
}
