//! Answers why a permission is needed.

mod forbidden;
mod origins;
mod overview;
mod question;
mod refusal;

use crate::{
    compare::text::{self, BOLD, YELLOW},
    pipeline::Analysis,
};
pub(crate) use question::Question;
use std::fmt::{self, Write};

#[derive(Debug, clap::Args)]
#[group(id = "explain")]
pub(crate) struct Args {
    /// A permission, a resource, an inference rule, a diagnostic code, a Forbidden message, or
    /// `-` to read a log from standard input. Without one, a table of all that is granted
    #[arg(value_name = "QUESTION")]
    question: Vec<String>,
}

/// The answer for each identity.
pub(crate) fn answer(question: &Question, analyses: &[Analysis]) -> String {
    let mut out = String::new();
    write_answers(&mut out, question, analyses).expect("a string takes any text");
    out
}

fn write_answers(out: &mut String, question: &Question, analyses: &[Analysis]) -> fmt::Result {
    let concerned = match question {
        Question::Refusals(refusals) => refusal::concerned(refusals, analyses),
        _ => analyses.iter().collect(),
    };
    for analysis in concerned {
        if analyses.len() > 1 {
            let gap = if out.is_empty() { "" } else { "\n" };
            writeln!(
                out,
                "{gap}{BOLD}Identity {}{BOLD:#}\n",
                analysis.identity.name
            )?;
        }
        if let Some(caveat) = text::caveat(analysis) {
            writeln!(out, "{YELLOW}note{YELLOW:#}: {caveat}\n")?;
        }
        match question {
            Question::Overview => overview::write(out, analysis, overview::terminal_width())?,
            Question::Permission(permission) => origins::of_permission(out, analysis, permission)?,
            Question::Resource(resource) => origins::of_resource(out, analysis, resource)?,
            Question::Rule(rule) => origins::of_rule(out, analysis, *rule)?,
            Question::Refusals(refusals) => refusal::write(out, analysis, refusals)?,
            Question::Code(_) => out.extend(question.documentation()),
        }
    }
    Ok(())
}
