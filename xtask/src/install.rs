//! `cargo xtask install-routes`: installs the committed code as users do, outside the checkout.

use crate::{
    operator,
    shell::{Run, cargo, command, root},
};
use anyhow::{Result, ensure};
use std::{
    env::consts::EXE_SUFFIX,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const PUBLISHED: [&str; 3] = ["rbac-syntax", "rbac-derive", "rbac-gen"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    let url = format!("file://{}", root().display());

    let from_git = install(&scratch.join("git"), |cargo| {
        cargo.args(["--git", &url, "rbac-gen"])
    })?;
    generates("cargo install --git", &from_git, scratch, |_, _| Ok(()))?;
    generates("vendored, offline", &from_git, scratch, vendor)?;
    generates(
        "a pinned toolchain that is not installed",
        &from_git,
        scratch,
        pin_toolchain,
    )?;
    let git = format!("git = {url:?}");
    builds("git dependencies", scratch, &git, "")?;

    let patches = unpack_packages(scratch)?;
    let config = scratch.join("patches.toml");
    fs::write(&config, &patches)?;
    let unpacked = scratch.join(format!("rbac-gen-{VERSION}"));
    let packaged = install(&scratch.join("packaged"), |cargo| {
        cargo
            .arg("--path")
            .arg(&unpacked)
            .arg("--config")
            .arg(&config)
    })?;
    generates(
        "cargo install of the package",
        &packaged,
        scratch,
        |_, _| Ok(()),
    )?;
    builds(
        "packages as dependencies",
        scratch,
        &format!("version = {VERSION:?}"),
        &patches,
    )
}

/// Cargo, with a target folder that outlives the run so that the next one is quick.
fn cached_cargo(directory: &Path) -> Command {
    let mut cargo = cargo(directory);
    cargo.env(
        "CARGO_TARGET_DIR",
        root().join("target").join("install-routes"),
    );
    cargo
}

fn install(prefix: &Path, source: impl FnOnce(&mut Command) -> &mut Command) -> Result<PathBuf> {
    fs::create_dir_all(prefix)?;
    source(cached_cargo(prefix).args(["install", "--debug", "--root", "."])).run()?;
    Ok(prefix.join("bin").join(format!("rbac-gen{EXE_SUFFIX}")))
}

/// Runs an installed command on a fresh operator, which `prepare` may change first.
fn generates(
    route: &str,
    program: &Path,
    scratch: &Path,
    prepare: fn(&Path, &mut Command) -> Result<()>,
) -> Result<()> {
    let directory = scratch.join("operator");
    operator::write(&directory, 0, "")?;
    let mut generate = command(program, &directory);
    generate.env_remove("CARGO");
    prepare(&directory, &mut generate)?;
    passes(
        route,
        &generate.read()?,
        &["sample0s/status", "deployments"],
    )
}

fn vendor(directory: &Path, generate: &mut Command) -> Result<()> {
    let config = cargo(directory).arg("vendor").read()?;
    fs::create_dir(directory.join(".cargo"))?;
    fs::write(directory.join(".cargo/config.toml"), config)?;
    generate
        .arg("--offline")
        .env("CARGO_HOME", directory.join("empty"));
    Ok(())
}

fn pin_toolchain(directory: &Path, generate: &mut Command) -> Result<()> {
    fs::write(
        directory.join("rust-toolchain.toml"),
        "[toolchain]\nchannel = \"1.70.0\"\n",
    )?;
    generate.env_remove("RUSTUP_TOOLCHAIN");
    Ok(())
}

/// Builds a fresh operator that has a marker and writes its role from `build.rs`.
fn builds(route: &str, scratch: &Path, source: &str, patches: &str) -> Result<()> {
    let directory = scratch.join("operator");
    let manifest = format!(
        "rbac-derive = {{ {source} }}
        [build-dependencies]
        rbac-gen = {{ {source}, default-features = false }}
        [package.metadata.rbac]
        output = 'role.yaml'
        {patches}"
    );
    operator::write(&directory, 0, &manifest)?;
    let script =
        "fn main() -> Result<(), rbac_gen::Error> { rbac_gen::BuildScript::new().write_in_tree() }";
    fs::write(directory.join("build.rs"), script)?;
    let main = directory.join("src/main.rs");
    let marked = "#[rbac_derive::rbac(\"nodes/proxy\", get)]\n#[tokio::main]";
    fs::write(
        &main,
        fs::read_to_string(&main)?.replace("#[tokio::main]", marked),
    )?;
    cached_cargo(&directory).arg("check").run()?;
    passes(
        route,
        &fs::read_to_string(directory.join("role.yaml"))?,
        &["sample0s/status", "nodes/proxy"],
    )
}

/// Unpacks what `cargo package` makes, and returns the `[patch]` that stands in for publishing it.
fn unpack_packages(scratch: &Path) -> Result<String> {
    let mut package = cargo(root());
    package
        .args(["package", "--no-verify", "--target-dir"])
        .arg(scratch);
    package
        .args(PUBLISHED.map(|name| format!("--package={name}")))
        .run()?;
    let mut patches = String::from("[patch.crates-io]\n");
    for name in PUBLISHED {
        command("tar", scratch)
            .arg("xzf")
            .arg(format!("package/{name}-{VERSION}.crate"))
            .run()?;
        let unpacked = scratch.join(format!("{name}-{VERSION}"));
        ensure!(
            unpacked.join("LICENSE").is_file(),
            "{name} is packaged without its licence"
        );
        patches += &format!("{name} = {{ path = {unpacked:?} }}\n");
    }
    Ok(patches)
}

fn passes(route: &str, role: &str, resources: &[&str]) -> Result<()> {
    for resource in resources {
        ensure!(
            role.contains(resource),
            "{route}: the role lacks {resource}:\n{role}"
        );
    }
    println!("ok: {route}");
    Ok(())
}
