//! The triangles of a COLLADA mesh.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{Vec2, Vec3};
use roxmltree::NodeId;

use super::skin::Skin;
use super::xml::{Element, Ids, attribute, child, children, damaged, descendant, list};
use crate::formats::models::Vertex;
use crate::formats::models::limits::out_of_range;
use crate::formats::models::polygon::{fan, strip, triangulate};
use crate::formats::models::source::Source;
use crate::formats::models::surface::{Smoothing, Surface};

const PRIMITIVES: [&str; 5] = ["triangles", "polylist", "polygons", "tristrips", "trifans"];

pub struct Primitive<'a> {
    pub surface: Arc<Surface>,
    /// What each instance binds a material to.
    pub symbol: &'a str,
    /// The number that the file gives the second set of texture coordinates.
    pub second_uv_set: Option<&'a str>,
}

pub fn read<'a>(source: &Source, geometry: Element<'a>, skin: &Skin) -> Result<Vec<Primitive<'a>>> {
    let Some(mesh) = child(geometry, "mesh") else { return Ok(Vec::new()) };
    let tables = children(mesh, "source").map(|table| Ok((table.id(), Table::read(table)?)));
    let (tables, ids) = (tables.collect::<Result<_>>()?, Ids::under(mesh));
    let shared = child(mesh, "vertices");
    let primitives = mesh.children().filter(|element| PRIMITIVES.contains(&element.tag_name().name()));
    let primitives = primitives.filter(|&element| descendant(element, "p").is_some()).map(|element| {
        let inputs = Inputs::read(element, shared, &ids, &tables)?;
        let lists = element.descendants().filter(|list| list.has_tag_name("p") || list.has_tag_name("h"));
        let lists = lists.map(|indices| Ok((indices, list(indices)?))).collect::<Result<Vec<_>>>()?;
        let corners = inputs.corners(element, &lists)?;
        source.count_triangles(corners.len() / 3)?;
        let vertex = |corner: &[i32]| Ok(skin.pose(inputs.vertex(corner)?, corner[inputs.positions.offset]));
        Ok(Primitive {
            surface: Arc::new(Surface::new(&corners, vertex, |_| Smoothing::ByAngle)?),
            symbol: element.attribute("material").unwrap_or_default(),
            second_uv_set: inputs.uvs.get(1).and_then(|input| input.set),
        })
    });
    primitives.collect()
}

/// The rows of a `<source>`.
struct Table {
    numbers: Vec<f32>,
    stride: Option<usize>,
}

impl Table {
    fn read(source: Element) -> Result<Self> {
        let mut numbers = child(source, "float_array").map_or(Ok(Vec::new()), list)?;
        let layout = |name| attribute::<usize>(descendant(source, "accessor")?, name);
        numbers.drain(..layout("offset").unwrap_or(0).min(numbers.len()));
        Ok(Self { numbers, stride: layout("stride").filter(|&stride| stride > 0) })
    }
}

#[derive(Clone, Copy)]
struct Input<'a, 'b> {
    semantic: &'a str,
    set: Option<&'a str>,
    /// Of its index within a corner.
    offset: usize,
    table: &'b Table,
}

impl Input<'_, '_> {
    /// Columns that the row lacks are one.
    fn get<const N: usize>(&self, corner: &[i32]) -> Result<[f32; N]> {
        let mut rows = self.table.numbers.chunks_exact(self.table.stride.unwrap_or(N));
        let (index, count) = (corner[self.offset], rows.len());
        let row = rows.nth(index as usize).with_context(|| out_of_range(self.semantic, index, count))?;
        Ok(std::array::from_fn(|column| row.get(column).copied().unwrap_or(1.0)))
    }
}

struct Inputs<'a, 'b> {
    /// How many indices make a corner.
    stride: usize,
    positions: Input<'a, 'b>,
    normals: Option<Input<'a, 'b>>,
    colours: Option<Input<'a, 'b>>,
    uvs: Vec<Input<'a, 'b>>,
}

