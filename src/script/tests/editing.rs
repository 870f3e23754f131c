//! What scripts do to a world.

use super::*;
use crate::world::edit::tests::peopled;
use crate::world::props::Solidity;

const EVERYTHING: &str = "
    terrain.write(terrain.read():noise({ size = 40, height = 6, seed = math.random(100) }):erode():smooth(4))
    terrain.paint('rock', terrain.read():slopes():step(5, 15))
    for _, tool in { 'raise', 'lower', 'smooth', 'flatten', 'noise', 'erode', 'erase' } do
        terrain.brush(tool, { at = terrain.ground(100 * math.random(), 60), radius = 12 })
    end
    terrain.brush('scatter', { path = { vector.zero, vector.one * 50 }, radius = 20, models = { 'oak' }, spacing = 5 })
    terrain.brush('tint', { at = vector.zero, radius = 9, colour = '#ff8800' })
    terrain.road({ points = { terrain.ground(0, 0), terrain.ground(90, 70) }, width = 6, material = 'asphalt' })
    objects.decal({ picture = 'ring', x = 5, z = 5 })
    objects.find({ sort = 'prop' })[1]:move({ x = 7, z = 7 })
    objects.set_behaviour('stone', { solidity = 'ghost' })
    terrain.write(terrain.read():add(1))
    objects.place({ model = 'stone', x = 100 * math.random(), z = 9 })
    terrain.set_water(8)
    sky.set({ time = '2030-01-01' })";

#[test]
fn a_run_is_one_undo_step_and_the_same_every_time() {
    let world = peopled(plain(65).heights, 60);
    let [mut bench, mut other] = [0, 1].map(|_| Bench::of(world.clone(), PATIENT));
    other.run("math.random() objects.find()");
    assert_eq!(other.session.undo_name(), None);
    [&mut bench, &mut other].into_iter().for_each(|bench| _ = bench.run(EVERYTHING));
    let made = state(bench.world());
    assert!(made == state(other.world()) && made != state(&world));
    let dirty = bench.session.take_dirty();
    assert!(dirty.heights == world.heights.whole() && !dirty.paint.is_empty() && dirty.trees && dirty.prop_kinds);
    bench.session.undo().unwrap();
    assert!(state(bench.world()) == state(&world) && bench.session.undo_name().is_none());
    bench.session.redo().unwrap();
    assert!(state(bench.world()) == made);
}

#[test]
fn a_grid_is_a_buffer_of_the_heights_row_by_row() {
    let heights = Heights::new(IVec2::new(300, 200), DVec2::new(2.0, 3.0), 0.0, |cell| (cell.x + 1000 * cell.y) as f32);
    let mut bench = Bench::of(World::bare(heights), PATIENT);
    let lines = bench.run(
        "local grid = terrain.read({ column = 10, row = -5, rows = 195 })
        print(grid.column, grid.row, grid.columns, grid.rows, buffer.readf32(grid.values, 4 * (150 * 290 + 2)))
        print(grid:copy():add(grid):multiply(0.25):max(20):min(grid):range())
        buffer.writef32(grid.values, 4 * 291, -7)
        terrain.write(grid)
        print(terrain.height(22, 3), terrain.ground(24, 3), terrain.size())",
    );
    assert_eq!(lines, ["10 0 290 190 150012", "10 94649.5", "-7 24, 1012, 3 300 200"]);
    assert_eq!(bench.world().heights.height_at(0, DVec2::new(22.0, 3.0)), -7.0);
}

