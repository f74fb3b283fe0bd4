use super::{Program, program};

const HELPERS: &str = r#"
fn role(name: &str, verb: &str) -> Role {
    let rule = PolicyRule {
        api_groups: Some(vec!["".into()]),
        resources: Some(vec!["pods/log".into()]),
        verbs: vec![verb.into()],
        ..Default::default()
    };
    Role { metadata: named(name), rules: Some(vec![rule]) }
}
fn binding(kind: &str, name: &str) -> RoleBinding {
    let role_ref = RoleRef { kind: kind.into(), name: name.into(), ..Default::default() };
    RoleBinding { metadata: named("b"), role_ref, subjects: None }
}
"#;

fn writes(body: &str) -> Program {
    let apis = "let (roles, bindings) = (here::<Role>(&client), here::<RoleBinding>(&client));";
    program(&format!("{apis}\n{body}")).above(HELPERS)
}

fn role_and_binding(role: &str, binding: &str) -> Program {
    writes(&format!(
        "roles.create(&post, &role({role})).await;\nbindings.create(&post, &binding({binding})).await;"
    ))
}

const BOTH: [&str; 3] = ["create rolebindings", "create roles", "get pods/log"];

#[test]
fn a_role_that_the_program_writes_needs_its_rules_and_no_bind() {
    role_and_binding(r#""a", "get""#, r#""Role", "a""#).grants(&BOTH);
    role_and_binding(r#"&input(), "get""#, r#""Role", &input()"#).grants(&BOTH);
}

#[test]
fn any_other_role_needs_bind_by_name() {
    for (role, binding, bind) in [
        (r#""a", "get""#, r#""Role", "b""#, "bind roles b"),
        (
            r#""a", "get""#,
            r#""ClusterRole", "a""#,
            "bind clusterroles a",
        ),
        (r#"&input(), "get""#, r#""Role", "a""#, "bind roles a"),
    ] {
        role_and_binding(role, binding).grants(&[&BOTH[..], &[bind]].concat());
    }
}

#[test]
fn reading_deleting_or_finalizing_delegates_nothing() {
    writes(r#"roles.get("a").await; bindings.delete("a", &Default::default()).await;"#)
        .grants(&["delete rolebindings", "get roles"]);
    writes("roles.create(&post, &Role::default()).await;").grants(&["create roles"]);
    writes(r#"bindings.patch("a", &params, &Patch::Merge(json!({ "metadata": { "finalizers": null } }))).await;"#)
        .run()
        .grants(&["patch rolebindings"])
        .reports(&["own-namespace-finalizer"]);
}

#[test]
fn what_is_not_spelt_out_is_unresolved() {
    for (write, sent) in [
        (r#"roles.create(&post, &role("a", "*"))"#, "create roles"),
        (
            r#"roles.create(&post, &role("a", &input()))"#,
            "create roles",
        ),
        (
            "roles.create(&post, &serde_json::from_str(&input()).unwrap())",
            "create roles",
        ),
        (
            r#"bindings.create(&post, &binding("ClusterRole", &input()))"#,
            "create rolebindings",
        ),
        (
            "bindings.create(&post, &serde_json::from_str(&input()).unwrap())",
            "create rolebindings",
        ),
    ] {
        writes(&format!("{write}.await;"))
            .run()
            .grants(&[sent])
            .reports(&["unresolved-delegation"]);
    }
}

#[test]
fn a_role_behind_a_dynamic_api_is_unresolved() {
    program(
        "#[rbac(ClusterRole)] let api = Api::<DynamicObject>::all_with(client, &any_kind());
        api.create(&post, &serde_json::from_str(&input()).unwrap()).await;",
    )
    .run()
    .grants(&["create clusterroles"])
    .reports(&["unresolved-delegation"]);
}

#[test]
fn a_patch_is_checked_against_the_whole_role() {
    let label = r#"roles.patch("a", &params, &Patch::Merge(json!({ "metadata": { "labels": {} } }))).await;"#;
    writes(label)
        .run()
        .grants(&["patch roles"])
        .reports(&["unresolved-delegation"]);
    writes(&format!(
        r#"roles.create(&post, &role("a", "get")).await; {label}"#
    ))
    .grants(&["create roles", "get pods/log", "patch roles"]);

    let subjects =
        r#"bindings.patch("b", &params, &Patch::Merge(json!({ "subjects": [] }))).await;"#;
    writes(subjects)
        .run()
        .grants(&["patch rolebindings"])
        .reports(&["unresolved-delegation"]);
}

#[test]
fn escalate_settles_a_role_but_does_not_bind_it() {
    let wild = || role_and_binding(r#""a", "*""#, r#""Role", "a""#);
    wild().above("#[rbac(Role, escalate)]").grants(&[
        "bind roles a",
        "create rolebindings",
        "create roles",
        "escalate roles",
    ]);
    wild()
        .above(r#"#[rbac("pods/log", verbs = "*")]"#)
        .grants(&["* pods/log", "create rolebindings", "create roles"]);
    for too_little in [
        "ClusterRole, escalate",
        r#"Role, escalate, names("a")"#,
        "Role, bind",
        r#"Role, escalate, namespace = "elsewhere""#,
    ] {
        wild()
            .above(&format!("#[rbac({too_little})]"))
            .run()
            .reports(&["unresolved-delegation"]);
    }
}

#[test]
fn a_marker_cannot_narrow_a_rule_that_is_handed_out() {
    let marked = |options: &str| {
        program(r#"Api::<Role>::namespaced(client, "a").create(&post, &role("a", "get")).await;"#)
            .above(HELPERS)
            .marker(&format!(r#""pods", {options}"#))
    };
    marked(r#"names("x"), namespace = "a""#).grants(&["create roles", "get pods/log in a"]);
    marked(r#"namespace = "b""#)
        .run()
        .reports(&["contradiction"]);
}

#[test]
fn bind_on_every_role_settles_a_run_time_name() {
    writes(r#"#[rbac(ClusterRole, bind)] bindings.create(&post, &binding("ClusterRole", &input())).await;"#)
        .grants(&["bind clusterroles", "create rolebindings"]);
}
