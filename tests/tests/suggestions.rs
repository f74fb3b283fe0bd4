//! The marker that an unresolved error suggests can be pasted: it compiles, and settles the error.

use anyhow::{Context, Result, ensure};
use rbac_tests::{cargo, rbac_gen, root};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// One question of each kind. Some stand in a `let`, a match arm and a tail expression.
const MAIN: &str = r#"
use k8s_openapi::api::{core::v1::{Node, Pod}, rbac::v1::Role};
use kube::{Api, Client, Resource, api::{DynamicObject, PostParams}};
use rbac_derive::rbac;

fn input<T: serde::de::DeserializeOwned>() -> T {
    serde_json::from_reader(std::io::stdin()).unwrap()
}

#[rbac]
async fn run(client: Client, url: String) -> kube::Result<Role> {
    let any = Api::<DynamicObject>::all_with(client.clone(), &input());
    let _found = any.get("a").await?;

    let request = kube::core::Request::new(url).get("a", &Default::default());
    match request {
        Ok(request) => drop(client.request_text(request).await?),
        Err(_) => (),
    }

    let mut pod = Pod::default();
    pod.metadata.owner_references = input();
    Api::default_namespaced(client.clone()).create(&PostParams::default(), &pod).await?;

    let owner = Node::default().owner_ref(&());
    let _sent = serde_json::to_writer(std::io::stdout(), &owner);

    Api::default_namespaced(client).create(&PostParams::default(), &input::<Role>()).await
}

fn main() {
    drop(async { run(Client::try_default().await?, input()).await });
}
"#;

#[test]
fn pasted_suggestions_compile_and_settle_every_error() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let main = create_package(folder.path())?;
    let generate = || Ok::<_, anyhow::Error>(rbac_gen(folder.path())?.arg("--offline").output()?);

    let messages = String::from_utf8(generate()?.stderr)?;
    let mut lines: Vec<_> = MAIN.lines().map(String::from).collect();
    let errors: Vec<_> = messages.split("error[unresolved-").skip(1).collect();
    assert_eq!(errors.len(), 5, "{messages}");
    for error in errors {
        let (line, marker) = suggestion(error).with_context(|| error.to_owned())?;
        lines[line - 1].insert_str(0, marker);
    }
    fs::write(main, lines.join("\n"))?;

    let settled = generate()?;
    assert_eq!(String::from_utf8(settled.stderr)?, "");
    assert!(settled.status.success());

    let check = cargo()
        .current_dir(folder.path())
        .args(["check", "--offline", "--target-dir"])
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("suggestions"))
        .output()?;
    ensure!(check.status.success(), String::from_utf8(check.stderr)?);
    Ok(())
}

/// The line that an error points at, and the marker that it suggests.
fn suggestion(error: &str) -> Option<(usize, &str)> {
    let (_, place) = error.split_once("src/main.rs:")?;
    let line = place.split(':').next()?.parse().ok()?;
    let mut lines = error.lines().map(str::trim);
    Some((line, lines.find(|it| it.starts_with("#[rbac("))?))
}

/// Gives the path of its `main.rs`.
fn create_package(folder: &Path) -> Result<PathBuf> {
    let manifest = format!(
        "[package]
        name = 'pasted'
        edition = '2024'
        [dependencies]
        k8s-openapi = {{ version = '*', features = ['latest'] }}
        kube = {{ version = '*', default-features = false, features = ['client'] }}
        rbac-derive = {{ path = {:?} }}
        serde = '*'
        serde_json = '*'
        [lints.rust]
        warnings = 'deny'
        [workspace]",
        root().join("rbac-derive")
    );
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    fs::create_dir(folder.join("src"))?;
    let main = folder.join("src/main.rs");
    fs::write(&main, MAIN)?;
    Ok(main)
}
