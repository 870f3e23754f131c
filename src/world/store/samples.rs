//! Worlds for the tests to save.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use glam::{Affine2, DVec2, DVec3, IVec2, Vec2, Vec3, Vec3Swizzles};
use image::{GrayImage, Luma, Rgba, RgbaImage};

use crate::formats::DecalTable;
use crate::formats::heightmap::tests::read;
use crate::math::{Rect, random};
use crate::tree::{Recipe, Species};
use crate::world::almanac::{Place, Time};
use crate::world::decals::DecalKind;
use crate::world::edit::Edit;
use crate::world::effect::{Effect, When};
use crate::world::forest::TreeKind;
use crate::world::ground::Ground;
use crate::world::import::tests::{open, samples};
use crate::world::paint::{Cover, Tint};
use crate::world::props::{Alpha, Image, Interior, Material, Mesh, Model, Opening, Texture, Vertex, Wrap};
use crate::world::{Drape, Forest, Heights, Object, Prop, Props, Scale, Setting, Sun, World, rock};

const SIZE: IVec2 = IVec2::new(150, 40);
const VOIDS: [IVec2; 2] = [IVec2::new(5, 7), IVec2::new(140, 30)];
const SHADER: &str = "#version 460\nvoid main() {}\n";
const OPENING: Opening = Opening { middle: Vec3::Y, half_sides: [Vec3::X, Vec3::NEG_Y], outward: Vec3::Z };
const TREE: Object = Object { position: Vec3::new(20.0, 4001.5, 30.0), yaw_degrees: 45.0, scale: 1.25, kind: 0 };
const PROP: Object = Object { position: Vec3::new(250.0, 4100.0, 9.0), yaw_degrees: 300.0, scale: 2.0, kind: 0 };

fn height_m(cell: IVec2) -> f32 {
    4000.0 + cell.x as f32 + 0.25 * cell.y as f32
}

fn pattern(seed: u8) -> RgbaImage {
    RgbaImage::from_fn(3, 2, |x, y| Rgba([seed, x as u8, y as u8, 200]))
}

fn setting() -> Setting {
    Setting {
        sun: Some(Sun { azimuth_degrees: 100.0, elevation_degrees: 20.0 }),
        moment: Some("2027-06-21T05:30Z".parse::<Time>().unwrap().moment()),
        place: Some(Place { latitude_degrees: -33.0, longitude_degrees: 151.0 }),
        haze: Some(2.0),
        clouds: Some(0.75),
        waves_m: Some(0.5),
        view: Some((DVec3::new(1.0, 4200.0, 3.0), DVec3::new(100.0, 4000.0, 50.0))),
    }
}

fn texture(image: Arc<Image>) -> Texture {
    let transform = Affine2::from_scale_angle_translation(Vec2::new(2.0, 3.0), 0.0, Vec2::new(0.5, 0.25));
    Texture { image, wrap: [Wrap::Mirror, Wrap::Clamp], is_blocky: true, uv_set: 1, transform }
}

fn model() -> Model {
    let image = Image { name: "paint".into(), key: 1, pixels: pattern(3) };
    let numbers =
        Material { metallic: 0.1, roughness: 0.2, normal_scale: 0.3, occlusion_strength: 0.4, ..<_>::default() };
    let material =
        Material { alpha: Alpha::Mask(0.6), is_double_sided: true, normal_map: Some(texture(image.into())), ..numbers };
    let vertex = |position: Vec3| Vertex {
        position,
        normal: Vec3::Y,
        uvs: [position.xz(), Vec2::ONE],
        colour: position.abs().extend(0.5),
    };
    let vertices = [Vec3::X, Vec3::NEG_Z, Vec3::NEG_X, Vec3::Z].map(vertex).into();
    let outer =
        Mesh { vertices, indices: vec![0, 1, 2, 0, 2, 3], material: <_>::default(), parent: None, interior: None };
    let inner = Mesh { material: material.into(), parent: Some(0), interior: Some(0), ..outer.clone() };
    let interiors = vec![Interior { openings: vec![OPENING] }];
    Model { meshes: vec![outer, inner], interiors, origin: DVec3::new(7.0, 0.0, -2.0), animations: 3, rig: None }
}

