//! Dresses a skeleton in bark and leaves, at each level of detail.

use super::cage::{self, Detail};
use super::clumps::Original;
use super::dice::Dice;
use super::foliage::{self, Spray};
use super::shade::Shade;
use super::{Level, Mesh, Recipe, Skeleton, Textures, Tree};

const CAGE: Detail = Detail { max_quads: 2500, tolerance: 0.0015, sides: [6, 4, 3], has_roots: true };
/// The first level has the cage's own tubes, so that nothing moves when tessellation stops.
const FIRST_LEVEL_SIDES: [usize; 3] = [9, 6, 3];
/// The wood of each coarser level, and its number of clumps.
const COARSER: [(Detail, usize); 2] = [
    (Detail { max_quads: 330, tolerance: 0.005, sides: [5, 3, 3], has_roots: false }, 240),
    (Detail { max_quads: 24, tolerance: 0.015, sides: [3, 3, 3], has_roots: false }, 30),
];

pub fn build(recipe: &Recipe, mut skeleton: Skeleton, textures: Textures) -> Tree {
    let sprays = foliage::sprays(recipe, &skeleton);
    let metres_per_unit = recipe.height_m / top(&skeleton, &sprays);
    let sprays = Vec::from_iter(sprays.into_iter().map(|spray| spray.scaled(metres_per_unit)));
    skeleton.scale(metres_per_unit);
    skeleton.take_root(recipe);

    let shade = Shade::new(&sprays);
    let shaded = |mut mesh: Mesh| {
        mesh.vertices.iter_mut().for_each(|vertex| vertex.openness = shade.at(vertex.position).0);
        mesh
    };
    let tubes = cage::tubes(&skeleton, recipe.height_m, &CAGE);
    let first = Level { bark: shaded(cage::bark(&tubes, FIRST_LEVEL_SIDES)), leaves: foliage::cards(&sprays, &shade) };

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
