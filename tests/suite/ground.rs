//! The ground's look: materials on slopes, their repeats, paint, and grass.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{DMat2, DVec2, DVec3, UVec2};
use image::{GrayImage, Luma, Rgb, RgbImage};
use timberline::render::{Picture, Shot, Show};
use timberline::world::World;
use timberline::world::ground::Ground;

use crate::program::Folder;
use crate::studio::*;
use crate::worlds;

fn greens(picture: &Picture) -> impl Fn(u32, u32) -> f64 {
    |x, y| picture.rgba[4 * (y * picture.size.x + x) as usize + 1].into()
}

/// How fast the picture changes in the direction in which it changes least, for its contrast.
fn least_frequency(picture: &Picture) -> f64 {
    let (at, pixels) = (greens(picture), || (1..SIZE.y - 1).flat_map(|y| (1..SIZE.x - 1).map(move |x| (x, y))));
    let mean = pixels().map(|(x, y)| at(x, y)).sum::<f64>() / pixels().count() as f64;
    let gradients = pixels().map(|(x, y)| DVec2::new(at(x + 1, y) - at(x - 1, y), at(x, y + 1) - at(x, y - 1)));
    let tensor: DMat2 = gradients.map(|gradient| DMat2::from_cols(gradient * gradient.x, gradient * gradient.y)).sum();
    let half_trace = (tensor.x_axis.x + tensor.y_axis.y) / 2.0;
    let least = half_trace - (half_trace.powi(2) - tensor.determinant()).max(0.0).sqrt();
    (least / pixels().map(|(x, y)| (at(x, y) - mean).powi(2)).sum::<f64>()).sqrt()
}

#[test]
fn a_checker_stretches_by_less_than_a_half_on_any_ramp() {
    let (folder, wave) = (Folder::new(), |at: u32| (TAU * at as f32 / 64.0).sin());
    GrayImage::from_fn(512, 512, |x, y| Luma([(110.0 + 60.0 * wave(x) * wave(y)) as u8]))
        .save(folder.path("checker.png"))
        .unwrap();
    GrayImage::from_pixel(4, 4, Luma([128])).save(folder.path("level.png")).unwrap();
    let material =
        "[[material]]\nname = 'checker'\nalbedo = 'checker.png'\nheight = 'level.png'\nroughness = 1\nsize = 4";
    folder.write("ground.toml", format!("{material}\n[[rule]]\nmaterial = 'checker'"));
    let ground = Arc::new(Ground::read(&folder.path("ground.toml")).unwrap());

    let frequency = |slope_degrees: f64, heading_degrees: f64| {
        let (light, rise) = (sun(heading_degrees, 90.0 - slope_degrees), slope_degrees.to_radians().tan());
        let downhill = DVec2::new(light.bearing().x, light.bearing().z);
        let ramp = worlds::world([129, 129], 0.25, 0.0, |at| 500.0 - rise * (at - 16.0).dot(downhill));
        let middle = DVec3::new(16.0, 500.0, 16.0);
        let face_on = shot(middle + 3.0 * light.direction(), middle, light, Show::Lit);
        least_frequency(
            &Studio::new(&Arc::new(World { own_ground: Some(ground.clone()), ..World::bare(ramp.heights.clone()) }))
                .still(&face_on),
        )
    };
    let level = frequency(0.0, 0.0);
    for (slope, heading) in [
        (25.0, 0.0),
        (38.0, 90.0),
        (41.0, 45.0),
        (48.0, 225.0),
        (55.0, 135.0),
        (70.0, 200.0),
        (85.0, 45.0),
        (85.0, 270.0),
    ] {
        let stretch = level / frequency(slope, heading);
        assert!((0.8..1.5).contains(&stretch), "{stretch} at {slope}° facing {heading}°");
    }
}

#[test]
fn no_period_shows_from_the_air() {
    let flat = worlds::world([513, 513], 4.0, 0.0, |_| 0.0);
    for material in ["meadow", "pebbles", "rock"] {
        let mut world = World::bare(flat.heights.clone());
        world.paint.stroke(0, &[DVec2::splat(256.0)], DVec2::splat(500.0), world.ground().number_of(material), 1.0);
        let mut studio = Studio::new(&Arc::new(world));
        for height_m in [12.0, 40.0, 300.0] {
            let middle = DVec3::new(1000.0, 0.0, 1000.0);
            let down = shot(middle + DVec3::Y * height_m, middle, sun(120.0, 35.0), Show::Lit);
            let picture = studio.picture(&down, UVec2::new(960, 540), |_, _| Ok(())).unwrap().0;
            // Differences between neighbours leave out what is broad, and alike at any short distance.
            let detail = |x: u32, y: u32| greens(&picture)(x + 1, y) - greens(&picture)(x, y);
            let likeness = |lag: u32| {
                (0..540).step_by(5).flat_map(|y| (0..400).map(move |x| detail(x, y) * detail(x + lag, y))).sum::<f64>()
            };
            let most = (8..550).map(likeness).fold(0.0, f64::max) / likeness(0);
            assert!(most < 0.3, "{material} repeats with a likeness of {most} from {height_m} m");
        }
    }
}

