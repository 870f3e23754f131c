//! `timberline compare`.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::print;
use crate::bench::{self, Results};
use crate::formats;

const MAX_RESULTS_BYTES: u64 = 256 << 20;

pub fn run(before: &Path, after: &Path) -> Result<()> {
    let read = |file| {
        Results::parse(&formats::read_text(file, MAX_RESULTS_BYTES)?).with_context(|| file.display().to_string())
    };
    let comparison = bench::compare(&read(before)?, &read(after)?)
        .with_context(|| format!("{} and {}", before.display(), after.display()))?;
    print(&comparison.text)?;
    ensure!(
        !comparison.has_regression,
        "{} is worse than {} by more than the noise",
        after.display(),
        before.display()
    );
    Ok(())
}
