//! Runs Luau's own type checker, in strict mode, and its linter: `luau-check DEFINITIONS SCRIPT...`

use std::error::Error;
use std::fs::read_to_string;
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (mut files, mut checker) = (std::env::args().skip(1), luau_analyze::Checker::new()?);
    checker.add_definitions(&read_to_string(files.next().ok_or("name the definitions, then the scripts")?)?)?;
    let mut outcome = ExitCode::SUCCESS;
    for file in files {
        for finding in checker.check(&read_to_string(&file)?)?.diagnostics {
            eprintln!("{file}:{}:{}: {}", finding.line + 1, finding.col + 1, finding.message);
            outcome = ExitCode::FAILURE;
        }
    }
    Ok(outcome)
}
