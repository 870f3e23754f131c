//! Reads COLLADA 1.4 and 1.5.

mod effect;
mod geometry;
mod skin;
mod xml;

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::{DAffine3, DMat3, DVec3};
use rayon::prelude::*;
use roxmltree::NodeId;

use self::geometry::Primitive;
use self::skin::Skin;
use self::xml::{Element, Ids, affine, array, child, children, damaged, descendant, text};
use super::Material;
use super::limits::{EXPORT_AGAIN, NODES};
use super::source::Source;
use super::tree::{Node, Piece, Tree};

/// A skin may wrap a morph, which wraps a mesh.
const MAX_CONTROLLER_DEPTH: usize = 8;

pub fn read(source: &Source) -> Result<Tree> {
    let text = source.text();
    let document = roxmltree::Document::parse(text.trim_start().trim_end_matches('\0'))
        .map_err(|error| anyhow!("its XML is truncated or damaged: {error}; {EXPORT_AGAIN}"))?;
    let root = document.root_element();
    ensure!(root.has_tag_name("COLLADA"), "it is XML, but not COLLADA; check that it is the right file");
    let ids = Ids::under(root);
    let scene = match child(root, "scene").and_then(|scene| child(scene, "instance_visual_scene")) {
        Some(instance) => ids.follow(instance, "url", "visual_scene")?,
        None => descendant(root, "visual_scene").with_context(|| damaged(root, "has no scene"))?,
    };

    let elements = Vec::from_iter(root.descendants().filter(|&at| at == scene || at.has_tag_name("node")));
    let numbers: HashMap<_, _> = elements.iter().zip(0..).map(|(element, number)| (element.id(), number)).collect();
    let mut tree = Tree { roots: vec![numbers[&scene.id()]], transform: metres_y_up(root), ..Tree::default() };
    let mut world = HashMap::new();
    for &element in &elements {
        let node = bare_node(source, &ids, &numbers, element)?;
        let above = element.parent().and_then(|parent| world.get(&parent.id())).copied();
        world.insert(element.id(), above.unwrap_or(DAffine3::IDENTITY) * node.transform);
        tree.add(node);
    }
    let materials = materials(source, &ids, root);
    let mut meshes = Meshes { source, ids, world, materials, geometries: HashMap::new(), pieces: 0 };
    for number in tree.bottom_up(&tree.roots)? {
        tree.nodes[number].pieces = meshes.of_node(elements[number])?.into();
    }
    let count = |library, tag| children(root, library).flat_map(|library| children(library, tag)).count();
    // Without clips, the channels all play together.
    tree.animations =
        count("library_animation_clips", "animation_clip").max(count("library_animations", "animation").min(1));
    Ok(tree)
}

fn metres_y_up(root: Element) -> DAffine3 {
    let setting = |name| child(child(root, "asset")?, name);
    let unit = setting("unit").and_then(|unit| unit.attribute("meter")?.trim().replace(',', ".").parse().ok());
    let axes = match setting("up_axis").map(text) {
        Some("Z_UP") => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
        Some("X_UP") => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
        _ => DMat3::IDENTITY,
    };
    DAffine3::from_mat3(axes * unit.filter(|&unit: &f64| unit > 0.0).unwrap_or(1.0))
}

fn bare_node(source: &Source, ids: &Ids, numbers: &HashMap<NodeId, usize>, element: Element) -> Result<Node> {
    let name = element.attribute("name").or(element.attribute("id")).unwrap_or_default().to_owned();
    let mut node = Node { name, ..Node::default() };
    for part in element.children() {
        match part.tag_name().name() {
            "node" => node.children.push(numbers[&part.id()]),
            "instance_node" => match part.attribute("url").filter(|url| url.find('#').is_some_and(|at| at > 0)) {
                Some(url) => source.warn(&format!("node {url} is in another file, and is left out; export one file")),
                None => node.children.push(numbers[&ids.follow(part, "url", "node")?.id()]),
            },
            "matrix" => node.transform *= affine(array(part)?),
            "translate" => node.transform *= DAffine3::from_translation(array(part)?.into()),
            "scale" => node.transform *= DAffine3::from_scale(array(part)?.into()),
            "rotate" => {
                let [x, y, z, degrees] = array(part)?;
                if let Some(axis) = DVec3::new(x, y, z).try_normalize() {
                    node.transform *= DAffine3::from_axis_angle(axis, degrees.to_radians());
                }
            }
            "lookat" => {
                let numbers = array::<9>(part)?;
                let [eye, target, up] = [0, 3, 6].map(|first| DVec3::from_slice(&numbers[first..]));
                let back = (eye - target).normalize_or(DVec3::Z);
                let right = up.cross(back).normalize_or(DVec3::X);
                node.transform *= DAffine3::from_cols(right, back.cross(right), back, eye);
            }
            _ => {}
        }
    }
    Ok(node)
}

