//! The hierarchy that every format is read into.

use std::sync::Arc;

use anyhow::{Result, bail};
use glam::DAffine3;

use super::limits::{EXPORT_AGAIN, NODES, TRIANGLES, item};
use super::rig::{Rig, SkinVertex};
use super::surface::Surface;
use super::{Material, Model, Vertex};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    Plain,
    Interior,
    Portal,
}

pub type Piece = (Arc<Surface>, Arc<Material>);

/// It is placed once for each path that leads to it.
#[derive(Default)]
pub struct Node {
    pub name: String,
    pub role: Role,
    pub transform: DAffine3,
    pub pieces: Arc<[Piece]>,
    /// A finished model that stands here.
    pub model: Option<Arc<Model>>,
    pub children: Vec<usize>,
    /// Its number in the tree's rig.
    pub bone: Option<u16>,
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub roots: Vec<usize>,
    pub transform: DAffine3,
    pub animations: usize,
    /// It has no skins yet.
    pub rig: Option<Rig>,
}

impl Tree {
    pub fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// The nodes under `roots`, each once and after its children.
    pub fn bottom_up(&self, roots: &[usize]) -> Result<Vec<usize>> {
        let (mut entered, mut left) = (vec![false; self.nodes.len()], vec![false; self.nodes.len()]);
        let (mut order, mut pending) = (Vec::new(), Vec::from_iter(roots.iter().map(|&root| (root, false))));
        while let Some((index, is_leaving)) = pending.pop() {
            let node = item(&self.nodes, index, "node")?;
            if is_leaving {
                left[index] = true;
                order.push(index);
            } else if !std::mem::replace(&mut entered[index], true) {
                pending.push((index, true));
                pending.extend(node.children.iter().map(|&child| (child, false)));
            } else if !left[index] {
                bail!("node {index} {:?} is its own ancestor; break the cycle and {EXPORT_AGAIN}", node.name);
            }
        }
        Ok(order)
    }

    /// Counts without placing anything, because a few nodes can multiply into billions.
    pub fn check_size(&self) -> Result<()> {
        let mut totals = vec![[0u64; 2]; self.nodes.len()];
        let sum = |totals: &[[u64; 2]], own: [u64; 2], nodes: &[usize]| {
            let total = [0, 1].map(|kind| own[kind] + nodes.iter().map(|&node| totals[node][kind]).sum::<u64>());
            TRIANGLES.check(total[0]).and(NODES.check(total[1])).map(|()| total)
        };
        let mut meshes = 0;
        for index in self.bottom_up(&self.roots)? {
            let node = &self.nodes[index];
            let own = node
                .meshes()
                .fold([0, 1], |[triangles, parts], (_, indices, ..)| [triangles + indices.len() as u64 / 3, parts + 1]);
            meshes += own[1];
            NODES.check(meshes)?;
            totals[index] = sum(&totals, own, &node.children)?;
        }
        sum(&totals, [0; 2], &self.roots).map(drop)
    }
}

impl Node {
    /// Its model's come first.
    pub fn meshes(&self) -> impl Iterator<Item = (&[Vertex], &[u32], &Arc<Material>, &[SkinVertex])> {
        let of_model = self.model.iter().flat_map(|model| &model.meshes);
        let own = self.pieces.iter().map(|(it, material)| (&*it.vertices, &*it.indices, material, &*it.skin));
        let all = of_model.map(|mesh| (&*mesh.vertices, &*mesh.indices, &mesh.material, &[][..])).chain(own);
        all.filter(|(_, indices, ..)| !indices.is_empty())
    }
}
