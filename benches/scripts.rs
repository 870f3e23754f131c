//! Times scripts that rewrite 1,024² heights against the same work in Rust, and scripts that place 100,000 objects.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, IVec2};
use timberline::editor::{Noise, Session};
use timberline::math::{Rect, random};
use timberline::script::{Limits, Loaded, Scripts, Stage};
use timberline::world::{Edit, Heights, Prop, World, rock};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AREA: Rect = Rect { min: IVec2::splat(500), max: IVec2::splat(1524) };
const READ: &str = "local grid = terrain.read({ column = 500, row = 500, columns = 1024, rows = 1024 })";
const NOISE: Noise = Noise { size_m: 200.0, height_m: 30.0, octaves: 5, roughness: 0.5, is_ridged: false, seed: 0 };
const EACH_SAMPLE: &str = "local values = grid.values
    for at = 0, buffer.len(values) - 4, 4 do buffer.writef32(values, at, buffer.readf32(values, at) * 0.5 + 12) end";
const OBJECT: &str = "{ model = 'rock', x = math.random() * 4000, z = math.random() * 4000, yaw = index }";
const OBJECTS: usize = 100_000;

/// The best of several runs, each on a fresh session, and the world that the last one left.
fn time_ms(
    world: &Arc<World>,
    runs: usize,
    mut work: impl FnMut(&mut Session) -> Result<()>,
) -> Result<(f64, Arc<World>)> {
    let mut best = (f64::MAX, world.clone());
    for _ in 0..runs {
        let (mut session, start) = (Session::new(world.clone()), Instant::now());
        work(&mut session)?;
        best = (best.0.min(start.elapsed().as_secs_f64() * 1e3), session.world().clone());
    }
    Ok(best)
}

/// With the making of its Luau state, and compiling.
fn run(source: &str, session: &mut Session) -> Result<()> {
    let shelf = Box::new(|_: &str| Ok(Loaded::Prop(Prop::new(rock(0, 0).into()))));
    let stage = Stage { session, simulation: None, camera: &mut (DVec3::ZERO, DVec3::X) };
    Scripts::new(Limits::default(), shelf)?.run("bench", source, stage)
}

/// Returns the script's time over Rust's.
fn compare(world: &Arc<World>, name: &str, luau: &str, rust: impl Fn(&mut [f32])) -> Result<f64> {
    let read = |world: &World| {
        let mut samples = vec![0.0; AREA.size().element_product() as usize];
        world.heights.read(0, AREA, &mut samples);
        samples
    };
    let (rust_ms, expected) = time_ms(world, 21, |session| {
        let mut samples = read(session.world());
        rust(&mut samples);
        session.apply("Rewrite", Edit::Heights { area: AREA, samples }).map(|()| session.finish())
    })?;
    let (luau_ms, made) = time_ms(world, 21, |session| run(&format!("{READ}\n{luau}\nterrain.write(grid)"), session))?;
    ensure!(read(&made) == read(&expected), "{name}: the script and Rust made different ground");
    println!("{name}: {luau_ms:.1} ms, against {rust_ms:.1} ms in Rust: {:.2} times as long", luau_ms / rust_ms);
    Ok(luau_ms / rust_ms)
}

fn place_ms(world: &Arc<World>, name: &str, source: &str) -> Result<f64> {
    let (time_ms, made) = time_ms(world, 3, |session| run(source, session))?;
    ensure!(made.props.objects().len() == OBJECTS, "{name}: there are {} objects", made.props.objects().len());
    println!("{OBJECTS} objects on the ground, {name}: {time_ms:.0} ms");
    Ok(time_ms)
}

fn main() -> Result<()> {
    let height_m = |cell: IVec2| 40.0 * (0.01 * cell.x as f32).sin() + 0.1 * random(cell, 0);
    let world = Arc::new(World::bare(Heights::new(IVec2::splat(2049), DVec2::splat(2.0), 0.1, height_m)));
    let scale = |samples: &mut [f32]| samples.iter_mut().for_each(|height_m| *height_m = *height_m * 0.5 + 12.0);
    let roughen = |samples: &mut [f32]| NOISE.add_to(samples, AREA, DVec2::splat(2.0));
    let ratios = [
        compare(&world, "multiply and add", "grid:multiply(0.5):add(12)", scale)?,
        compare(&world, "five octaves of noise", "grid:noise({ size = 200, height = 30 })", roughen)?,
    ];
    compare(&world, "multiply and add, in a Luau loop over the buffer", EACH_SAMPLE, scale)?;

    let singly = format!("for index = 1, {OBJECTS} do objects.place({OBJECT}) end");
    let listed =
        format!("local all = {{}} for index = 1, {OBJECTS} do all[index] = {OBJECT} end objects.place_all(all)");
    let times_ms = [place_ms(&world, "one call each", &singly)?, place_ms(&world, "in one call", &listed)?];
    ensure!(ratios.iter().all(|&ratio| ratio <= 2.0), "the bulk calls take more than twice as long as Rust");
    ensure!(times_ms.iter().all(|&time_ms| time_ms < 1000.0), "placing the objects takes more than a second");
    Ok(())
}
