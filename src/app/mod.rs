//! The program: its command line, and a module for each command.

mod bench;
mod cli;
mod compare;
mod daylight;
mod devices;
mod dressing;
mod export;
mod gpu;
mod info;
mod inputs;
mod interrupt;
mod model_names;
mod planting;
#[cfg(feature = "script")]
mod playing;
mod render;
mod scene;
mod scene_file;
mod scene_options;
#[cfg_attr(not(feature = "script"), path = "script_left_out.rs")]
mod script;
#[cfg_attr(not(feature = "net"), path = "sharing_left_out.rs")]
mod sharing;
mod tree;
mod values;
mod window;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use indicatif::{ProgressBar, ProgressStyle};

use crate::formats;
use cli::{Cli, Command};

/// Exits with 0 on success, 2 for a wrong command line and 1 for any other failure.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = interrupt::watch().and_then(|()| match cli.command.unwrap_or(Command::View(cli.view)) {
        Command::View(args) => window::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Compare { before, after } => compare::run(&before, &after),
        Command::Export(args) => export::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Tree(args) => tree::run(&args),
        #[cfg(feature = "script")]
        Command::Script(args) => script::run(&args),
        #[cfg(feature = "net")]
        Command::Serve(args) => sharing::serve(&args),
        #[cfg(feature = "net")]
        Command::Join(args) => window::join(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "timberline", &mut script);
            print(String::from_utf8_lossy(&script).trim_end())
        }
        Command::Devices { json } => devices::run(json),
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    eprintln!("error: {}", message_of(&error));
    ExitCode::FAILURE
}

/// One line, without the secret of an invite that was given where a file belongs.
fn message_of(error: &anyhow::Error) -> String {
    let message = formats::printable(&format!("{error:#}"));
    let is_secret = |word: &str| word.to_ascii_lowercase().contains("timberline:/") && word.len() > 40;
    Vec::from_iter(message.split(' ').map(|word| if is_secret(word) { "(an invite)" } else { word })).join(" ")
}

/// Prints a result. A reader that has left, as `head` does, is no error.
fn print(text: &str) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// On standard error, when that is a terminal.
fn progress_bar(steps: usize, what: &'static str) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left").expect("the template is valid");
    if steps > 1 { ProgressBar::new(steps as u64).with_style(style).with_message(what) } else { ProgressBar::hidden() }
}

fn warn(text: &str) {
    eprintln!("warning: {}", formats::printable(text));
}
