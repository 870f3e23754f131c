//! Reads glTF 2.0 and GLB.

mod animation;
mod document;
mod material;
mod primitive;
mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4, Vec4};
use rayon::prelude::*;

use self::animation::JointNumbers;
use self::document::{Accessor, Document};
use self::primitive::Pose;
use super::limits::{NODES, item};
use super::source::Source;
use super::surface::Placement;
use super::tree::{Node, Piece, Role, Tree};

pub fn read(source: &Source) -> Result<Tree> {
    let document = Document::read(source)?;
    let root = &document.root;
    let nodes = root.nodes.iter().map(bare_node).collect();
    let mut tree = Tree { nodes, roots: roots(root)?, animations: root.animations.len(), ..Tree::default() };
    let world = world_transforms(&tree)?;

    // A node that poses its mesh needs a copy of its own.
    let shape_of = |index: usize| {
        let node = &root.nodes[index];
        Some((node.mesh?, (node.skin.is_some() || node.weights.is_some()).then_some(index)))
    };
    let shown = tree.bottom_up(&tree.roots)?;
    let numbers = animation::read(source, &document, &mut tree, &shown)?;
    let shapes = shown.iter().filter_map(|&index| shape_of(index)).collect();
    let shapes = read_shapes(source, &document, &world, &numbers, shapes)?;
    for (index, shape) in shown.into_iter().filter_map(|index| Some((index, shape_of(index)?))) {
        let pieces = &shapes[&shape];
        let Some(instancing) = &root.nodes[index].extensions.instancing else {
            tree.nodes[index].pieces = pieces.clone();
            continue;
        };
        for transform in instances(&document, &instancing.attributes, tree.nodes.len())? {
            let instance = tree.add(Node { transform, pieces: pieces.clone(), ..Node::default() });
            tree.nodes[index].children.push(instance);
        }
    }
    Ok(tree)
}

/// A mesh, and the node that poses it if any does.
type Shape = (usize, Option<usize>);

fn read_shapes(
    source: &Source,
    document: &Document,
    world: &[DAffine3],
    numbers: &JointNumbers,
    shapes: BTreeSet<Shape>,
) -> Result<BTreeMap<Shape, Arc<[Piece]>>> {
    let root = &document.root;
    let (mut used, mut primitives) = (BTreeSet::new(), 0);
    for &(mesh, _) in &shapes {
        let mesh = item(&root.meshes, mesh, "mesh")?;
        primitives += mesh.primitives.len() as u64;
        NODES.check(primitives)?;
        used.extend(mesh.primitives.iter().map(|primitive| primitive.material));
    }
    let materials = used.into_par_iter().map(|index| {
        let material = index.map(|index| material::read(source, document, index)).transpose()?;
        Ok((index, Arc::new(material.unwrap_or_default())))
    });
    let materials = materials.collect::<Result<BTreeMap<_, _>>>()?;
    let shapes = shapes.into_par_iter().map(|shape @ (index, poser)| {
        let mesh = &root.meshes[index];
        let pose = Pose {
            weights: poser.and_then(|node| root.nodes[node].weights.as_ref()).unwrap_or(&mesh.weights),
            joints: poser.map_or(Ok(Vec::new()), |node| joints(document, world, node))?,
            numbers: poser.and_then(|node| numbers.get(&root.nodes[node].skin?)).map_or(&[], Vec::as_slice),
        };
        let pieces = mesh.primitives.par_iter().map(|given| {
            let surface = primitive::read(source, document, given, &pose).with_context(|| format!("mesh {index}"))?;
            Ok((Arc::new(surface), materials[&given.material].clone()))
        });
        Ok((shape, pieces.collect::<Result<Vec<_>>>()?.into()))
    });
    shapes.collect()
}

fn bare_node(given: &schema::Node) -> Node {
    let name = given.name.clone().unwrap_or_default();
    let role = match name.to_lowercase() {
        name if name.starts_with("interior") => Role::Interior,
        name if name.starts_with("portal") => Role::Portal,
        _ => Role::Plain,
    };
    let transform = given.matrix.map_or_else(|| compose(given.scale, given.rotation, Some(given.translation)), affine);
    Node { name, role, transform, children: given.children.clone(), ..Node::default() }
}

