//! The definitions and the examples.

use std::collections::BTreeSet;

use mlua::{Table, Value};

use super::*;
use crate::script::DEFINITIONS;

fn hills(size: IVec2, spacing_m: f64) -> World {
    let height_m = |cell: IVec2| 20.0 * (cell.as_dvec2() * spacing_m / 70.0).map(f64::sin).element_sum() as f32;
    World::bare(Heights::new(size, DVec2::splat(spacing_m), 0.0, height_m))
}

#[test]
fn the_definitions_list_exactly_the_functions_that_exist() {
    let (mut declared, mut owner) = (BTreeSet::new(), "");
    for line in DEFINITIONS.lines() {
        if let Some(head) = line.strip_prefix("declare ").or(line.strip_prefix("export type ")) {
            owner = head.split([':', ' ']).next().unwrap();
        } else if let Some((key, signature)) = line.strip_prefix('\t').and_then(|line| line.split_once(": ("))
            && (owner.starts_with(char::is_lowercase) || signature.starts_with("self: "))
        {
            declared.insert(format!("{owner}.{key}"));
        }
    }
    let (Scripts { lua }, stock) = (Bench::new().scripts, mlua::Lua::new());
    let keys = |table: Table| Vec::from_iter(table.pairs::<String, Value>().map(|pair| pair.unwrap().0));
    let globals = keys(lua.globals().get("_G").unwrap()).into_iter();
    let owners = globals.filter(|name| !stock.globals().contains_key(name.as_str()).unwrap());
    let real = owners.chain(["Grid", "Thing", "Actor", "Trigger"].map(String::from)).flat_map(|owner| {
        keys(lua.named_registry_value(&owner).unwrap()).into_iter().map(move |key| format!("{owner}.{key}"))
    });
    assert_eq!(declared, real.collect());
}

#[test]
fn the_terrain_example_makes_mountains_of_any_map() {
    for world in [plain(129), hills(IVec2::new(2100, 9), 0.5), plain(2)] {
        let mut bench = Bench::of(world, PATIENT);
        bench.run(include_str!("../../../examples/scripts/terrain.luau"));
        let (World { heights, water_m, forest, .. }, (eye, _)) = (&**bench.world(), bench.camera);
        assert!(eye.y > heights.ground_under(eye) && water_m.is_some());
        if heights.size().y > 100 {
            let [middle_m, corner_m] = [140.0, 10.0].map(|at| heights.height_at(0, DVec2::splat(at)));
            assert!(corner_m > middle_m + 5.0 && forest.objects().len() > 50, "{middle_m} {corner_m}");
        }
    }
}

#[test]
fn the_village_example_builds_houses_that_stand_apart_on_the_ground() {
    let mut bench = Bench::of(hills(IVec2::splat(129), 6.0), PATIENT);
    bench.run(include_str!("../../../examples/scripts/village.luau"));
    let World { props, heights, paint, .. } = &**bench.world();
    let is_house = |kind: u32| props.kinds()[kind as usize].name == "house";
    let houses = Vec::from_iter(props.objects().iter().filter(|own| is_house(own.kind)).map(|own| own.position));
    assert!(houses.len() >= 8 && !paint.cover.is_empty(), "{}", houses.len());
    for (index, house) in houses.iter().enumerate() {
        assert!((heights.ground_under(house.as_dvec3()) - f64::from(house.y)).abs() < 0.01);
        assert!(houses[..index].iter().all(|other| other.distance(*house) > 10.0));
    }
    // Off a map that is too small, it leaves things out.
    bench.session = Session::new(plain(20).into());
    bench.run(include_str!("../../../examples/scripts/village.luau"));
}

#[test]
fn the_rockfall_example_sets_itself_off() {
    let mut bench = Bench::of(plain(257), PATIENT);
    let lines = bench.run(include_str!("../../../examples/scripts/rockfall.luau"));
    assert_eq!(lines, ["the actor set off the rockfall", "81 rocks lie where they fell"]);
    let World { props, heights, .. } = &**bench.world();
    let lift_m = |at: DVec3| at.y - heights.ground_under(at);
    assert!(props.objects().iter().all(|rock| (0.0..4.0).contains(&lift_m(rock.position.as_dvec3()))));
    let mut play = bench.start();
    assert_eq!(bench.steps(&mut play, 120), ["the actor set off the rockfall"]);
    assert!(play.simulation.cast.iter().len() == 81 && bench.camera != VIEW);
}
