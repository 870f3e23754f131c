//! Dresses a skeleton in bark and leaves, at each level of detail.

use super::cage::{self, Detail, Tube};
use super::clumps::Original;
use super::dice::Dice;
use super::foliage::{self, Spray};
use super::shade::Shade;
use super::{Growth, Level, Mesh, Recipe, Skeleton, Textures, Tree};

const CAGE: Detail = Detail { max_quads: 2500, tolerance: 0.0015, sides: [6, 4, 3], has_roots: true };
/// The first level has the cage's own tubes, so that nothing moves when tessellation stops.
const FIRST_LEVEL_SIDES: [usize; 3] = [9, 6, 3];
/// The wood of each coarser level, and its number of clumps.
const COARSER: [(Detail, usize); 2] = [
    (Detail { max_quads: 330, tolerance: 0.005, sides: [5, 3, 3], has_roots: false }, 240),
    (Detail { max_quads: 24, tolerance: 0.015, sides: [3, 3, 3], has_roots: false }, 30),
];

/// The first level alone, and how it came about.
pub struct Draft {
    /// Round by round, in its own unit of length.
    pub growth: Growth,
    /// The finest meshes, in metres.
    pub level: Level,
    /// From the growth's lengths to the level's.
    pub metres_per_unit: f32,
}

pub fn draft(recipe: &Recipe, growth: Growth) -> Draft {
    let mut skeleton = Skeleton::of(recipe, &growth);
    let (sprays, metres_per_unit) = leaf_out(recipe, &mut skeleton);
    let level = first_level(&cage::tubes(&skeleton, recipe.height_m, &CAGE), &sprays, &Shade::new(&sprays));
    Draft { growth, level, metres_per_unit }
}

/// Also roots the skeleton and brings it to metres, by the factor that is returned.
fn leaf_out(recipe: &Recipe, skeleton: &mut Skeleton) -> (Vec<Spray>, f32) {
    let sprays = foliage::sprays(recipe, skeleton);
    let metres_per_unit = recipe.height_m / top(skeleton, &sprays);
    skeleton.scale(metres_per_unit);
    skeleton.take_root(recipe);
    (sprays.into_iter().map(|spray| spray.scaled(metres_per_unit)).collect(), metres_per_unit)
}

fn first_level(tubes: &[Tube], sprays: &[Spray], shade: &Shade) -> Level {
    Level { bark: in_shade(cage::bark(tubes, FIRST_LEVEL_SIDES), shade), leaves: foliage::cards(sprays, shade) }
}

fn in_shade(mut mesh: Mesh, shade: &Shade) -> Mesh {
    mesh.vertices.iter_mut().for_each(|vertex| vertex.openness = shade.at(vertex.position).0);
    mesh
}

pub fn build(recipe: &Recipe, mut skeleton: Skeleton, textures: Textures) -> Tree {
    let (sprays, metres_per_unit) = leaf_out(recipe, &mut skeleton);
    let (shade, tubes) = (Shade::new(&sprays), cage::tubes(&skeleton, recipe.height_m, &CAGE));
    let shaded = |mesh| in_shade(mesh, &shade);
    let first = first_level(&tubes, &sprays, &shade);

    let original = Original::new(&first, &textures, recipe.leaves.size * metres_per_unit);
    let coarser = |(detail, clumps): &(Detail, usize)| {
        let bark = shaded(cage::bark(&cage::tubes(&skeleton, recipe.height_m, detail), detail.sides));
        Level { leaves: original.clumps(*clumps, &bark, &textures, &mut Dice::new(recipe.seed, "clumps")), bark }
    };
    let (second, third) = rayon::join(|| coarser(&COARSER[0]), || coarser(&COARSER[1]));
    Tree { cage: shaded(cage::cage(&tubes, CAGE.sides)), levels: [first, second, third], textures }
}

fn top(skeleton: &Skeleton, sprays: &[Spray]) -> f32 {
    let wood = skeleton.branches.iter().flat_map(|branch| &branch.knots).map(|knot| knot.position.y);
    wood.chain(sprays.iter().flat_map(Spray::corners).map(|(position, _)| position.y)).fold(0.0, f32::max)
}
