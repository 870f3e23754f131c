//! Reads Wavefront OBJ.

mod mtl;
mod statements;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DVec3, Vec2, Vec3};
use rayon::prelude::*;

use self::statements::{numbers, precise_numbers, words};
use super::images::linear_from_srgb;
use super::limits::{EXPORT_AGAIN, out_of_range};
use super::phong::Phong;
use super::polygon::triangulate;
use super::source::Source;
use super::surface::{Smoothing, Surface};
use super::tree::{Node, Tree};
use super::{Material, Vertex};

/// Indices of a position, a texture coordinate and a normal, counted from 1. Zero stands for none.
type Corner = [u32; 3];
const KINDS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

pub fn read(source: &Source) -> Result<Tree> {
    let (text, mut obj) = (source.text(), Obj::default());
    statements::for_each(&text, |line, keyword, rest| obj.add(source, line, keyword, rest))?;
    ensure!(!obj.is_cut_short, "the file is truncated within a face; {EXPORT_AGAIN}");
    obj.check_indices()?;
    let (materials, surfaces) = rayon::join(
        || obj.materials(source),
        || obj.groups.par_iter().map(|group| obj.surface(group)).collect::<Result<Vec<_>>>(),
    );
    let materials = materials?;
    let pieces = surfaces?.into_iter().zip(&obj.groups);
    let pieces = pieces.map(|(surface, group)| (Arc::new(surface), materials[group.material.as_str()].clone()));
    Ok(Tree {
        nodes: vec![Node { pieces: pieces.collect(), ..Node::default() }],
        roots: vec![0],
        transform: DAffine3::from_translation(obj.origin),
        ..Tree::default()
    })
}

/// The faces of one object that have one material.
#[derive(Default)]
struct Group {
    material: String,
    corners: Vec<Corner>,
    /// Each with its number of corners.
    faces: Vec<(u32, Smoothing)>,
}

#[derive(Default)]
struct Obj {
    /// The first position, in whole steps of 4 km: near enough for survey coordinates, and zero for most others.
    origin: DVec3,
    positions: Vec<Vec3>,
    /// It stops at the last position that has one.
    colours: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// The highest index of each kind, and its line. A face may come before its vertices.
    highest: [(u32, usize); 3],
    libraries: BTreeSet<String>,
    groups: Vec<Group>,
    /// By object and material.
    group_numbers: HashMap<(String, String), usize>,
    names: (String, String),
    group: Option<usize>,
    smoothing: Smoothing,
    /// Whether the latest line is a face of under three corners. Anywhere but at the end, that is a stray edge.
    is_cut_short: bool,
}

