//! The project's development commands.

mod assets;
mod bench;
mod install;
mod kinds;
mod operator;
mod shell;

use anyhow::Result;
use clap::Parser;
use shell::{Run, cargo, root};

/// The project's development commands
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Write the examples' roles, and show them
    GenRbac {
        /// Write nothing, and fail if a role is out of date
        #[arg(long)]
        check: bool,
    },
    /// Run every test, installing a Kubernetes control plane under target/ if there is none
    Test {
        /// Passed on to `cargo test`, such as a filter
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run only the tests that need a real API server
    E2e {
        /// Passed on to `cargo test`, such as a filter
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Generate the table of built-in kinds from k8s-openapi
    Kinds {
        /// Write nothing, and fail if the table is out of date
        #[arg(long)]
        check: bool,
    },
    /// Measure speed, memory and build cost, as ratios within one run
    Bench(bench::Args),
    /// Install the committed code by every route, and use it on a fresh operator
    InstallRoutes,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::GenRbac { check } => gen_rbac(check),
        Task::Test { arguments } => {
            gen_rbac(true)?;
            test(&[], &arguments)
        }
        Task::E2e { arguments } => test(&["--test=cluster", "--test=matcher"], &arguments),
        Task::Kinds { check } => kinds::run(root(), check),
        Task::Bench(args) => bench::run(&args),
        Task::InstallRoutes => install::run(),
    }
}

fn gen_rbac(check: bool) -> Result<()> {
    let generator = rbac_gen::Generator::new(root().join("examples/Cargo.toml"))
        .fix_command("cargo xtask gen-rbac");
    let report = if check {
        generator.check()?
    } else {
        generator.write()?
    };
    report
        .warnings()
        .iter()
        .for_each(|warning| eprintln!("{warning}"));
    let root = root().canonicalize()?;
    for file in report.files() {
        let path = file.path().strip_prefix(&root).unwrap_or(file.path());
        let state = if file.changed() {
            "written"
        } else {
            "up to date"
        };
        println!("==> {} ({state})", path.display());
        if !check {
            println!("{}", file.text());
        }
    }
    Ok(())
}

fn test(targets: &[&str], arguments: &[String]) -> Result<()> {
    assets::ensure(root())?;
    // Selecting the whole workspace gives kube one set of features, so that it is built once.
    let mut command = cargo(root());
    command.args(["test", "--workspace", "--no-fail-fast"]);
    command.args(targets).args(arguments).run()
}
