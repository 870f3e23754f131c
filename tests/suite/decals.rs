//! Decals on the ground and on models.

use image::{RgbImage, Rgba, RgbaImage};

use crate::program::Folder;

/// Level ground with a wall on it, whose south face is at z = 100.5; and a picture that is red with a blue top left quarter.
fn yard() -> Folder {
    let folder = Folder::new();
    image::GrayImage::new(65, 65).save(folder.path("flat.png")).unwrap();
    let flag =
        RgbaImage::from_fn(64, 64, |x, y| Rgba(if x < 32 && y < 32 { [0, 0, 200, 255] } else { [200, 0, 0, 255] }));
    flag.save(folder.path("flag.png")).unwrap();
    folder.write("wall.model", "parts = [{ box = [20, 10, 1], at = [0, 5, 0] }]");
    folder
}

fn picture(folder: &Folder, options: &str) -> RgbImage {
    let scene = "flat.png --spacing 4 --height-range 0,1 --displacement 0 --models . --object wall,100,0,100 --grass=false --bloom=false";
    folder.succeed(&format!("render {scene} --size 100x100 --validate -o out.png {options}"));
    folder.picture("out.png")
}

fn colours(picture: &RgbImage, places: [(u32, u32); 4]) -> String {
    let letter = |[red, green, blue]: [u8; 3]| {
        if red / 2 > green.max(blue) {
            'r'
        } else if blue / 2 > red.max(green) {
            'b'
        } else {
            '.'
        }
    };
    places.iter().map(|place| letter(picture[*place].0)).collect()
}

#[test]
fn a_decal_turns_and_scales_on_the_ground_and_on_a_wall_with_no_pixel_left_out() {
    let (folder, corners) = (yard(), [(40, 40), (60, 40), (40, 60), (60, 60)]);
    let down = "--sun 180,50 --eye 150,20,150 --look-at 150,0,150";
    let upright = picture(&folder, &format!("{down} --decal flag.png,150,,150,8"));
    assert_eq!(colours(&upright, corners), "brrr");
    assert!((52..68).all(|x| (32..68).all(|y| colours(&upright, [(x, y); 4]) == "rrrr")));
    // A quarter turn anticlockwise takes the north-west corner to the south-west, and the length to the east.
    let turned = picture(&folder, &format!("{down} --decal flag.png,150,,150,8,16,90"));
    assert_eq!(
        (colours(&turned, corners), colours(&turned, [(15, 60), (85, 60), (60, 15), (60, 85)])),
        ("rrbr".into(), "br..".into())
    );

    for distance_m in [20.0, 2000.0_f64] {
        let lens = format!("--fov {} --eye 100,5,{}", 2.0 * (9.3 / distance_m).atan().to_degrees(), 100.5 + distance_m);
        let wall = picture(
            &folder,
            &format!("--sun 180,30 --haze 0 {lens} --look-at 100,5,100 --decal flag.png,100,5,100.5,8,8,0,90"),
        );
        assert_eq!(colours(&wall, corners), "brrr", "from {distance_m} m");
    }
}

#[test]
fn a_far_decal_is_dropped_a_ring_shows_in_the_dark_and_a_lamp_only_then() {
    let folder = yard();
    let far = "--eye 150,400,150 --look-at 150,0,150";
    assert!(picture(&folder, far) == picture(&folder, &format!("{far} --decal flag.png,150,,150,8")));

    let gain = |sun: &str, decal: &str| {
        let view = format!("--sun {sun} --eye 150,20,150 --look-at 150,0,150");
        let [without, with] =
            [view.clone(), format!("{view} --decal {decal},150,,150,8")].map(|options| picture(&folder, &options));
        (0..100).map(|x| with[(x, 50)][0].saturating_sub(without[(x, 50)][0])).max().unwrap()
    };
    assert!(gain("0,-20", "ring") > 150 && gain("0,-20", "light") > 50 && gain("180,50", "light") < 3);
}