impl Obj {
    fn add(&mut self, source: &Source, line: usize, keyword: &str, rest: &str) -> Result<()> {
        self.is_cut_short = false;
        match keyword {
            "v" => self.add_position(rest)?,
            "vt" => self.uvs.push(Vec2::from(numbers(rest).0) * Vec2::new(1.0, -1.0) + Vec2::Y),
            "vn" => self.normals.push(numbers(rest).0.into()),
            "f" => self.add_face(source, line, rest)?,
            "o" | "g" => (self.names.0, self.group) = (rest.to_owned(), None),
            "usemtl" => (self.names.1, self.group) = (rest.to_owned(), None),
            "mtllib" => drop(self.libraries.insert(rest.to_owned())),
            "s" => {
                self.smoothing = match words(rest).next().unwrap_or("off") {
                    "off" | "0" => Smoothing::Flat,
                    number => Smoothing::Group(number.parse().unwrap_or(1)),
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add_position(&mut self, rest: &str) -> Result<()> {
        let ([x, y, z, red, green, blue], count) = precise_numbers(rest);
        if self.positions.is_empty() {
            self.origin = (DVec3::new(x, y, z) / 4096.0).trunc() * 4096.0;
        }
        let position = (DVec3::new(x, y, z) - self.origin).as_vec3();
        ensure!(count >= 3, "a vertex lacks three numbers, so the file is truncated or damaged; {EXPORT_AGAIN}");
        ensure!(position.is_finite(), "a position is NaN or infinite; {EXPORT_AGAIN}");
        if count == 6 {
            self.colours.resize(self.positions.len(), Vec3::ONE);
            self.colours.push(DVec3::new(red, green, blue).as_vec3());
        }
        self.positions.push(position);
        Ok(())
    }

    fn add_face(&mut self, source: &Source, line: usize, rest: &str) -> Result<()> {
        let number = *self.group.get_or_insert_with(|| {
            *self.group_numbers.entry(self.names.clone()).or_insert_with(|| {
                self.groups.push(Group { material: self.names.1.clone(), ..Group::default() });
                self.groups.len() - 1
            })
        });
        let (counts, group) = (self.counts(), &mut self.groups[number]);
        let first = group.corners.len();
        for word in words(rest) {
            let corner = corner(word, counts)?;
            self.highest = [0, 1, 2].map(|kind| self.highest[kind].max((corner[kind], line)));
            group.corners.push(corner);
        }
        let corners = group.corners.len() - first;
        if corners < 3 {
            group.corners.truncate(first);
            self.is_cut_short = true;
            return Ok(());
        }
        group.faces.push((corners as u32, self.smoothing));
        source.count_triangles(corners - 2)
    }

    fn counts(&self) -> [usize; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()]
    }

    /// Some tools index normals or texture coordinates that they never write.
    fn check_indices(&self) -> Result<()> {
        for (kind, ((index, line), count)) in self.highest.into_iter().zip(self.counts()).enumerate() {
            if index as usize > count && (kind == 0 || count > 0) {
                bail!("line {line}: {}", out_of_range(KINDS[kind], index, count));
            }
        }
        Ok(())
    }

    fn surface(&self, group: &Group) -> Result<Surface> {
        let (mut corners, mut smoothing, mut rest) = (Vec::new(), Vec::new(), &group.corners[..]);
        let position = |corner: Corner| self.positions[corner[0] as usize - 1];
        for &(count, face_smoothing) in &group.faces {
            let (face, later) = rest.split_at(count as usize);
            triangulate(face, &[], position, &mut corners)?;
            smoothing.resize(corners.len() / 3, face_smoothing);
            rest = later;
        }
        let vertex = |corner: Corner| {
            let [point, uv, normal] = corner.map(|index| (index as usize).wrapping_sub(1));
            let colour = self.colours.get(point).copied().unwrap_or(Vec3::ONE);
            // Scanners write bytes.
            let colour = if colour.max_element() > 1.5 { colour / 255.0 } else { colour };
            Ok(Vertex {
                position: position(corner),
                normal: self.normals.get(normal).copied().unwrap_or_default(),
                uvs: [self.uvs.get(uv).copied().unwrap_or_default(); 2],
                colour: (if colour == Vec3::ONE { colour } else { linear_from_srgb(colour) }).extend(1.0),
            })
        };
        Surface::new(&corners, vertex, |triangle| smoothing[triangle])
    }

    fn materials(&self, source: &Source) -> Result<HashMap<&str, Arc<Material>>> {
        let mut known = HashMap::new();
        for line in &self.libraries {
            known.extend(read_libraries(source, line)?);
        }
        let used = BTreeSet::from_iter(self.groups.iter().map(|group| group.material.as_str()));
        let materials = used.into_par_iter().map(|name| {
            if !known.contains_key(name) && !known.is_empty() && !name.is_empty() {
                source.warn(&format!("material {name} is not defined, so it is plain; add it to the MTL file"));
            }
            (name, Arc::new(known.get(name).unwrap_or(&mtl::plain()).material(source)))
        });
        Ok(materials.collect())
    }
}

/// Negative indices count back from `counts`.
fn corner(word: &str, counts: [usize; 3]) -> Result<Corner> {
    let mut corner = [0; 3];
    for (kind, field) in word.split('/').take(3).enumerate().filter(|(kind, field)| *kind == 0 || !field.is_empty()) {
        let given: i64 = field.parse().ok().with_context(|| format!("{word:?} is not a corner; {EXPORT_AGAIN}"))?;
        let index = if given < 0 { counts[kind] as i64 + 1 + given } else { given };
        let index = u32::try_from(index).ok().filter(|&index| index > 0 || given == 0 && kind > 0);
        corner[kind] = index.with_context(|| out_of_range(KINDS[kind], given, counts[kind]))?;
    }
    Ok(corner)
}

/// The line is one name with spaces in it, or several names. If neither, the files were probably renamed together.
fn read_libraries(source: &Source, line: &str) -> Result<Vec<(String, Phong)>> {
    let fetch = |name: &str| source.fetch(name.trim_matches('"')).map(|bytes| (name.to_owned(), bytes));
    let namesake = source.file.with_extension("mtl");
    let files = fetch(line).map(|file| vec![file]).or_else(|error| {
        let mut found = Vec::from_iter(words(line).flat_map(fetch));
        if found.is_empty() {
            found.push(fetch(&namesake.file_name().unwrap_or_default().to_string_lossy()).or(Err(error))?);
        }
        anyhow::Ok(found)
    });
    let files = files.inspect_err(|error| source.warn(&format!("material library {line} is left out: {error:#}")));
    let mut materials = Vec::new();
    for (name, bytes) in files.unwrap_or_default() {
        let folder = name.trim_start_matches('"').trim_end_matches(|c| c != '/' && c != '\\');
        materials.extend(mtl::read(&encoding_rs::UTF_8.decode(&bytes).0, folder)?);
    }
    Ok(materials)
}