/// A flat map of 256 m, and three more materials: red, green and blue, numbered 17 to 19.
fn easel() -> Folder {
    let folder = Folder::new();
    GrayImage::new(129, 129).save(folder.path("flat.png")).unwrap();
    let materials = [("red", [150, 0, 0]), ("green", [0, 150, 0]), ("blue", [0, 0, 150])].map(|(name, colour)| {
        RgbImage::from_pixel(4, 4, Rgb(colour)).save(folder.path(&format!("{name}.png"))).unwrap();
        format!("[[material]]\nname = '{name}'\nalbedo = '{name}.png'\nroughness = 1\n")
    });
    folder.write("ground.toml", materials.concat());
    folder
}

fn from_above(folder: &Folder, height_m: f64, options: &str) -> RgbImage {
    let scene = "flat.png --spacing 2 --height-range 0,1 --materials ground.toml --sun 0,90 --haze 0 --bloom=false";
    folder.succeed(&format!(
        "render {scene} --eye 128,{height_m},128 --look-at 128,0,128 --size 128x128 -o out.png --validate {options}"
    ));
    folder.picture("out.png")
}

#[test]
fn painted_neighbours_blend_with_nothing_else_between_them_at_any_distance() {
    let folder = easel();
    GrayImage::from_fn(129, 129, |x, _| Luma([if x < 64 { 17 } else { 19 }])).save(folder.path("ids.png")).unwrap();
    for height_m in [8.0, 60.0, 250.0] {
        let picture = from_above(&folder, height_m, "--tile-ids ids.png");
        assert!(picture[(4, 64)][0] > 2 * picture[(4, 64)][2] && picture[(123, 64)][2] > 2 * picture[(123, 64)][0]);
        let pure = picture[(4, 64)][1].max(picture[(123, 64)][1]);
        assert!(picture.pixels().all(|pixel| pixel[1] <= pure + 12), "green shows from {height_m} m");
        let mixed = picture.pixels().filter(|pixel| pixel[0].min(pixel[2]) > 60).count();
        assert!(height_m > 100.0 || mixed > 64, "a hard edge from {height_m} m");
        if height_m < 10.0 {
            let border = |y| (0..128).position(|x| picture[(x, y)][2] > picture[(x, y)][0]).unwrap();
            assert!(
                (0..128).map(border).max().unwrap() > (0..128).map(border).min().unwrap() + 4,
                "the border is straight"
            );
        }
    }
}

#[test]
fn a_splat_map_and_a_tint_lie_north_up_over_the_rules() {
    let folder = easel();
    let quarters =
        |colours: [[u8; 3]; 4]| RgbImage::from_fn(64, 64, move |x, y| Rgb(colours[(x / 32 + 2 * (y / 32)) as usize]));
    quarters([[255, 0, 0], [0, 0, 255], [0, 0, 0], [0, 0, 0]]).save(folder.path("splat.png")).unwrap();
    quarters([[255; 3], [255; 3], [255; 3], [100; 3]]).save(folder.path("tint.png")).unwrap();
    let (bare, painted) =
        (from_above(&folder, 200.0, ""), from_above(&folder, 200.0, "--splat splat.png=Blue,,red --tint tint.png"));
    let [north_west, north_east, south_west, south_east] = [(30, 30), (98, 30), (30, 98), (98, 98)];
    assert!(painted[north_west][2] > 2 * painted[north_west][0] && painted[north_east][0] > 2 * painted[north_east][2]);
    assert!(
        painted[south_west][1] > painted[south_west][0] && painted[south_west][1].abs_diff(bare[south_west][1]) < 30
    );
    assert!(painted[south_east][1] < bare[south_east][1] / 2);
}

#[test]
fn grass_grows_near_the_eye_where_the_material_has_any_and_is_not_in_the_depth() {
    let mut world = World::bare(worlds::world([257, 257], 1.0, 0.0, |_| 0.0).heights.clone());
    world.paint.stroke(0, &[DVec2::new(200.0, 128.0)], DVec2::splat(50.0), world.ground().number_of("asphalt"), 1.0);
    let mut studio = Studio::new(&Arc::new(world));
    let mut grown = |x: f64, height_m: f64| {
        let bare = shot(DVec3::new(x, height_m, 128.0), DVec3::new(x, 0.0, 126.0), sun(200.0, 40.0), Show::Lit);
        let (without, (with, passes)) = (studio.still(&bare), studio.measured(&Shot { grass: true, ..bare }));
        assert!(with.distances_m() == without.distances_m());
        (difference(&with.rgba, &without.rgba), passes.contains(&"grass"))
    };
    assert!(grown(50.0, 0.8).0 > 2.0);
    assert_eq!(grown(200.0, 0.8).0, 0.0);
    assert_eq!(grown(50.0, 80.0), (0.0, false));
}
