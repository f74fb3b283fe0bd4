use super::program;
use crate::project::OwnerReferences;

const DYNAMIC: &str =
    "let api = Api::<DynamicObject>::default_namespaced_with(client.clone(), &any_kind());";
const RAW: &str = "client.request_text(serde_json::from_str(&input()).unwrap()).await;";

#[test]
fn usages_expand() {
    let marked = |marker: &str| program("").above(&format!("#[rbac({marker})]"));
    marked("Pod, cache").grants(&["list pods", "watch pods"]);
    marked("Pod, apply").grants(&["create pods", "patch pods"]);
    marked(r#"Pod, apply, subresource = "status""#).grants(&["patch pods/status"]);
    marked("Cache, finalizer").grants(&["patch caches.example.com"]);
    marked("recorder").grants(&["create events.events.k8s.io", "patch events.events.k8s.io"]);
    marked(r#"get, urls("/metrics")"#).grants(&["get /metrics"]);
    marked(r#"leader_election = "lock""#).grants(&[
        "create leases.coordination.k8s.io",
        "get leases.coordination.k8s.io lock",
        "patch leases.coordination.k8s.io lock",
        "update leases.coordination.k8s.io lock",
    ]);
}

#[test]
fn a_granting_markers_owner_follows_the_setting() {
    let under = |setting| {
        program("")
            .above("#[rbac(Pod, create, owner = Cache)]")
            .set(|it| it.owner_references = setting)
    };
    under(OwnerReferences::Full).grants(&[
        "create pods",
        "delete pods",
        "update caches.example.com/finalizers",
    ]);
    under(OwnerReferences::Exact).grants(&["create pods", "update caches.example.com/finalizers"]);
    under(OwnerReferences::Off).grants(&["create pods"]);
}

#[test]
fn kubebuilder_comments_keep_their_roles() {
    program(
        r#"
        // +kubebuilder:rbac:groups=core;apps,resources=*,verbs=get
        // +kubebuilder:rbac:groups="",resources=secrets,verbs=get,namespace=certs
        //+kubebuilder:rbac:groups=batch,resources=jobs,resourceNames=a,verbs=*,roleName=jobs
        // +kubebuilder:rbac:urls=/metrics,verbs=get
        "#,
    )
    .grants(&[
        "get *",
        "get *.apps",
        "get secrets in certs",
        "* jobs.batch a as jobs",
        "get /metrics",
    ]);
}

#[test]
fn granting_silences_nothing_unless_it_covers() {
    let marked = |marker: &str| program(&format!("#[rbac({marker})]\n{RAW}"));
    marked("Pod, get")
        .run()
        .grants(&["get pods"])
        .reports(&["unresolved-request"]);
    marked("Pod, get, covers").grants(&["get pods"]);
    program(RAW)
        .above("#[rbac(Pod, get, covers)]")
        .grants(&["get pods"]);
    program(&format!("#[rbac(Pod, get, covers)]\n{RAW}\n{RAW}"))
        .run()
        .reports(&["unresolved-request"]);
}

#[test]
fn targets_name_run_time_kinds_and_leave_the_verbs_to_the_code() {
    let apply =
        r#"api.patch("a", &params, &Patch::Apply(json!({}))).await; api.get_status("a").await;"#;
    program(&format!(r#"#[rbac(Pod, "jobs.batch")] {DYNAMIC} {apply}"#)).grants(&[
        "create jobs.batch",
        "get jobs.batch/status",
        "patch jobs.batch",
        "create pods",
        "get pods/status",
        "patch pods",
    ]);
    program(&format!(
        r#"#[rbac(Pod, namespace)] {DYNAMIC} api.get("a").await;"#
    ))
    .grants(&["get pods in home"]);
}

#[test]
fn a_marker_that_selects_is_not_taken_to_name_a_kind() {
    let body = format!(r#"here::<Secret>(&client).get("a").await; {DYNAMIC} api.get("a").await;"#);
    for program in [
        program(&body).above("#[rbac(Secret, namespace)]"),
        program(&body).marker(r#""secrets", namespace"#),
    ] {
        program
            .run()
            .grants(&["get secrets in home"])
            .reports(&["unresolved-request"]);
    }
}

#[test]
fn a_field_confines_the_requests_made_through_it() {
    program(
        r#"let context = Context { tls: Api::namespaced(client.clone(), &input()), other: here(&client) };
        context.tls.get(&input()).await;
        context.other.delete("a", &Default::default()).await;"#,
    )
    .above(r#"#[derive(Rbac)] struct Context { #[rbac(names("tls"), namespace = "certs")] tls: Api<Secret>, other: Api<Secret> }"#)
    .grants(&["delete secrets", "get secrets tls in certs"]);
}

#[test]
fn targets_and_only_select() {
    let body = r#"let pods = here::<Pod>(&client);
        pods.get("a").await; pods.get_status("a").await; pods.create(&post, &Pod::default()).await;
        here::<Secret>(&client).get("a").await;"#;
    program(body)
        .above(r#"#[rbac(Pod, names("a"), only(get))]"#)
        .grants(&[
            "create pods",
            "get pods a",
            "get pods/status a",
            "get secrets",
        ]);
    program(body)
        .above(r#"#[rbac("pods/status", Secret, role = "extra", when = ".Values.a")]"#)
        .grants(&[
            "create pods",
            "get pods",
            "get pods/status as extra when .Values.a",
            "get secrets as extra when .Values.a",
        ]);
}

#[test]
fn the_nearest_marker_wins_and_equals_add_up() {
    program(
        r#"#[rbac(namespace = "a")] #[rbac(namespace = "b")]
        let pods = here::<Pod>(&client);
        pods.get("x").await;
        here::<Secret>(&client).get("x").await;"#,
    )
    .above(r#"#[rbac(namespace = "c", names("x"))]"#)
    .marker(r#"namespace = "d", role = "r""#)
    .grants(&[
        "get pods x in a as r",
        "get pods x in b as r",
        "get secrets x in c as r",
    ]);
}

#[test]
fn what_is_inferred_is_confined_too_but_an_owner_keeps_its_own_name_and_scope() {
    program(
        r#"let mut pod = Pod { metadata: owned(Node::default().owner_ref(&()).unwrap()), ..Default::default() };
        pod.owner_references_mut().push(Deployment::default().owner_ref(&()).unwrap());
        #[rbac(names("a"), namespace)]
        here::<Pod>(&client).patch("a", &params, &Patch::Apply(&pod)).await;"#,
    )
    .grants(&[
        "create pods a in home", "delete pods a in home", "patch pods a in home",
        "update deployments.apps/finalizers in home", "update nodes/finalizers",
    ]);
}

#[test]
fn an_owner_goes_to_the_writes_that_lack_one() {
    let plain = "here::<Service>(&client).create(&post, &Service::default()).await;";
    let owned = "let pod = Pod { metadata: owned(OwnerReference { kind: input(), ..Default::default() }), ..Default::default() };
        here::<Pod>(&client).create(&post, &pod).await;";
    let finalizers = "update caches.example.com/finalizers";
    program(&format!("{plain}{owned}"))
        .above("#[rbac(owner = Cache)]")
        .grants(&["create pods", "create services", "delete pods", finalizers]);
    program(plain).above("#[rbac(owner = Cache)]").grants(&[
        "create services",
        "delete services",
        finalizers,
    ]);
}

#[test]
fn provable_contradictions_are_errors() {
    for (marker, request) in [
        (
            r#"names("a")"#,
            "here::<Pod>(&client).create(&post, &Pod::default())",
        ),
        (
            r#"names("a")"#,
            "here::<Pod>(&client).list(&ListParams::default())",
        ),
        (
            r#"names("a")"#,
            "here::<Pod>(&client).delete_collection(&Default::default(), &ListParams::default())",
        ),
        (r#"names("a")"#, r#"here::<Pod>(&client).get("b")"#),
        (
            "namespace",
            "Api::<Pod>::all(client).list(&ListParams::default())",
        ),
        ("namespace", r#"Api::<Node>::all(client).get("a")"#),
        (
            r#"namespace = "a""#,
            r#"Api::<Pod>::namespaced(client, "b").get("a")"#,
        ),
    ] {
        program(&format!("#[rbac({marker})] {request}.await;"))
            .run()
            .reports(&["contradiction"]);
    }
}

#[test]
fn a_name_in_the_url_or_a_field_selector_matches() {
    program(
        r#"#[rbac(names("a"))] let pods = here::<Pod>(&client);
        pods.list(&ListParams::default().fields("metadata.name=a")).await;
        pods.evict(&input(), &Default::default()).await;"#,
    )
    .grants(&["create pods/eviction a", "list pods a"]);
}

#[test]
fn a_granted_name_that_may_never_match_is_a_warning() {
    let marked = |marker: &str| program("").above(&format!("#[rbac(Pod, {marker})]")).run();
    for marker in [
        r#"create, names("a")"#,
        r#"deletecollection, names("a")"#,
        r#"watch, names("a")"#,
        r#"get, names("a*")"#,
    ] {
        marked(marker).reports(&["ineffective-name"]);
    }
    marked(r#"apply, names("a")"#).reports(&[]);
}

#[test]
fn a_marker_without_effect_is_idle() {
    let idle = |marker: &str| {
        program(r#"here::<Pod>(&client).get("a").await;"#)
            .above(marker)
            .run()
            .idle_markers
    };
    assert_eq!(
        idle(
            "#[rbac(Secret, namespace)] #[rbac(namespace, only(list))] #[rbac(covers)] #[rbac(owner = Cache)]"
        ),
        4
    );
    assert_eq!(
        idle("#[rbac(Pod)] #[rbac(Pod, namespace)] #[rbac(Secret, get, covers)]"),
        0
    );
}
