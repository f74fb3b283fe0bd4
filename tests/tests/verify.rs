//! `rbac-gen verify` on programs that are really built. They share one build of kube.

use anyhow::{Result, ensure};
use rbac_tests::{Case, rbac_gen, root};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// Runs `verify`, expects the exit `code`, and returns standard output and standard error.
fn verify(package: &Path, flags: &[&str], code: i32) -> Result<(String, String)> {
    let output = rbac_gen(package)?.arg("verify").args(flags).output()?;
    let stdout = String::from_utf8(output.stdout)?;
    let stderr = String::from_utf8(output.stderr)?;
    let status = output.status;
    ensure!(
        status.code() == Some(code),
        "{flags:?}: {status}\n{stdout}\n{stderr}"
    );
    Ok((stdout, stderr))
}

/// A package with the dependencies of the cases, and `rbac-derive`.
fn package(name: &str, files: &[(&str, &str)]) -> Result<PathBuf> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(folder.join("src"))?;
    let manifest = fs::read_to_string(Case::package().join("Cargo.toml"))?;
    let derive = format!(
        "[dependencies]\nrbac-derive.path = {:?}",
        root().join("rbac-derive")
    );
    let manifest = manifest
        .replace("rbac-cases", name)
        .replace("[dependencies]", &derive);
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(
        Case::package().join("Cargo.lock"),
        folder.join("Cargo.lock"),
    )?;
    for (path, text) in files {
        fs::write(folder.join(path), text)?;
    }
    Ok(folder)
}

#[test]
fn the_compiler_agrees_on_every_resolved_case() -> Result<()> {
    for case in Case::all()?.iter().filter(|it| it.unresolved.is_empty()) {
        let (report, _) = verify(&Case::package(), &["--locked", "--bin", &case.name], 0)?;
        ensure!(report.contains("granted"), "{report}");
    }
    ensure!(!root().join("target/cases/release").exists());
    Ok(())
}

#[test]
fn a_request_in_generated_code_is_caught_until_a_marker_grants_it() -> Result<()> {
    let build = r#"fn main() {
        let code = "async fn prune() {
            let client = kube::Client::try_default().await.unwrap();
            let jobs = Api::<k8s_openapi::api::batch::v1::Job>::default_namespaced(client);
            jobs.delete(\"old\", &Default::default()).await.unwrap();
        }";
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/prune.rs", code).unwrap();
    }"#;
    let main = r#"
        use {k8s_openapi::api::core::v1::Node, kube::Api};
        include!(concat!(env!("OUT_DIR"), "/prune.rs"));

        #[tokio::main]
        async fn main() {
            let client = kube::Client::try_default().await.unwrap();
            Api::<Node>::all(client).get("a").await.unwrap();
            prune().await;
        }"#;
    let marker = r#"#[rbac("jobs.batch", delete)]"#;
    let folder = package("hidden", &[("build.rs", build), ("src/main.rs", main)])?;
    let (report, messages) = verify(&folder, &[], 1)?;
    ensure!(report.contains("missing   delete jobs.batch"), "{report}");
    ensure!(messages.contains(marker), "{messages}");
    ensure!(messages.contains("Compiling hidden"), "{messages}");

    let marked = format!("use rbac_derive::rbac;\n{marker} #[tokio::main]");
    fs::write(
        folder.join("src/main.rs"),
        main.replace("#[tokio::main]", &marked),
    )?;
    verify(&folder, &[], 0)?;
    Ok(())
}

#[test]
fn ignored_code_and_other_entry_points_are_excused() -> Result<()> {
    let main = r#"
        use k8s_openapi::api::core::v1::{Namespace, Node};
        use kube::{Api, Client};

        async fn run(client: Client) {
            Api::<Node>::all(client).get("a").await.unwrap();
        }

        #[rbac_derive::rbac(ignore = "runs as the administrator")]
        async fn uninstall(client: Client) {
            Api::<Namespace>::all(client).delete("a", &Default::default()).await.unwrap();
        }

        #[tokio::main]
        async fn main() {
            let client = Client::try_default().await.unwrap();
            Api::<Node>::all(client.clone()).list(&Default::default()).await.unwrap();
            uninstall(client.clone()).await;
            run(client).await;
        }"#;
    let folder = package("excused", &[("src/main.rs", main)])?;
    let (report, _) = verify(&folder, &[], 0)?;
    ensure!(report.contains("excused   delete namespaces"), "{report}");
    ensure!(report.contains("granted   list nodes"), "{report}");
    let (report, _) = verify(&folder, &["--entry", "run"], 0)?;
    ensure!(report.contains("excused   list nodes"), "{report}");
    Ok(())
}

#[test]
fn a_program_that_does_not_compile_cannot_be_verified() -> Result<()> {
    let main = r#"#[rbac_derive::rbac("pods", get)] fn main() { let _: u8 = "text"; }"#;
    let (_, messages) = verify(&package("broken", &[("src/main.rs", main)])?, &[], 2)?;
    ensure!(messages.contains("mismatched types"), "{messages}");
    ensure!(messages.contains("cannot build `broken`"), "{messages}");
    Ok(())
}
