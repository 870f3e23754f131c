//! Places every node of a tree, to make a model.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use glam::{Affine3A, DAffine3, DVec3, Vec3, Vec4};

use super::limits::{EXPORT_AGAIN, OPENINGS};
use super::rig::{Joint, Rig, SkinVertex};
use super::source::Source;
use super::surface::Placement;
use super::tree::{Node, Role, Tree};
use super::{Interior, Material, Mesh, Model, Opening, Vertex, portals};

/// Lengths are squared in f32 downstream, and must stay finite.
const MAX_COORDINATE_M: f32 = 1e12;
/// A model this many times its size from its origin is placed again, from its own middle.
const FAR_OFF_SIZES: f64 = 100.0;

pub fn flatten(tree: &Tree, source: &Source) -> Result<Model> {
    tree.check_size()?;
    let model = flatten_from(DVec3::ZERO, tree, source)?;
    let bounds = model.bounds();
    if bounds.centre().length() > FAR_OFF_SIZES * bounds.size().length().max(1.0) {
        flatten_from(bounds.centre(), tree, source)
    } else {
        Ok(model)
    }
}

fn flatten_from(origin: DVec3, tree: &Tree, source: &Source) -> Result<Model> {
    let mut flat = Flat { rig: tree.rig.clone(), ..Flat::default() };
    flat.rig.iter_mut().for_each(|rig| rig.shift(-origin));
    let transform = DAffine3::from_translation(-origin) * tree.transform;
    let top = Context { transform, bone_from_node: transform, ..Context::default() };
    let mut pending = Vec::from_iter(tree.roots.iter().rev().map(|&root| (root, top)));
    while let Some((index, above)) = pending.pop() {
        let node = &tree.nodes[index];
        let context = flat.place(node, above)?;
        pending.extend(node.children.iter().rev().map(|&child| (child, context)));
    }
    ensure!(!flat.meshes.is_empty(), "it has no triangles; check that it is whole, and export it with its faces");
    flat.rig.iter().try_for_each(|rig| rig.check(&flat.meshes)).map_err(|fault| anyhow!("{fault}; {EXPORT_AGAIN}"))?;
    let (interiors, rig) = (flat.interiors(source), flat.rig.map(Arc::new));
    Ok(Model { interiors, meshes: flat.meshes, origin, animations: tree.animations, rig })
}

/// What a node hands down.
#[derive(Clone, Copy, Default)]
struct Context {
    transform: DAffine3,
    parent: Option<usize>,
    interior: Option<usize>,
    portal: Option<usize>,
    /// The nearest at or above it. Without one, the model itself stands for it.
    bone: Option<u16>,
    bone_from_node: DAffine3,
}

struct Portal<'a> {
    name: &'a str,
    interior: usize,
    triangles: Vec<[Vec3; 3]>,
}

#[derive(Default)]
struct Flat<'a> {
    meshes: Vec<Mesh>,
    /// Each with its node's name, and the openings that came ready made.
    interiors: Vec<(&'a str, Vec<Opening>)>,
    portals: Vec<Portal<'a>>,
    openings: u64,
    materials: Materials,
    rig: Option<Rig>,
    /// The joint for what is fixed to each bone.
    rigid_joints: HashMap<Option<u16>, u16>,
}

impl<'a> Flat<'a> {
    fn place(&mut self, node: &'a Node, above: Context) -> Result<Context> {
        let mut context = Context { transform: above.transform * node.transform, ..above };
        (context.bone, context.bone_from_node) = match node.bone {
            Some(bone) => (Some(bone), DAffine3::IDENTITY),
            None => (above.bone, above.bone_from_node * node.transform),
        };
        match (node.role, above.interior, above.portal) {
            (Role::Interior, None, _) => {
                context.interior = Some(self.interiors.len());
                self.interiors.push((&node.name, Vec::new()));
            }
            (Role::Portal, Some(interior), None) => {
                context.portal = Some(self.portals.len());
                self.portals.push(Portal { name: &node.name, interior, triangles: Vec::new() });
            }
            _ => {}
        }
        let origin = DAffine3::from_translation(node.model.as_ref().map_or(DVec3::ZERO, |model| model.origin));
        let (placement, first) = (Placement::new(context.transform * origin), self.meshes.len());
        for (own, indices, material, skin) in node.meshes() {
            let (vertices, indices) = placed(own, indices, &placement)?;
            if let Some(portal) = context.portal {
                let triangles = indices.as_chunks::<3>().0.iter();
                self.portals[portal].triangles.extend(triangles.map(|t| t.map(|i| vertices[i as usize].position)));
            } else {
                let (material, Context { parent, interior, .. }) = (self.materials.share(material)?, context);
                self.meshes.push(Mesh { vertices, indices, material, parent, interior });
                self.bind(own, skin, context);
            }
        }
        if let Some(model) = node.model.as_ref().filter(|_| context.portal.is_none()) {
            self.keep_structure(model, first, context, &placement);
        }
        OPENINGS.check(self.openings + self.portals.len() as u64)?;
        let placed = first..self.meshes.len();
        if !node.children.is_empty() {
            context.parent = placed.max_by_key(|&index| size(&self.meshes[index]).to_bits()).or(context.parent);
        }
        Ok(context)
    }

