//! Times a dab of each brush, a pick and a save, on a map of 8,192² samples with 200,000 trees.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, IVec2};
use timberline::editor::{Action, Brush, Kind, Session, Stroke};
use timberline::math::random;
use timberline::tree::{Recipe, Species};
use timberline::world::forest::TreeKind;
use timberline::world::store::Store;
use timberline::world::{Change, Edit, Forest, Heights, Object, Thing, World};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SIDE: i32 = 8192;
const TREES: i32 = 200_000;
const PICKS: i32 = 20_000;
const BRUSH: Brush = Brush { radius_m: 128.0, strength: 0.3, hardness: 0.2 };

fn median_ms(runs: usize, mut work: impl FnMut(usize) -> Result<()>) -> Result<f64> {
    let time_ms = |run| {
        let start = Instant::now();
        work(run).map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    let mut times_ms = (0..runs).map(time_ms).collect::<Result<Vec<_>>>()?;
    times_ms.sort_by(f64::total_cmp);
    Ok(times_ms[runs / 2])
}

/// A seeded place on the ground.
fn place(heights: &Heights, number: i32, salt: i32) -> DVec3 {
    let share = DVec3::from([0, 1, 2].map(|axis| 0.5 + 0.5 * f64::from(random(IVec2::new(number, axis), salt))));
    let place = share * heights.bounds().max;
    place.with_y(heights.ground_under(place))
}

fn world() -> Result<World> {
    let waves = |cell: IVec2, rate: f32| (rate * cell.x as f32).sin() * (0.8 * rate * cell.y as f32).cos() / rate;
    let height_m = |cell| 0.4 * waves(cell, 0.0013) + 0.2 * waves(cell, 0.011) + 0.1 * waves(cell, 0.09);
    let heights = Heights::new(IVec2::splat(SIDE), DVec2::ONE, 0.05, |cell| height_m(cell) + 0.03 * random(cell, 0));
    let tree =
        |number| Object { position: place(&heights, number, 1).as_vec3(), yaw_degrees: 0.0, scale: 1.0, kind: 0 };
    let forest = Forest::new(vec![TreeKind::of(Recipe::of(Species::Birch))?], (0..TREES).map(tree).collect());
    Ok(World { forest, ..World::bare(heights) })
}

/// One dab a frame, while the last frame's world is held as the renderer holds it.
fn time_dab_ms(session: &mut Session, action: Action, from: DVec2) -> Result<f64> {
    let (name, mut stroke) = (action.name(), Stroke::begin(session, action, BRUSH, from));
    let time_ms = median_ms(241, |frame| {
        let _drawn = session.world().clone();
        stroke.extend(session, from + DVec2::new(3.0, 1.0) * frame as f64, 1.0 / 60.0)
    })?;
    session.finish();
    println!("{name:>8}, a dab 256 samples across: {time_ms:5.2} ms");
    Ok(time_ms)
}

/// From up to 400 m above the ground, towards places up to 2 km away.
fn time_pick_us(world: &World) -> f64 {
    let rays = Vec::from_iter((0..PICKS).map(|number| {
        let ground = place(&world.heights, number, 2);
        let eye = ground + DVec3::Y * (201.0 + 199.0 * f64::from(random(IVec2::splat(number), 3)));
        let target = ground.lerp(place(&world.heights, number, 4), 0.2);
        (eye, (target.with_y(world.heights.ground_under(target)) - eye).normalize())
    }));
    let start = Instant::now();
    let hits = rays.iter().filter_map(|&(eye, direction)| black_box(world.pick_ground(eye, direction))).count();
    let time_us = start.elapsed().as_secs_f64() * 1e6 / f64::from(PICKS);
    println!("a pick: {time_us:.1} µs, with {hits} hits by {PICKS} rays");
    time_us
}

fn time_save_ms(session: &mut Session) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let (mut store, mut times_ms) = (Store::create(&folder.path().join("a.world"), session.world())?, Vec::new());
    for from in (1..=5).map(|number| DVec2::splat(1300.0 * f64::from(number))) {
        Stroke::begin(session, Action::Raise, BRUSH, from).extend(session, from + DVec2::X * 500.0, 0.5)?;
        session.finish();
        times_ms.push(median_ms(1, |_| store.save(session.world()))?);
    }
    times_ms.sort_by(f64::total_cmp);
    println!("a save after a stroke of 500 m: {:.1} ms", times_ms[2]);
    Ok(times_ms[2])
}

fn main() -> Result<()> {
    use Action::{Erase, Erode, Flatten, Lower, Noise, Paint, Raise, Scatter, Smooth, Tint};
    let mut session = Session::new(world()?.into());
    let pick_us = time_pick_us(session.world());
    let clone_ms = median_ms(101, |_| Ok(_ = black_box(World::clone(session.world()))))?;
    println!("a clone of the world: {:.1} µs", clone_ms * 1e3);

    let scatter = Scatter { kinds: vec![Kind::Tree(0)], spacing_m: 7.0 };
    let actions = [Raise, Lower, Smooth, Flatten, Noise, Erode, Paint(Some(1)), Tint([200, 150, 90]), scatter, Erase];
    // On one thread, so that the time is the processor's too.
    let dabs_ms = rayon::ThreadPoolBuilder::new().num_threads(1).build()?.install(|| {
        let time_ms = |(action, row)| time_dab_ms(&mut session, action, DVec2::new(3000.0, 700.0 * f64::from(row)));
        actions.into_iter().zip(1..).map(time_ms).collect::<Result<Vec<_>>>()
    })?;
    let mut tree = Thing::Tree(session.world().forest.objects()[1000]);
    let move_ms = median_ms(101, |_| {
        let (_drawn, moved) = (session.world().clone(), tree.moved_to(tree.position() + DVec3::X * 40.0));
        session.apply("Move", Edit::Things(vec![Change::replace(std::mem::replace(&mut tree, moved), moved)]))
    })?;
    ensure!(session.world().things_in(&tree.bounds(session.world())).contains(&tree), "the tree did not move");
    println!("moving a tree: {move_ms:.2} ms");

    let save_ms = time_save_ms(&mut session)?;
    ensure!(dabs_ms[..6].iter().all(|&time_ms| time_ms < 2.0), "a dab of sculpting is slower than 2 ms");
    ensure!(pick_us < 20.0 && save_ms < 100.0, "a pick is slower than 20 µs, or a save than 100 ms");
    Ok(())
}