#[test]
fn bulk_helpers_do_what_they_say() {
    Bench::of(plain(129), PATIENT).run(
        "local noise = { size = 30, height = 5, seed = 4 }
        local part = terrain.grid({ column = 20, row = 30 }):noise(noise)
        assert(buffer.readf32(part.values, 4) == terrain.noise(42, 60, noise))
        assert(terrain.noise(42, 60, noise) ~= terrain.noise(42, 60, { size = 30, height = 5 }))
        local low, high = part:range()
        assert(low > -5 and low < -1.5 and high > 1.5 and high < 5)
        assert(terrain.grid():noise({ ridged = true }):range() >= 0)
        local _, steepest = part:slopes():range()
        assert(select(2, part:copy():smooth(16):slopes():range()) < steepest / 3)

        local cut, laid = part:copy():erode({ size = 4 }):add(part:copy():multiply(-1)):range()
        assert(cut < -0.05 and laid > 0.05 and laid - cut < high - low)
        assert(math.abs(buffer.readf32(part:copy():erode().values, 200) - buffer.readf32(part.values, 200)) < 1e-4)
        terrain.read({ columns = 1, rows = 1 }):erode({ size = 1000 }):smooth(100):slopes()",
    );
}

#[test]
fn tools_shape_and_paint_the_ground() {
    let lines = Bench::new().run(
        "terrain.ramp({ from = vector.create(0, 10, 20), to = vector.create(100, 110, 20), width = 12 })
        print(terrain.height(50, 20), math.round(terrain.slope(50, 20)), terrain.height(50, 60))
        objects.place({ model = 'oak', x = 60, z = 100 })
        local points = { vector.create(0, 10, 100), vector.create(120, 10, 100) }
        terrain.road({ points = points, width = 8, depth = 2, material = 'Lush grass' })
        print(terrain.height(60, 100), terrain.material(60, 100), terrain.material(60, 70), objects.count())
        points = { vector.create(0, 99, 70), vector.create(120, 99, 70) }
        terrain.trail({ points = points, width = 3, material = 'mud' })
        terrain.brush('flatten', { at = vector.create(90, 0, 70), radius = 8, height = 4, strength = 1 })
        print(terrain.height(60, 70), terrain.material(60, 70), math.round(terrain.height(90, 70)))
        terrain.paint(nil, terrain.grid():fill(1))
        print(terrain.material(60, 70))",
    );
    assert_eq!(lines, ["60 45 10", "8 lush-grass nil 0", "10 mud 4", "nil"]);
}

#[test]
fn material_names_are_numbered_as_the_ground_numbers_them() {
    let names = Vec::from_iter(plain(2).ground().materials.iter().map(|material| material.name.clone()));
    assert_eq!(Bench::new().run("for _, name in terrain.materials() do print(name) end"), names);
}

#[test]
fn things_are_found_moved_and_removed_whether_or_not_they_still_wait() {
    for between in ["", "ray.cast(vector.zero, vector.one)"] {
        let mut bench = Bench::new();
        let steps = [
            "a = objects.place({ model = 'stone', x = 10, z = 10 })",
            "b = objects.place({ model = 'oak', x = 20, z = 10 })",
            "objects.place_all(table.create(2, { model = 'stone', position = vector.create(50, 30, 50), scale = 2 }))",
            "ring = objects.decal({ picture = 'ring', x = 12, z = 10, yaw = 20 })",
            "print(objects.count({ near = a.position, radius = 3 }), objects.count({ model = 'stone' }))",
            "a:move({ x = 90, z = 90, yaw = 45 }) ring:move({ yaw = 30 })",
            "print(objects.count({ max = vector.one * 30 }), objects.find({ min = vector.one * 60 })[1].yaw)",
            "terrain.write(terrain.read():add(5))",
            "print(a, a.sort, b.model, math.round(ring.yaw))",
            "objects.find({ near = vector.one * 50, radius = 1 })[1]:remove() b:remove()",
            "print(pcall(b.remove, b), objects.clear({ sort = 'decal' }), objects.count())",
        ];
        let lines = bench.run(&steps.join(&format!("\n{between}\n")));
        assert_eq!(lines, ["2 3", "2 45", "stone at [90.00, 15.00, 90.00] prop oak 30", "false 1 2"]);
        let mut left = Vec::from_iter(bench.world().props.objects().iter().map(|prop| prop.position.to_array()));
        left.sort_by(|a, b| a[0].total_cmp(&b[0]));
        assert_eq!(left, [[50.0, 30.0, 50.0], [90.0, 15.0, 90.0]]);
        assert!(bench.world().forest.objects().is_empty() && bench.world().decals.placed.is_empty());
        bench.evaluate("a:remove()").unwrap();
        assert_eq!(bench.world().props.objects().len(), 1);
    }
}

