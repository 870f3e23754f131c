//! What a kind of prop does in a living world.

/// How bodies and walkers meet a prop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Solidity {
    /// It stays where it is, and stops them
    #[default]
    Fixed,
    /// In play, it falls and can be pushed
    Dynamic,
    /// They pass through it
    Ghost,
}

/// What collides in a model's place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Shape {
    /// Its triangles. A dynamic prop takes their convex hull
    #[default]
    Mesh,
    /// The convex hull of its vertices
    Convex,
    /// A box fitted to it
    Box,
    /// A sphere fitted to it
    Sphere,
    /// Along its longest side
    Capsule,
}

/// It holds for every object of the kind.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Behaviour {
    /// Whether they block the way, and whether they can be moved.
    pub solidity: Solidity,
    /// What collides in their place.
    pub shape: Shape,
    /// Which of the model's clips they play, round and round.
    pub clip: Option<u32>,
}
