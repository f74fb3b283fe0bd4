//! The `rbac-gen` command.

fn main() -> std::process::ExitCode {
    rbac_gen::run_command()
}