#[test]
fn placing_with_a_search_each_time_keeps_things_apart() {
    let mut bench = Bench::new();
    bench.run(
        "for _ = 1, 5000 do
            local at = terrain.ground(128 * math.random(), 128 * math.random())
            if objects.count({ near = at, radius = 2 }) == 0 then objects.place({ model = 'stone', position = at }) end
        end",
    );
    let stones = bench.world().props.objects();
    assert!(stones.len() > 1500);
    assert!(
        (1..stones.len())
            .all(|at| stones[..at].iter().all(|other| other.position.distance(stones[at].position) > 1.99))
    );
}

#[test]
fn kinds_are_grown_and_given_behaviour() {
    let mut bench = Bench::new();
    let lines = bench.run(
        "objects.grow('sapling', { species = 'birch', seed = 5, height = 3 })
        objects.place({ model = 'sapling', x = 1, z = 1 })
        objects.set_behaviour('crane', { solidity = 'dynamic', clip = 'aside' })
        objects.set_behaviour('crane', { shape = 'box' })
        local crane = objects.describe('crane')
        print(math.round(objects.describe('sapling').top), crane.shape, crane.clip, crane.clips[1], crane.bones[1])",
    );
    assert_eq!(lines, ["3 box aside lift hook"]);
    assert_eq!(bench.world().forest.kinds()[0].recipe.as_ref().map(|recipe| recipe.seed), Some(5));
    assert_eq!(bench.world().props.kinds()[0].behaviour.solidity, Solidity::Dynamic);
    bench.refuses("objects.rock('sapling')", "taken by a model of the other sort");
    bench.refuses("objects.set_behaviour('crane', { shape = 'cube' })", "choose from mesh, convex, box");
}

#[test]
fn rays_see_the_edits_before_them() {
    let lines = Bench::new().run(
        "local function look()
            local hit = ray.cast(vector.create(30, 100, 30), vector.create(0, -5, 0))
            print(hit.party.what, math.round(hit.distance), hit.party.thing and hit.party.thing.model)
        end
        look() terrain.write(terrain.read():add(5)) look()
        objects.place({ model = 'stone', x = 30, y = 50, z = 30, scale = 0.5 }) look()
        print(ray.cast(vector.create(30, 100, 30), vector.create(0, -1, 0), 10))",
    );
    assert_eq!(lines, ["ground 90 nil", "ground 85 nil", "thing 50 stone", "nil"]);
}

#[test]
fn the_console_shares_globals_and_shows_values() {
    let mut bench = Bench::new();
    bench.evaluate("speed = 1").unwrap();
    bench.run(
        "function pace() return speed end sky.set({ elevation = 30, haze = 2 }) camera.look(vector.one, vector.zero)",
    );
    assert!(bench.evaluate("speed = 2").unwrap().is_empty());
    assert_eq!(
        bench.evaluate("pace(), { 1, 'a' }, sky.get()").unwrap(),
        ["2 {1, a} {azimuth = 240, elevation = 30, haze = 2}"]
    );
    bench.evaluate("sky.set({ time = '2030-01-01T06:00+01:00' })").unwrap();
    assert_eq!(bench.evaluate("sky.get()").unwrap(), ["{haze = 2, time = 2030-01-01T05:00:00Z}"]);
    assert_eq!(bench.camera, (DVec3::ONE, DVec3::ZERO));
    assert!(bench.evaluate("1 +").unwrap_err().to_string().starts_with("console:1: "));
}