/// Made from files that it writes into `folder`.
pub fn one_of_everything(folder: &Path) -> World {
    let write = |name: &str, text: &str| fs::write(folder.join(name), text).map(|()| folder.join(name)).unwrap();
    let cell = |cell| if VOIDS.contains(&cell) { "-9999 ".into() } else { format!("{} ", height_m(cell)) };
    let header = "ncols 150 nrows 40 xllcorner 500000 yllcorner 5100000 dx 2 dy 3 nodata_value -9999 ";
    write("map.prj", r#"PROJCS["UTM_Zone_32N",UNIT["Meter",1]]"#);
    let map =
        write("map.asc", &(header.to_owned() + &String::from_iter(Rect::new(IVec2::ZERO, SIZE).cells().map(cell))));
    let mut world = open(&map, &Scale { displacement_m: Some(0.125), ..Scale::default() }).unwrap();
    world.apply(Edit::Heights { area: Rect::new(VOIDS[1], IVec2::ONE), samples: vec![4500.0] }).unwrap();

    RgbaImage::from_pixel(4, 4, Rgba([255, 0, 0, 255])).save(folder.join("clay.png")).unwrap();
    GrayImage::from_fn(2, 2, |x, _| Luma([200 * x as u8])).save(folder.join("mask.png")).unwrap();
    let ground = "mask = 'mask.png'\n[[material]]\nname = 'brick'\nalbedo = 'clay.png'\nsize = 3\ngrass = 0.5\n\
                  [[rule]]\nmaterial = 'snow'\n[[rule]]\nmaterial = 'brick'\nslope = [10, 30]\npatches = 0.25";
    world.own_ground = Some(Ground::read(&write("ground.toml", ground)).unwrap().into());
    for (column, name) in [(10, "brick"), (100, "snow")] {
        let cover = Cover::of(world.ground().number_of(name));
        world.paint.cover.edit(0, Rect::new(IVec2::new(column, 10), IVec2::splat(8)), |_, _| cover);
    }
    world.paint.tint.edit(-1, Rect::new(IVec2::splat(20), IVec2::splat(8)), |_, _| Tint([9, 8, 7, 255]));
    world.drape = Drape { colour: Some(pattern(1)), normals: Some(pattern(2)) }.into();

    let decals = DecalTable::parse("image,x,y,z,width,yaw_degrees,lux\nclay.png,9,4010,8,4,90,\nclay.png,1,2,3,5,,700");
    world.decals.add(&decals.unwrap(), folder, |_| None).unwrap();
    write("fade.frag", SHADER);
    let effect =
        write("fade.toml", "when = 'above-water'\n[parameters]\nhue = [1, 0.5]\n[[pass]]\nshader = 'fade.frag'");
    world.effects.insert(1, Effect::read(&effect).unwrap());

    let recipe = Recipe { seed: 77, height_m: 6.5, ..Recipe::of(Species::Birch) };
    let forest = Forest::new(vec![TreeKind::of(recipe).unwrap().named("sapling")], vec![TREE]);
    let props = Props::new(vec![Prop::new(model().into()).named("=boulder")], vec![PROP]);
    World { forest, props, water_m: Some(4003.5), setting: setting(), ..world }
}

/// Looks at the content itself, as a hash is blind to whatever is never saved.
pub fn assert_has_everything(world: &World) {
    let World { heights, paint, drape, decals, effects, forest, props, .. } = world;
    assert_eq!((heights.size(), heights.spacing_m(0), heights.displacement_m), (SIZE, DVec2::new(2.0, 3.0), 0.125));
    for (cell, found_m) in Rect::new(IVec2::ZERO, SIZE).cells().zip(samples(heights, 0)) {
        assert!(cell == VOIDS[0] || found_m == if cell == VOIDS[1] { 4500.0 } else { height_m(cell) }, "{cell}");
    }
    let folder = tempfile::tempdir().unwrap();
    world.export(&folder.path().join("out.tif")).unwrap();
    let exported = read(&folder.path().join("out.tif")).unwrap();
    let [void, sculpted] = VOIDS.map(|cell| exported.samples[(cell.y * SIZE.x + cell.x) as usize]);
    assert!(void.is_nan() && sculpted == 4500.0 && exported.summary.void_count == 1);
    assert_eq!((exported.spacing, exported.place), (Some([2.0, 3.0]), heights.place()));
    assert!(DVec2::from(heights.place().unwrap()).abs_diff_eq(DVec2::new(46.05, 9.0), 0.01));

    let (ground, mut cover, mut tint) = (world.ground(), [Cover::default()], [Tint::default()]);
    for (column, name) in [(12, "brick"), (102, "snow"), (50, "none")] {
        paint.cover.read(0, Rect::new(IVec2::new(column, 12), IVec2::ONE), &mut cover);
        assert_eq!(cover[0], Cover::of(ground.number_of(name)), "{name}");
    }
    paint.tint.read(-1, Rect::new(IVec2::splat(23), IVec2::ONE), &mut tint);
    assert_eq!(tint[0].0, [9, 8, 7, 255]);
    // Paint on the built-in ground goes by these numbers, so new materials must come after them.
    let usual = Ground::built_in();
    assert!(ground.materials[..16].iter().zip(&usual.materials).all(|(a, b)| a.name == b.name && a.colour == b.colour));
    let (brick, rule) = (&ground.materials[ground.rules[1].material], &ground.rules[1]);
    assert_eq!((&*brick.name, brick.size_m, brick.grass, brick.colour[0].len()), ("brick", 3.0, 0.5, 512 * 512));
    assert!(brick.mean_albedo.abs_diff_eq(Vec3::X, 0.01) && brick.colour != brick.surface);
    assert_eq!((rule.slope_degrees, rule.patches, rule.height_m[1]), ([10.0, 30.0], 0.25, f32::INFINITY));
    assert_eq!(ground.mask.as_ref().unwrap().as_raw(), &[0, 200, 0, 200]);
    assert_eq!((&drape.colour, &drape.normals), (&Some(pattern(1)), &Some(pattern(2))));

    let [poster, lamp] = decals.placed[..] else { panic!("{:?}", decals.placed) };
    assert_eq!((poster.position, poster.size_m.x), (DVec3::new(9.0, 4010.0, 8.0), 4.0));
    assert!((poster.rotation * Vec3::X).abs_diff_eq(Vec3::NEG_Z, 1e-5));
    assert_eq!((poster.kind, lamp.kind), (DecalKind::Paint, DecalKind::Light { lux: 700.0 }));
    assert_eq!(decals.pictures[lamp.picture as usize].texels[(256, 256)].0, [255, 0, 0, 255]);
    let [first, own, last] = &effects[..] else { panic!("{:?}", **effects) };
    assert_eq!((first, last, own.when), (&Effect::under_water(), &Effect::bloom(), When::AboveWater));
    assert_eq!((own.passes[0].text.as_deref(), &own.parameters[0].values[..]), (Some(SHADER), &[1.0, 0.5][..]));
    assert_eq!((world.water_m, world.setting), (Some(4003.5), setting()));

    let (tree, prop) = (&forest.kinds()[0], &props.kinds()[0]);
    let recipe = tree.recipe.as_ref().unwrap();
    assert_eq!((&*tree.name, recipe.species, recipe.seed, recipe.height_m), ("sapling", Species::Birch, 77, 6.5));
    assert_eq!((forest.objects(), props.objects(), &*prop.name), (&[TREE][..], &[PROP][..], "=boulder"));
    let (mut expected, image) = (model(), &prop.model.meshes[1].material.normal_map.as_ref().unwrap().image);
    assert_eq!(image.pixels, pattern(3));
    Arc::make_mut(&mut expected.meshes[1].material).normal_map = Some(texture(image.clone()));
    assert_eq!(*prop.model, expected);
}

/// Rough ground with so many rocks on it.
pub fn rocky(side: i32, rocks: i32) -> World {
    let height_m = |cell: IVec2| 100.0 * (cell.x as f32 * 0.01).sin() * (cell.y as f32 * 0.013).cos() + random(cell, 0);
    let object = |number| {
        let [x, z] = [1, 2].map(|salt| random(IVec2::new(number, 0), salt).abs() * (side - 1) as f32);
        Object { position: Vec3::new(x, 0.0, z), yaw_degrees: x % 360.0, scale: 1.0, kind: 0 }
    };
    let props = Props::new(vec![Prop::new(rock(0, 0).into())], (0..rocks).map(object).collect());
    World { props, ..World::bare(Heights::new(IVec2::splat(side), DVec2::ONE, 0.0, height_m)) }
}

/// Sculpts and paints a little. The water's level counts the steps.
pub fn step(world: &mut World) -> u32 {
    let number = world.water_m.unwrap_or(0.0) as i32 + 1;
    let area = Rect::new(IVec2::new(number * 37, number * 91) % (world.heights.size() - 40), IVec2::splat(40));
    world.apply(Edit::Heights { area, samples: area.cells().map(|cell| random(cell, number)).collect() }).unwrap();
    world.paint.cover.edit(0, area, |_, _| Cover::of(Some(number as usize % 16)));
    world.water_m = Some(number.into());
    number as u32
}