impl<'a, 'b> Inputs<'a, 'b> {
    fn read(
        primitive: Element<'a>,
        shared: Option<Element<'a>>,
        ids: &Ids,
        tables: &'b HashMap<NodeId, Table>,
    ) -> Result<Self> {
        let (mut inputs, mut stride) = (Vec::new(), 1);
        for given in children(primitive, "input") {
            let offset = attribute::<u16>(given, "offset").map_or(0, usize::from);
            stride = stride.max(offset + 1);
            let elements = match shared.filter(|_| given.attribute("semantic") == Some("VERTEX")) {
                Some(shared) => children(shared, "input").collect(),
                None => vec![given],
            };
            inputs.extend(elements.into_iter().filter_map(|input| {
                let table = tables.get(&ids.get("source", input.attribute("source")?)?.id())?;
                let input =
                    Input { semantic: input.attribute("semantic")?, set: input.attribute("set"), offset, table };
                (!table.numbers.is_empty()).then_some(input)
            }));
        }
        let all = |semantic| inputs.iter().copied().filter(move |input| input.semantic == semantic);
        let positions = all("POSITION").next().with_context(|| damaged(primitive, "has no positions"))?;
        let uvs = all("TEXCOORD").take(2).collect();
        Ok(Self { stride, positions, normals: all("NORMAL").next(), colours: all("COLOR").next(), uvs })
    }

    /// Three a triangle, from the primitive's `<p>` and `<h>` lists.
    fn corners<'c>(&self, primitive: Element, lists: &'c [(Element, Vec<i32>)]) -> Result<Vec<&'c [i32]>> {
        let mut triangles = Vec::new();
        let position = |corner| self.positions.get(corner).map_or(Vec3::ZERO, Vec3::from);
        let counts = child(primitive, "vcount").map(list::<usize>).transpose()?;
        for face in lists.chunk_by(|_, (next, _)| next.has_tag_name("h")) {
            let rings = face.iter().map(|(element, indices)| {
                ensure!(indices.len() % self.stride == 0, damaged(*element, "is truncated"));
                Ok(Vec::from_iter(indices.chunks(self.stride)))
            });
            let rings = rings.collect::<Result<Vec<_>>>()?;
            let (mut corners, holes) = (&rings[0][..], Vec::from_iter(rings[1..].iter().map(Vec::as_slice)));
            match (primitive.tag_name().name(), &counts) {
                ("tristrips", _) => triangles.extend(strip(corners)),
                ("trifans", _) => triangles.extend(fan(corners)),
                ("polygons", _) => triangulate(corners, &holes, position, &mut triangles)?,
                ("polylist", Some(counts)) => {
                    for &count in counts {
                        let polygon = corners.split_off(..count).with_context(|| damaged(face[0].0, "is truncated"))?;
                        triangulate(polygon, &[], position, &mut triangles)?;
                    }
                }
                _ => {
                    ensure!(corners.len() % 3 == 0, damaged(face[0].0, "is truncated"));
                    triangles.extend(corners);
                }
            }
        }
        Ok(triangles)
    }

    fn vertex(&self, corner: &[i32]) -> Result<Vertex> {
        let mut vertex = Vertex::at(self.positions.get(corner)?.into());
        // The FBX exporter marks a corner that has no value with -1.
        let given = |input: &&Input| corner[input.offset] != -1;
        if let Some(normals) = self.normals.as_ref().filter(given) {
            vertex.normal = normals.get(corner)?.into();
        }
        if let Some(colours) = self.colours.as_ref().filter(given) {
            vertex.colour = colours.get(corner)?.into();
        }
        for (uv, input) in vertex.uvs.iter_mut().zip(&self.uvs).filter(|(_, input)| given(input)) {
            let [u, v] = input.get(corner)?;
            *uv = Vec2::new(u, 1.0 - v);
        }
        Ok(vertex)
    }
}