/// By id, each with the name of its texture coordinates.
type Materials<'a> = HashMap<NodeId, (Arc<Material>, Option<&'a str>)>;

fn materials<'a>(source: &Source, ids: &Ids<'a>, root: Element<'a>) -> Materials<'a> {
    let is_from_blender = descendant(root, "authoring_tool").is_some_and(|tool| text(tool).starts_with("Blender"));
    let all = Vec::from_iter(children(root, "library_materials").flat_map(|library| children(library, "material")));
    let materials = all.into_par_iter().filter_map(|material| {
        let effect = effect::read(ids, material, is_from_blender)?;
        Some((material.id(), (Arc::new(effect.phong.material(source)), effect.texcoord)))
    });
    materials.collect()
}

struct Meshes<'a> {
    source: &'a Source<'a>,
    ids: Ids<'a>,
    world: HashMap<NodeId, DAffine3>,
    materials: Materials<'a>,
    geometries: HashMap<NodeId, Rc<[Primitive<'a>]>>,
    pieces: u64,
}

impl<'a> Meshes<'a> {
    fn of_node(&mut self, node: Element<'a>) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for instance in node.children() {
            let (geometry, skin) = match instance.tag_name().name() {
                "instance_geometry" => (self.ids.follow(instance, "url", "geometry")?, None),
                "instance_controller" => self.controlled(instance)?,
                _ => continue,
            };
            let primitives = match (skin, self.geometries.get(&geometry.id())) {
                (Some(skin), _) => {
                    let pose_of = |bone: Element| self.world[&node.id()].inverse() * self.world[&bone.id()];
                    geometry::read(self.source, geometry, &Skin::read(&self.ids, skin, instance, pose_of)?)?.into()
                }
                (None, Some(known)) => known.clone(),
                (None, None) => {
                    let primitives = geometry::read(self.source, geometry, &Skin::default())?.into();
                    self.geometries.entry(geometry.id()).or_insert(primitives).clone()
                }
            };
            self.pieces += primitives.len() as u64;
            NODES.check(self.pieces)?;
            let is_double_sided = children(geometry, "extra").any(effect::is_double_sided);
            let bindings = instance.descendants().filter_map(|binding| Some((binding.attribute("symbol")?, binding)));
            let bindings: HashMap<_, _> = bindings.collect();
            pieces.extend(primitives.iter().map(|primitive| {
                let binding = bindings.get(primitive.symbol).copied();
                (primitive.surface.clone(), self.material(primitive, binding, is_double_sided))
            }));
        }
        Ok(pieces)
    }

    /// The geometry under an instance's controllers, and their skin. A morph shows its base mesh.
    fn controlled(&self, instance: Element<'a>) -> Result<(Element<'a>, Option<Element<'a>>)> {
        let (mut controller, mut skin) = (self.ids.follow(instance, "url", "controller")?, None);
        for _ in 0..MAX_CONTROLLER_DEPTH {
            skin = skin.or(child(controller, "skin"));
            let step = child(controller, "skin").or(child(controller, "morph")).unwrap_or(controller);
            if let Some(geometry) = step.attribute("source").and_then(|url| self.ids.get("geometry", url)) {
                return Ok((geometry, skin));
            }
            controller = self.ids.follow(step, "source", "controller")?;
        }
        bail!(damaged(controller, "is in a cycle of controllers"))
    }

    fn material(&self, primitive: &Primitive, binding: Option<Element>, is_double_sided: bool) -> Arc<Material> {
        let target = binding.and_then(|binding| binding.attribute("target")).unwrap_or(primitive.symbol);
        let found = self.ids.get("material", target).and_then(|material| self.materials.get(&material.id()));
        let (mut material, texcoord) = found.cloned().unwrap_or_default();
        let mut inputs = binding.into_iter().flat_map(|binding| children(binding, "bind_vertex_input"));
        let set = inputs.find(|input| input.attribute("semantic") == texcoord).and_then(|at| at.attribute("input_set"));
        if set.is_some() && set == primitive.second_uv_set {
            let Material { colour_map, normal_map, emissive_map, .. } = Arc::make_mut(&mut material);
            [colour_map, normal_map, emissive_map].into_iter().flatten().for_each(|texture| texture.uv_set = 1);
        }
        if is_double_sided && !material.is_double_sided {
            Arc::make_mut(&mut material).is_double_sided = true;
        }
        material
    }
}
