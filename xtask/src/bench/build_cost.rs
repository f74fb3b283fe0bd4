//! What depending on this project adds to an operator's clean build.

use super::measure::seconds;
use crate::{
    operator,
    shell::{Run, cargo, root},
};
use anyhow::Result;
use std::{collections::BTreeSet, fs, path::Path};

pub fn report(scratch: &Path, quick: bool) -> Result<()> {
    let directory = scratch.join("clean-build");
    let derive = format!(
        "rbac-derive = {{ path = {:?} }}\n",
        root().join("rbac-derive")
    );
    let library = format!(
        "[build-dependencies]\nrbac-gen = {{ path = {:?}, default-features = false }}\n",
        root().join("rbac-gen")
    );
    operator::write(&directory, 0, "")?;
    let before = crates(&directory)?;

    println!(
        "\nAdded to a clean build of {} crates (target for rbac-derive: only our own)\n",
        before.len()
    );
    println!("| Dependency | New crates | Crates that gain a feature |\n|---|---|---|");
    for (name, addition) in [("rbac-derive", &derive), ("rbac-gen in build.rs", &library)] {
        operator::write(&directory, 0, addition)?;
        let after = crates(&directory)?;
        let (changed, new): (Vec<_>, Vec<_>) = after
            .difference(&before)
            .partition(|(package, _)| before.iter().any(|(old, _)| old == package));
        println!("| {name} | {} | {} |", names(&new), names(&changed));
    }
    if quick {
        return Ok(());
    }
    let clean_build = |addition: &str, script: &str| {
        operator::write(&directory, 0, addition)?;
        fs::write(directory.join("build.rs"), script)?;
        cargo(&directory).arg("fetch").read()?;
        seconds(|| {
            cargo(&directory)
                .args(["build", "--target-dir=target"])
                .read()
        })
    };
    let without = clean_build("", "fn main() {}")?;
    let with = clean_build(
        &library,
        "fn main() { rbac_gen::BuildScript::new().write_to_out_dir().unwrap() }",
    )?;
    println!(
        "\nOne clean debug build takes {without:.0} s, and {with:.0} s with rbac-gen in build.rs: {:.2}x.",
        with / without
    );
    Ok(())
}

/// Each package that a build compiles, with its version, and its features.
fn crates(directory: &Path) -> Result<BTreeSet<(String, String)>> {
    let arguments = [
        "tree",
        "--edges=no-dev",
        "--prefix=none",
        "--format={p}|{f}|",
    ];
    let tree = cargo(directory).args(arguments).read()?;
    let fields = |line: &str| {
        let mut fields = line.split('|').map(String::from);
        fields.next().zip(fields.next())
    };
    Ok(tree.lines().filter_map(fields).collect())
}

fn names(crates: &[&(String, String)]) -> String {
    let names: BTreeSet<_> = crates
        .iter()
        .filter_map(|(package, _)| package.split(' ').next())
        .collect();
    match names.len() {
        0 => "none".into(),
        count => format!("{count}: {}", Vec::from_iter(names).join(", ")),
    }
}
