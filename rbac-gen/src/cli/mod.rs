//! The command line.

mod args;
mod console;
mod generate;

use crate::{
    compare,
    diagnostic::Diagnostic,
    explain::{self, Question},
    pipeline::{self, Run},
    verify,
};
use args::{Cli, Command, Output};
use clap::{CommandFactory, Parser, error::ErrorKind};
use console::Console;
use std::process::ExitCode;

/// What stopped a command. Errors that it got past are with the [`Console`] already.
type Stopped = Vec<Diagnostic>;

/// Runs the `rbac-gen` command on the process's arguments. It is not part of the library's API.
pub fn main() -> ExitCode {
    let cli = parse();
    let mut console = Console::new(cli.messages);
    let result = match &cli.command {
        None | Some(Command::Generate(_)) => generate::run(&cli, &mut console),
        Some(Command::Explain(args)) => explain(&cli, args, &mut console),
        Some(Command::Diff(args)) => diff(&cli, args, &mut console),
        Some(Command::Verify) => verify(&cli, &mut console),
        Some(Command::Completions { shell }) => completions(*shell, &console),
    };
    console.report(&result.err().unwrap_or_default());
    console.finish()
}

/// Parses the arguments, and moves `generate`'s own flags to where they are without its name.
fn parse() -> Cli {
    let mut cli = Cli::parse();
    if cli.command.is_some() && cli.output != Output::default() {
        let message =
            "`--output`, `--format`, `--check` and `--force` belong to `generate`, and go after it";
        Cli::command()
            .error(ErrorKind::ArgumentConflict, message)
            .exit();
    }
    if let Some(Command::Generate(output)) = &mut cli.command {
        cli.output = std::mem::take(output);
    }
    cli
}

/// Runs the pipeline and reports what it found.
fn analyse(cli: &Cli, excused: bool, console: &mut Console) -> Result<Run, Stopped> {
    let run = pipeline::run(&cli.options(), excused)?;
    console.report(&run.diagnostics(cli.messages.allow_unresolved));
    Ok(run)
}

fn explain(cli: &Cli, args: &explain::Args, console: &mut Console) -> Result<(), Stopped> {
    let question = Question::read(args)?;
    let answer = match question.documentation() {
        Some(documentation) => documentation,
        None => explain::answer(&question, &analyse(cli, false, console)?.analyses),
    };
    Ok(console.print_styled(&answer)?)
}

fn diff(cli: &Cli, args: &compare::Args, console: &mut Console) -> Result<(), Stopped> {
    let report = compare::diff(args, &analyse(cli, false, console)?.analyses)?;
    if console.is_human() {
        console.print_styled(&report.to_string())?;
    } else {
        console.report(&report.diagnostics());
    }
    if report.failed() {
        console.fail();
    }
    Ok(())
}

fn verify(cli: &Cli, console: &mut Console) -> Result<(), Stopped> {
    for analysis in &analyse(cli, true, console)?.analyses {
        let report = verify::verify(analysis, cli.messages.quiet || !console.is_human())?;
        if console.is_human() {
            console.print(&report.to_string())?;
        }
        console.report(&report.diagnostics());
    }
    Ok(())
}

fn completions(shell: clap_complete::Shell, console: &Console) -> Result<(), Stopped> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "rbac-gen", &mut script);
    Ok(console.print(&String::from_utf8_lossy(&script))?)
}
