//! Which markers count, and which requests they reach.

use super::{check_each, run};

#[test]
fn a_marker_counts_when_its_code_does() {
    let items = r#"#[rbac(Pod, get)] fn used() {}
        #[rbac(K, list)] fn generic<K>() {}
        struct Context { #[rbac(cache)] roles: Arc<kube::runtime::reflector::Store<Role>> }
        #[derive(CustomResource, Rbac)] #[kube(group = "x.io", version = "v1", kind = "Hen")] #[rbac(delete)] struct HenSpec {}
        enum Mode { #[rbac(Node, get)] Plain, #[rbac(Job, get)] With(u8) }
        #[rbac(watch)] type Secrets = Api<Secret>;
        struct S; #[rbac(Service, get)] impl S { fn a() {} }"#;
    check_each(
        items,
        &[
            ("", ""),
            ("used();", "get pods"),
            (
                "generic::<Pod>(); generic::<Job>();",
                "list pods, list jobs.batch",
            ),
            (
                "let _: Context = foreign::x();",
                "list roles.rbac.authorization.k8s.io, watch roles.rbac.authorization.k8s.io",
            ),
            ("Api::<Hen>::all(c);", "delete hens.x.io"),
            ("Mode::Plain;", "get nodes, get jobs.batch"),
            ("let _: Secrets = Api::all(c);", "watch secrets"),
            ("S::a();", "get services"),
            (
                "foreign::f(#[rbac(Pod, get)] 1, Foreign { #[rbac(Job, get)] a: 1 });",
                "get pods, get jobs.batch",
            ),
            (
                "tokio::select! { _ = x() => { #[cfg_attr(unix, rbac_derive::rbac(Pod, get))] x(); } }",
                "get pods",
            ),
            (
                "tokio::join!(#[rbac(Pod, get)] async {}); tokio::select! { _ = #[rbac(Job, get)] async {} => {} }",
                "get pods, get jobs.batch",
            ),
            ("Foreign { a: #[rbac(Pod, get)] 1 };", "get pods"),
            (
                "use rbac_derive::rbac as permit; #[permit(Pod, get)] fn live() {} #[permit(Job, get)] fn dead() {} live();",
                "get pods",
            ),
            ("#[rbac(String, get)] x();", "bad-marker"),
        ],
    );
}

#[test]
fn a_marker_that_does_not_count_is_idle() {
    let outcome = run(
        "",
        "#[rbac] fn dead() {\n#[rbac(Pod, get)] x(); }\nstruct Dead { #[rbac(get)] api: Api<Pod> }\n#[cfg(test)] #[rbac(Pod, get)] fn test() {}",
    );
    assert_eq!(
        Vec::from_iter(
            outcome
                .analysis
                .trace
                .idle_markers
                .iter()
                .map(|location| location.line())
        ),
        [5, 6]
    );
}

#[test]
fn a_describing_marker_goes_with_its_value_and_into_callees() {
    let items = r#"async fn read(api: &Api<Secret>) { api.get(foreign::x()).await; }
        struct Context { #[rbac(names("tls"))] tls: Api<Secret>, any: Api<Secret> }
        fn context(c: Client) -> Context { Context { tls: Api::all(c.clone()), any: Api::all(c) } }"#;
    check_each(
        items,
        &[
            ("read(&context(c).tls).await;", "get secrets tls"),
            (
                "let Context { tls, .. } = foreign::x(); read(&tls.clone()).await;",
                "get secrets tls",
            ),
            (
                "let x = context(c); read(if y() { &x.tls } else { &x.any }).await;",
                "get secrets tls, get secrets",
            ),
            (
                "#[rbac(names(\"a\"))] let api = Api::all(c); read(&api).await;",
                "get secrets a",
            ),
            (
                "let api = Api::all(c); #[rbac(names(\"a\"))] read(&api).await; api.list(&lp).await;",
                "get secrets a, list secrets",
            ),
            (
                "#[rbac(\"hens.x.io\")] let api = Api::<DynamicObject>::all_with(c, &foreign::x()); api.get(\"n\").await;",
                "get hens.x.io",
            ),
        ],
    );
}

#[test]
fn ignore_drops_what_only_it_reaches() {
    let items = r#"async fn shared(c: &Client) { Api::<Pod>::all(c.clone()).get("n").await; }
        struct Guard(Api<Job>); impl Drop for Guard { fn drop(&mut self) { self.0.get("n"); } }
        #[rbac(ignore = "admin")] async fn install(c: &Client) { shared(c).await; Guard(Api::all(c.clone())); c.send(foreign::x()).await; }"#;
    check_each(
        items,
        &[
            ("install(&c).await;", ""),
            ("install(&c).await; shared(&c).await;", "get pods"),
            ("#[rbac(ignore = \"admin\")] shared(&c).await;", ""),
            (
                "match 1 { #[rbac(ignore = \"admin\")] 1 => shared(&c).await, _ => {} }",
                "",
            ),
        ],
    );
}