    /// Gives the rig a skin for the last mesh. What no joint pulls is fixed to its node's bone.
    fn bind(&mut self, vertices: &[Vertex], skin: &[SkinVertex], Context { bone, bone_from_node, .. }: Context) {
        let Some(Rig { joints, skins, .. }) = &mut self.rig else { return };
        let placement = Placement::new(bone_from_node);
        let bound = vertices.iter().enumerate().map(|(index, &vertex)| {
            skin.get(index).copied().filter(|own| own.weights != [0.0; 4]).unwrap_or_else(|| {
                let joint = *self.rigid_joints.entry(bone).or_insert_with(|| {
                    joints.push(Joint { bone, bone_from_skin: Affine3A::IDENTITY });
                    joints.len() as u16 - 1
                });
                let Vertex { position, normal, .. } = placement.apply(vertex);
                SkinVertex { position, normal, joints: [joint; 4], weights: [1.0, 0.0, 0.0, 0.0] }
            })
        });
        skins.push(bound.collect());
    }

    /// Carries over the parents and interiors of a model whose meshes start at `first`.
    fn keep_structure(&mut self, model: &Model, first: usize, context: Context, placement: &Placement) {
        for (mesh, original) in self.meshes[first..].iter_mut().zip(&model.meshes) {
            mesh.parent = original.parent.map(|parent| first + parent).or(context.parent);
            mesh.interior = context.interior.or(original.interior.map(|interior| self.interiors.len() + interior));
        }
        for interior in model.interiors.iter().filter(|_| context.interior.is_none()) {
            let openings = interior.openings.iter().map(|opening| Opening {
                middle: placement.apply(Vertex::at(opening.middle)).position,
                half_sides: opening.half_sides.map(|side| placement.points.transform_vector3(side.into()).as_vec3()),
                outward: placement.normal(opening.outward),
            });
            self.openings += openings.len() as u64;
            self.interiors.push(("", openings.collect()));
        }
    }

    /// Keeps those that have both meshes and openings, and renumbers the meshes to match.
    fn interiors(&mut self, source: &Source) -> Vec<Interior> {
        let mut members = vec![Vec::new(); self.interiors.len()];
        let inside = self.meshes.iter().filter_map(|mesh| Some((mesh.interior?, mesh)));
        inside.for_each(|(interior, mesh)| members[interior].push(mesh));
        let mut fitted = vec![Vec::new(); self.interiors.len()];
        for Portal { name, interior, triangles } in &self.portals {
            match portals::fit(triangles) {
                Some(opening) => fitted[*interior].push(opening),
                None => source.warn(&format!("portal {name:?} has no area; give it a flat mesh")),
            }
        }
        let (mut kept, mut numbers) = (Vec::new(), Vec::new());
        for (((name, ready), mut openings), members) in self.interiors.drain(..).zip(fitted).zip(members) {
            portals::face_outward(&mut openings, &members);
            openings.extend(ready);
            if openings.is_empty() {
                source.warn(&format!("interior {name:?} has no portal, so it is always drawn; add one under it"));
            }
            let is_kept = !openings.is_empty() && !members.is_empty();
            numbers.push(is_kept.then_some(kept.len()));
            kept.extend(is_kept.then_some(Interior { openings }));
        }
        self.meshes.iter_mut().for_each(|mesh| mesh.interior = mesh.interior.and_then(|interior| numbers[interior]));
        kept
    }
}

fn placed(vertices: &[Vertex], indices: &[u32], placement: &Placement) -> Result<(Vec<Vertex>, Vec<u32>)> {
    let vertices = Vec::from_iter(vertices.iter().map(|&vertex| placement.apply(vertex)));
    ensure!(
        vertices.iter().all(|vertex| vertex.position.abs().cmplt(Vec3::splat(MAX_COORDINATE_M)).all()),
        "a position is NaN or over {MAX_COORDINATE_M:e} m once placed; check the model's transforms"
    );
    let mut indices = indices.to_vec();
    if placement.is_mirrored {
        indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    Ok((vertices, indices))
}

fn size(mesh: &Mesh) -> f32 {
    let points = mesh.vertices.iter().map(|vertex| vertex.position);
    points.clone().fold(Vec3::MIN, Vec3::max).distance(points.fold(Vec3::MAX, Vec3::min))
}

/// Gives equal materials one `Arc`, with their numbers in range.
#[derive(Default)]
struct Materials {
    by_address: HashMap<*const Material, Arc<Material>>,
    /// Floats have no hash, but their text does.
    by_text: HashMap<String, Arc<Material>>,
}

impl Materials {
    fn share(&mut self, given: &Arc<Material>) -> Result<Arc<Material>> {
        if let Some(shared) = self.by_address.get(&Arc::as_ptr(given)) {
            return Ok(shared.clone());
        }
        let Material { colour, metallic, roughness, emissive, normal_scale, occlusion_strength, .. } = **given;
        let sum = colour.element_sum() + emissive.element_sum() + metallic + roughness + normal_scale;
        ensure!((sum + occlusion_strength).is_finite(), "a material has a NaN or infinite number; {EXPORT_AGAIN}");
        let material = Material {
            colour: colour.clamp(Vec4::ZERO, Vec4::ONE),
            metallic: metallic.clamp(0.0, 1.0),
            roughness: roughness.clamp(0.0, 1.0),
            emissive: emissive.max(Vec3::ZERO),
            ..Material::clone(given)
        };
        let shared = self.by_text.entry(format!("{material:?}")).or_insert_with(|| Arc::new(material));
        self.by_address.insert(Arc::as_ptr(given), shared.clone());
        Ok(shared.clone())
    }
}
