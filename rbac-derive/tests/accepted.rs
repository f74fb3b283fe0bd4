//! Markers compile wherever they may stand, draw no warning, and leave the program as it was.

#![deny(warnings)]

use async_trait::async_trait;
use rbac_derive::{Rbac, rbac};

// Only markers use these imports.
use kinds::{Deployment, Pod};

#[expect(dead_code, reason = "a marker names a type without building it")]
mod kinds {
    pub struct Deployment;
    pub struct Job;
    pub struct Pod;
    pub struct Secret;
}

#[derive(Rbac)]
#[rbac(cache, finalizer)]
#[rbac(Deployment, Self, K, apply, owner = Self)]
struct Context<'a, K: Copy, const N: usize = 1>
where
    K: Default,
{
    #[rbac(names("tls"), namespace = "certs")]
    #[cfg_attr(all(), rbac(Pod, get))]
    values: &'a [K; N],
}

#[derive(Debug, PartialEq, Rbac)]
enum Backend {
    #[rbac(Pod, get)]
    Pods(#[rbac(cache)] u8),
}

#[rbac(Pod, list)]
struct WithoutDerive {
    #[rbac(Deployment, get)]
    value: u8,
    #[cfg(any())]
    #[rbac(Absent, get)]
    absent: u8,
}

#[rbac(Pod, watch)]
type Alias<T> = Vec<T>;

#[test]
fn types() {
    let values: Alias<u8> = Context { values: &[1] }.values.to_vec();
    let value = WithoutDerive { value: values[0] }.value;
    assert_eq!(Backend::Pods(value), Backend::Pods(1));
}

#[rbac(K, Self, get)]
impl<K: Copy + Default> Context<'_, K> {
    #[cfg(any())]
    fn absent() {}

    #[rbac(L, list)]
    const fn first<L>(&self) -> K {
        #[rbac(K, L, watch)]
        self.values[0]
    }
}

#[test]
fn impls_and_generics() {
    assert_eq!(Context { values: &[7] }.first::<()>(), 7);
}

#[test]
#[rbac]
fn statements_and_expressions() {
    #[rbac(Pod, get)]
    let mut total = 1;
    #[rbac(Pod, get)]
    {
        use kinds::Job;
        #[rbac(Job, get)]
        for step in [2, 3] {
            #[rbac(Job, delete)]
            total += step;
        }
    }
    let double = |value: u8| {
        #[rbac_derive::rbac(kinds::Secret, get)]
        u8::saturating_mul(value, 2)
    };
    fn nested<K>() -> u8 {
        #[rbac(K, get)]
        1
    }
    let total = match total {
        #[cfg(any())]
        #[rbac(Absent, get)]
        0 => 0,
        #[rbac(Pod, get)]
        other => {
            double(
                #[rbac(Pod, list)]
                other,
            ) + nested::<()>()
        }
    };
    #[rbac(ignore = "only a test")]
    assert_eq!(total, 13);
}

#[test]
#[rbac]
fn conditions() {
    #[cfg(any())]
    #[rbac(Absent, get)]
    let value = 0;
    #[cfg_attr(any(), rbac(Absent, get))]
    #[cfg_attr(all(), cfg_attr(any(), rbac(Absent, get)), rbac(Pod, get))]
    let value = 1;
    // The marker goes, and the attribute beside it stays.
    #[cfg_attr(all(), rbac(Pod, get), cfg(any()))]
    let value = 2;
    assert_eq!(value, 1);
}

macro_rules! marked {
    ($name:ident, $kind:ty, $resource:literal, $verb:ident) => {
        #[rbac($kind, $resource, $verb, reason = $resource)]
        fn $name() -> u8 {
            #[rbac($kind, $verb, owner = $kind)]
            1
        }
    };
}
marked!(from_macro, Pod, "secrets", get);

#[tokio::test]
#[rbac]
async fn macros() {
    macro_rules! local {
        ($kind:ty) => {{
            #[rbac($kind, get)]
            from_macro()
        }};
    }
    let (one, two) = tokio::join!(
        #[rbac(Pod, get)]
        async {
            local!(Pod)
        },
        async { 2 }
    );
    let sum = tokio::select! {
        three = #[rbac(Pod, list)] async { 3 } => {
            use kinds::Job;
            #[rbac(Job, get)]
            let sum = one + two + three;
            sum * 2
        }
    };
    assert_eq!(sum, 12);
}

#[async_trait]
trait Step {
    #[rbac(Self, get)]
    async fn provided(&self) -> u8 {
        #[rbac(Pod, get)]
        1
    }

    async fn run(&self) -> u8;
}

#[async_trait]
#[rbac(Pod, get)]
impl Step for u8 {
    #[tracing::instrument]
    #[rbac(Self, list)]
    async fn run(&self) -> u8 {
        #[rbac(Pod, get)]
        self.provided().await
    }
}

#[rbac(Pod, get)]
#[async_trait]
impl Step for u16 {
    #[rbac(Self, list)]
    #[tracing::instrument]
    async fn run(&self) -> u8 {
        #[rbac(Pod, get)]
        self.provided().await
    }
}

#[async_trait]
impl Step for u32 {
    #[rbac(Self, list)]
    #[tracing::instrument]
    async fn run(&self) -> u8 {
        #[rbac(Pod, get)]
        self.provided().await
    }
}

#[rbac(Pod, get)]
#[tokio::main]
#[tracing::instrument]
async fn marker_first() -> u8 {
    #[rbac(Pod, list)]
    let one = 0_u8.run().await;
    #[rbac(Pod, list)]
    u8::saturating_add(one, 0_u32.run().await)
}

#[tracing::instrument]
#[tokio::main]
#[rbac(Pod, get)]
async fn marker_last() -> u8 {
    #[rbac(Pod, list)]
    0_u16.run().await
}

#[test]
fn other_attribute_macros_in_either_order() {
    assert_eq!((marker_first(), marker_last()), (2, 1));
}