/// Its translation, rotation and scale, as a bone has them.
fn trs(node: &schema::Node) -> [Vec4; 3] {
    let (scale, rotation, translation) = match node.matrix {
        Some(matrix) => affine(matrix).to_scale_rotation_translation(),
        None => (node.scale.map_or(DVec3::ONE, DVec3::from), quaternion(node.rotation), node.translation.into()),
    };
    [translation.extend(0.0), rotation.into(), scale.extend(0.0)].map(|it| it.as_vec4())
}

fn quaternion(rotation: Option<[f64; 4]>) -> DQuat {
    DQuat::from_vec4(DVec4::from(rotation.unwrap_or_default()).normalize_or(DVec4::W))
}

fn affine(columns: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&columns))
}

fn compose(scale: Option<[f64; 3]>, rotation: Option<[f64; 4]>, translation: Option<[f64; 3]>) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(
        scale.unwrap_or([1.0; 3]).into(),
        quaternion(rotation),
        translation.unwrap_or_default().into(),
    )
}

/// Those of the default scene, or else of the first. With no scene, every node that has no parent.
fn roots(root: &schema::Root) -> Result<Vec<usize>> {
    if !root.scenes.is_empty() {
        return Ok(item(&root.scenes, root.scene.unwrap_or(0), "scene")?.nodes.clone());
    }
    let children = BTreeSet::from_iter(root.nodes.iter().flat_map(|node| &node.children));
    Ok((0..root.nodes.len()).filter(|index| !children.contains(index)).collect())
}

fn world_transforms(tree: &Tree) -> Result<Vec<DAffine3>> {
    let mut world = Vec::from_iter(tree.nodes.iter().map(|node| node.transform));
    for index in tree.bottom_up(&Vec::from_iter(0..tree.nodes.len()))?.into_iter().rev() {
        for &child in &tree.nodes[index].children {
            world[child] = world[index] * tree.nodes[child].transform;
        }
    }
    Ok(world)
}

/// A skinned mesh follows its joints alone, so these undo the transform of its own node.
fn joints(document: &Document, world: &[DAffine3], node: usize) -> Result<Vec<Placement>> {
    let node_from_world = world[node].inverse();
    let Some(skin) = document.root.nodes[node].skin.filter(|_| node_from_world.is_finite()) else {
        return Ok(Vec::new());
    };
    let joints = binds(document, skin)?.map(|bind| {
        let (joint, joint_from_mesh) = bind?;
        Ok(Placement::new(node_from_world * *item(world, joint, "joint node")? * joint_from_mesh))
    });
    joints.collect()
}

/// Each joint's node, and its inverse bind matrix.
fn binds(document: &Document, skin: usize) -> Result<impl Iterator<Item = Result<(usize, DAffine3)>>> {
    let skin = item(&document.root.skins, skin, "skin")?;
    let matrices = skin.inverse_bind_matrices.map(|index| document.accessor(index)).transpose()?;
    let matrix = move |place| anyhow::Ok(element(matrices.as_ref(), place)?.map_or(DAffine3::IDENTITY, affine));
    Ok(skin.joints.iter().enumerate().map(move |(place, &joint)| Ok((joint, matrix(place)?))))
}

fn instances(document: &Document, attributes: &schema::Attributes, nodes: usize) -> Result<Vec<DAffine3>> {
    let [scales, turns, places] = ["SCALE", "ROTATION", "TRANSLATION"].map(|name| document.attribute(attributes, name));
    let all = [scales?, turns?, places?];
    let count = all.iter().flatten().map(|accessor| accessor.count).max().unwrap_or(0);
    NODES.check(count.saturating_add(nodes) as u64)?;
    let [scales, turns, places] = all.each_ref().map(Option::as_ref);
    (0..count).map(|at| Ok(compose(element(scales, at)?, element(turns, at)?, element(places, at)?))).collect()
}

fn element<const N: usize>(accessor: Option<&Accessor>, index: usize) -> Result<Option<[f64; N]>> {
    accessor.map(|accessor| accessor.get(index, 0.0)).transpose()
}
