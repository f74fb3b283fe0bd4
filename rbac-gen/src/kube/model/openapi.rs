// k8s-openapi, apart from its kinds, which come from a table.

use crate::std::*;

pub struct NamespaceResourceScope;
pub struct ClusterResourceScope;

pub trait Resource {
    const GROUP: String = describe::<Self>(()).group;
    const VERSION: String = describe::<Self>(()).version;
    const API_VERSION: String = describe::<Self>(()).api_version;
    const KIND: String = describe::<Self>(()).kind;
    const URL_PATH_SEGMENT: String = describe::<Self>(()).plural;
    type Scope;
}
impl<K: crate::kube::Resource> Resource for K {}

pub struct ObjectMeta {
    name: Option<String>,
    namespace: Option<String>,
    labels: Option<HashMap<String, String>>,
    annotations: Option<HashMap<String, String>>,
    finalizers: Option<Vec<String>>,
    owner_references: Option<Vec<OwnerReference>>,
}

pub struct OwnerReference {}
impl OwnerReference {
    fn within(self, namespace: _) -> ObjectReference { ObjectReference { namespace, ..self } }
}

pub struct ObjectReference {}
impl ObjectReference {
    fn within(self, namespace: _) -> Self { Self { namespace, ..self } }
}

pub struct LocalObjectReference {}
impl LocalObjectReference {
    fn within(self, namespace: _) -> Self { Self { namespace, ..self } }
}

/// The `ApiResource` of `K`, which is `dynamic` itself when `K` has no fixed kind.
#[intrinsic]
fn describe<K>(dynamic: _) -> crate::kube::ApiResource {}
