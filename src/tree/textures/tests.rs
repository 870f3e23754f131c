use clap::ValueEnum;
use glam::Vec3;
use image::{Rgba, RgbaImage};

use super::*;

fn coverage(image: &RgbaImage) -> f32 {
    image.pixels().filter(|texel| texel[3] >= CUT_OFF).count() as f32 / image.pixels().len() as f32
}

fn mean_colour(image: &RgbaImage, passing: bool) -> Vec3 {
    let texels: Vec<_> = image.pixels().filter(|texel| (texel[3] >= CUT_OFF) == passing).collect();
    texels.iter().map(|&&texel| srgb::decode(texel)).sum::<Vec3>() / texels.len() as f32
}

#[test]
fn cards_are_well_filled_and_of_one_colour_even_where_cut_out() {
    for &species in Species::value_variants() {
        let Textures { spray, clump, .. } = generate(species);
        assert!((0.35..0.55).contains(&coverage(&spray)), "{species:?}: {}", coverage(&spray));
        assert!((0.35..0.45).contains(&coverage(&clump)), "{species:?}: {}", coverage(&clump));
        for (image, passing) in [(&clump, true), (&clump, false), (&spray, false)] {
            let ratio = mean_colour(image, passing) / mean_colour(&spray, true);
            assert!(ratio.abs_diff_eq(Vec3::ONE, 0.04), "{species:?}: {ratio}");
        }
    }
}

#[test]
fn every_mip_keeps_its_coverage() {
    for &species in Species::value_variants() {
        let textures = generate(species);
        for image in [textures.spray, textures.clump, textures.bark] {
            let chain = mips(&image);
            assert_eq!(chain.iter().map(RgbaImage::width).collect::<Vec<_>>(), [256, 128, 64, 32, 16, 8, 4, 2, 1]);
            for mip in &chain {
                assert!(coverage(mip) > 0.0);
                assert!((coverage(mip) - coverage(&image)).abs() <= 1.0 / mip.pixels().len() as f32);
            }
        }
    }
}

#[test]
fn hidden_colours_stay_out_of_the_mips() {
    let image = RgbaImage::from_fn(2, 1, |x, _| Rgba([[0, 200, 0, 255], [0; 4]][x as usize]));
    assert_eq!(mips(&image)[1][(0, 0)].0[..3], [0, 200, 0]);
}

#[test]
fn bark_changes_no_more_across_its_edges_than_within() {
    for &species in Species::value_variants() {
        let Textures { bark, bark_normals, .. } = generate(species);
        for image in [image::imageops::rotate90(&bark), bark, bark_normals] {
            let step = |x: u32| -> u32 {
                (0..SIZE).map(|y| u32::from(image[(x, y)][0].abs_diff(image[((x + 1) % SIZE, y)][0]))).sum()
            };
            assert!(step(SIZE - 1) <= (0..SIZE - 1).map(step).max().unwrap(), "{species:?}");
        }
    }
}

#[test]
fn textures_are_repeatable() {
    assert!(generate(Species::Pine) == generate(Species::Pine));
}
