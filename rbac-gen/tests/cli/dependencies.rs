//! Finding the source of a dependency, wherever cargo keeps it.

use crate::support::{IMPORTS, MANIFEST, Outcome, Project, get, program};

const USES_KUBE: &str = "[dependencies]\nk8s-openapi = '*'\nkube = '*'\n";

/// A library whose `run` needs `get` on a core kind.
fn library(kind: &str) -> String {
    format!("{IMPORTS}pub async fn run() {{ {} }}", get(kind))
}

/// Writes the package `helper`, with `more` at the end of its manifest.
fn with_helper(project: Project, folder: &str, kind: &str, more: &str) -> Project {
    project
        .file(
            &format!("{folder}/Cargo.toml"),
            MANIFEST.replace("operator", "helper") + more,
        )
        .file(&format!("{folder}/src/lib.rs"), library(kind))
}

fn calls_helper() -> Project {
    Project::new(&program("helper::run().await;"))
}

#[test]
fn a_vendored_crate_is_read_under_its_librarys_name_and_path() {
    Project::new(&program("elect::run().await;"))
        .vendor(
            "leader-election",
            "1.0.0",
            &format!("{USES_KUBE}[lib]\nname = 'elect'\npath = 'elect.rs'"),
            "",
        )
        .file("../vendor/leader-election-1.0.0/elect.rs", library("Pod"))
        .manifest("leader-election = '1'")
        .run(&["--offline"])
        .grants(&["get pods"]);
}

#[test]
fn two_versions_of_one_crate_are_told_apart() {
    let project = Project::new(&program("old_helper::run().await;"))
        .vendor("helper", "1.0.0", USES_KUBE, &library("Pod"))
        .vendor("helper", "2.0.0", USES_KUBE, &library("Node"))
        .manifest("helper = '2'\nold-helper = { package = 'helper', version = '1' }");
    project.run(&[]).grants(&["get pods"]);
    project
        .file("src/main.rs", program("helper::run().await;"))
        .run(&[])
        .grants(&["get nodes"]);
}

#[test]
fn a_rename_may_come_from_the_workspace() {
    with_helper(Project::new(&program("aide::run().await;")), "helper", "Pod", "")
        .manifest("aide.workspace = true\n[workspace.dependencies]\naide = { package = 'helper', path = 'helper' }")
        .run(&[])
        .grants(&["get pods"]);
}

#[test]
fn a_patch_is_read_instead_of_the_original() {
    with_helper(calls_helper(), "../fork", "Node", "")
        .vendor("helper", "0.1.0", USES_KUBE, &library("Pod"))
        .manifest("helper = '0.1'\n[patch.crates-io]\nhelper = { path = '../fork' }")
        .run(&[])
        .grants(&["get nodes"]);
}

#[test]
fn a_git_dependency_is_read_at_its_locked_commit() {
    let project = with_helper(calls_helper(), "../upstream/crates/helper", "Pod", "");
    let git = |arguments: &[&str]| {
        let mut git = project.program("git");
        git.args([
            "-C",
            "../upstream",
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.com",
        ]);
        Outcome::of(git.args(["-c", "commit.gpgsign=false"]).args(arguments)).exits(0);
    };
    git(&["init"]);
    git(&["add", "."]);
    git(&["commit", "--message=Get pods"]);
    let url = format!("file://{}", project.path("../upstream").display());
    project.write(
        "Cargo.toml",
        format!("{MANIFEST}helper = {{ git = '{url}' }}"),
    );
    project.run(&[]).grants(&["get pods"]);
    let first_lock = project.read("Cargo.lock");

    project.write("../upstream/crates/helper/src/lib.rs", library("Node"));
    git(&["commit", "--all", "--message=Get nodes"]);
    Outcome::of(project.program(env!("CARGO")).arg("update")).exits(0);
    project.run(&[]).grants(&["get nodes"]);
    project.write("Cargo.lock", first_lock);
    project.run(&["--offline"]).grants(&["get pods"]);
}

#[test]
fn cargo_is_asked_when_two_folders_could_hold_a_crate() {
    let config = "source.crates-io.replace-with = 'vendored'\nsource.vendored.directory = 'vendor'\n\
                  source.stale.directory = 'stale'\nregistries.corp.index = 'sparse+https://corp.invalid/'\n\
                  source.corp = { registry = 'sparse+https://corp.invalid/', replace-with = 'vendored' }";
    with_helper(calls_helper(), "../stale/helper", "Node", "")
        .vendor("helper", "0.1.0", USES_KUBE, &library("Pod"))
        .file("../.cargo/config.toml", config)
        .manifest("helper = { version = '0.1', registry = 'corp' }")
        .run(&["--offline"])
        .grants(&["get pods"]);
}

#[test]
fn a_dev_dependency_does_not_switch_features_on() {
    let gated = format!(
        "{IMPORTS}pub async fn run() {{ #[cfg(not(feature = \"mock\"))] {{ {} }} }}",
        get("Pod")
    );
    calls_helper()
        .vendor(
            "helper",
            "1.0.0",
            &format!("{USES_KUBE}[features]\nmock = []"),
            &gated,
        )
        .manifest(
            "helper = '1'\n[dev-dependencies]\nhelper = { version = '1', features = ['mock'] }",
        )
        .run(&[])
        .grants(&["get pods"]);
}

#[test]
fn dependencies_are_those_of_linux() {
    let renamed = |platform, version| {
        format!("[target.'cfg(target_os = \"{platform}\")'.dependencies]\nhelper = '{version}'\n")
    };
    calls_helper()
        .vendor("helper", "1.0.0", USES_KUBE, &library("Pod"))
        .vendor("helper", "2.0.0", USES_KUBE, &library("Node"))
        .manifest(&(renamed("linux", 1) + &renamed("windows", 2)))
        .run(&[])
        .grants(&["get pods"]);
}

#[test]
fn the_checkout_gains_nothing_but_a_missing_lock_file() {
    let project = Project::new(&program(&get("Pod")));
    project.run(&["--locked"]).exits(2).says("--locked");
    assert_eq!(Vec::from_iter(project.list("")), ["Cargo.toml", "src"]);
    project.run(&[]).exits(0);
    assert_eq!(
        Vec::from_iter(project.list("")),
        ["Cargo.lock", "Cargo.toml", "src"]
    );
}
