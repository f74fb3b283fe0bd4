//! `[package.metadata.rbac]`, and the flags that win over it.

use crate::support::{Outcome, Project, get, program};

fn with(settings: &str) -> Project {
    Project::new(&program(&get("Pod"))).settings(settings)
}

#[test]
fn each_mistake_is_shown_in_the_manifest_with_its_fix() {
    for (settings, expected) in [
        ("ouput = 'x'", "did you mean `output`?"),
        ("service_account = 'x'", "did you mean `service-account`?"),
        ("scope = 'namespace'", "did you mean `namespaced`?"),
        (
            "owner-references = false",
            "choose from `exact`, `full` and `off`",
        ),
        ("name = 3", "expected a string, found integer"),
        ("name = ''", "cannot be empty"),
        ("namespace = 'Operators'", "lower-case"),
        ("no-default-features = 'yes'", "expected `true` or `false`"),
        ("bin = 'operater'", "did you mean `operator`?"),
        ("features = ['tls']", "there is no feature `tls`"),
        ("header-file = 'absent.txt'", "absent.txt"),
        (
            "labels = { app.kubernetes = 'x' }",
            "put a key with dots in quotes",
        ),
        ("labels = { version = 1 }", "put the value in quotes"),
        ("never = ['delete deployments']", "deployments.apps"),
        (
            "lints = { unused-markers = 'allow' }",
            "did you mean `unused-marker`?",
        ),
        (
            "lints = { unresolved-request = 'allow' }",
            "changes only warnings",
        ),
        (
            "lints = { unused-marker = 'error' }",
            "choose from `allow`, `deny` and `warn`",
        ),
        ("resources = { Zone = 'zones.example.com' }", "write it as"),
        (
            "resources = { Zone = { namespaced = true } }",
            "`resource` is missing",
        ),
        ("identities = { bin = 'operator' }", "double brackets"),
        ("identities = [{ nmae = 'x' }]", "did you mean `name`?"),
        (
            "identities = [{ identities = [] }]",
            "cannot hold `identities`",
        ),
    ] {
        with(settings)
            .run(&[])
            .exits(2)
            .says("error[bad-setting]")
            .says("Cargo.toml:10:")
            .says(expected);
    }
}

#[test]
fn all_mistakes_are_reported_at_once() {
    with("nmae = 'x'\nformat = 'yml'")
        .run(&[])
        .exits(2)
        .says("Cargo.toml:10:1")
        .says("Cargo.toml:11:10");
}

#[test]
fn a_table_named_after_the_tool_is_not_ignored() {
    with("")
        .manifest("[package.metadata.rbac-gen]\nname = 'x'")
        .run(&[])
        .exits(2)
        .says("[package.metadata.rbac]");
}

#[test]
fn a_manifest_saved_on_windows_reads_the_same() {
    let project = with("name = 'backup'\noutput = 'deploy\\role.yaml'");
    project.write(
        "Cargo.toml",
        format!(
            "\u{feff}{}",
            project.read("Cargo.toml").replace('\n', "\r\n")
        ),
    );
    project.run(&[]).exits(0).says("Wrote deploy/role.yaml");
    assert!(project.read("deploy/role.yaml").contains("name: backup"));
}

#[test]
fn flags_win() {
    let project = with(
        "name = 'set'\nformat = 'json'\noutput = 'role.json'\nservice-account = 'a'\nnamespace = 'b'",
    );
    let flags = [
        "--name=flag",
        "--format=yaml",
        "-o",
        "-",
        "--service-account=sa",
        "--namespace=ns",
    ];
    project
        .run(&flags)
        .grants(&["get pods"])
        .prints("name: flag")
        .prints("name: sa")
        .prints("namespace: ns");
    assert!(!project.path("role.json").exists());
}

#[test]
fn a_flags_path_is_relative_to_the_current_folder_and_a_settings_to_its_manifest() {
    let project = with("output = ['a.yaml', 'deploy/b.yaml']");
    let from_src = |arguments| {
        Outcome::of(project.command(arguments).current_dir(project.path("src"))).exits(0)
    };
    from_src(&[]);
    from_src(&["generate", "-o", "c.yaml"]);
    assert_eq!(project.read("a.yaml"), project.read("deploy/b.yaml"));
    assert_eq!(project.read("a.yaml"), project.read("src/c.yaml"));
}

#[test]
fn markers_add_and_never_forbids() {
    with("markers = ['\"secrets\", list']")
        .run(&[])
        .grants(&["get pods", "list secrets"]);
    with("never = ['get pods']")
        .run(&[])
        .exits(1)
        .says("[never-permission]");
}

#[test]
fn lints_allow_and_deny_a_warning() {
    let old_kube = |lints| {
        let project = with(lints).vendor("kube", "0.80.0", "", "");
        project.write(
            "Cargo.toml",
            project
                .read("Cargo.toml")
                .replace("kube = '*'", "kube = '0.80'"),
        );
        project.run(&[])
    };
    old_kube("")
        .exits(0)
        .says("warning[kube-version]: kube 0.80.0 is older");
    old_kube("lints = { kube-version = 'allow' }").runs_clean();
    old_kube("lints = { kube-version = 'deny' }")
        .exits(1)
        .says("error[kube-version]");
}

#[test]
fn a_newer_kube_is_a_warning() {
    with("")
        .vendor("kube", "99.0.0", "", "")
        .run(&[])
        .grants(&["get pods"])
        .says("kube 99.0.0 is newer");
}
