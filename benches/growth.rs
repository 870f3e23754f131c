//! Times the growth of an oak from 10,000 attraction points and from ten times as many.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use timberline::tree::{Recipe, Species, textures};

fn median_ms<T>(mut work: impl FnMut() -> T) -> f64 {
    let mut times_ms = [(); 7].map(|()| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64() * 1e3
    });
    times_ms.sort_by(f64::total_cmp);
    times_ms[3]
}

fn time_growth_ms(points: u32, step_share: f32) -> Result<f64> {
    let mut recipe = Recipe::of(Species::Oak);
    recipe.crown.points = points;
    recipe.branches.step *= step_share;
    let segments = recipe.skeleton()?.segments();
    let time_ms = median_ms(|| recipe.skeleton());
    println!("{points:>7} points, step {:.4}: {time_ms:6.1} ms for {segments} segments", recipe.branches.step);
    Ok(time_ms)
}

fn main() -> Result<()> {
    let few_ms = time_growth_ms(10_000, 1.0)?;
    let many_ms = time_growth_ms(100_000, 1.0)?;
    // The harder case: the step shrinks with the points' spacing, so there is ten times the wood as well.
    let fine_ms = time_growth_ms(100_000, 0.1f32.cbrt())?;
    println!(
        "ten times the points: {:.1} times the time, {:.1} with the finer step",
        many_ms / few_ms,
        fine_ms / few_ms
    );
    for species in [Species::Oak, Species::Spruce, Species::Birch, Species::Pine] {
        let (whole_ms, textures_ms) =
            (median_ms(|| Recipe::of(species).grow()), median_ms(|| textures::generate(species)));
        println!("{species:?} with every level: {whole_ms:.0} ms, of which textures {textures_ms:.0} ms");
    }
    ensure!(few_ms < 50.0 && many_ms < 15.0 * few_ms, "growth is slower than 50 ms, or than 15 times that");
    Ok(())
}
