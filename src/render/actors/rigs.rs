//! Every model's rig on the GPU, and the pass that poses them. The CPU only says which moments of which clips to mix.

use std::sync::Arc;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{DAffine3, IVec4, UVec3, Vec4};
use rustc_hash::FxHashMap;

use crate::gpu::{BufferSlice, Pipeline};
use crate::graph::{Bindings, Graph};
use crate::render::layouts::{self, Bone, Pose, Track};
use crate::render::props::Stock;
use crate::render::shaders::*;
use crate::world::Prop;
use crate::world::props::{Curve, Mix, Rig, SkinVertex, Strand};

/// Of bones and joints in one frame, which take 48 MiB. Past that, models stand in their rest pose.
const MOST_MATRICES: u32 = 1 << 20;
const MATRIX_BYTES: usize = size_of::<[Vec4; 3]>();
/// In a row of a dispatch, on any device.
const MOST_GROUPS: u32 = 65_535;
/// Shared poses are no further apart than this, and no clip has fewer.
const SHARED_STEP_S: f32 = 1.0 / 30.0;
const FEWEST_SHARED: f32 = 32.0;

/// Where a kind's rig lies in the tables.
#[derive(Clone, Copy, Default)]
struct Entry {
    first_bone: u32,
    bones: u32,
    joints: u32,
    first_track: u32,
    skin_offset: i32,
}

#[derive(Default)]
struct Tables {
    bones: Vec<Bone>,
    tracks: Vec<Track>,
    times: Vec<f32>,
    values: Vec<Vec4>,
    skins: Vec<layouts::SkinVertex>,
}

pub struct Rigs {
    /// By kind.
    entries: Vec<Entry>,
    tables: Bindings,
    skins: BufferSlice,
    /// Made when there is first something to pose.
    pipeline: Option<Arc<Pipeline>>,
    matrices: Option<BufferSlice>,
    /// This frame's, with the number of their matrices.
    poses: Vec<Pose>,
    used: u32,
    /// The first joints of those that are shared, by kind, clip and step.
    shared: FxHashMap<[u32; 3], i32>,
}

impl Tables {
    fn add(&mut self, rig: &Rig, first_vertex: u32) -> Entry {
        let entry = Entry {
            first_bone: self.bones.len() as u32,
            bones: rig.bones.len() as u32,
            joints: rig.joints.len() as u32,
            first_track: self.tracks.len() as u32,
            skin_offset: self.skins.len() as i32 - first_vertex as i32,
        };
        let bone = |parent: Option<u16>, frame: DAffine3, rest| Bone {
            frame: layouts::rows(frame),
            rest,
            parent: parent.map_or(-1, i32::from),
            ..Bone::zeroed()
        };
        self.bones.extend(rig.bones.iter().map(|it| bone(it.parent, it.frame, it.rest)));
        self.bones.extend(rig.joints.iter().map(|it| bone(it.bone, it.bone_from_skin.as_daffine3(), [Vec4::ZERO; 3])));
        for clip in &rig.clips {
            let first = self.tracks.len();
            self.tracks.resize(first + 3 * rig.bones.len(), Track::zeroed());
            for track in &clip.tracks {
                self.tracks[first + 3 * usize::from(track.bone) + track.aspect as usize] = Track {
                    first_time: self.times.len() as u32,
                    keys: track.times.len() as u32,
                    first_value: self.values.len() as u32,
                    curve: match track.curve {
                        Curve::Step => CURVE_STEP,
                        Curve::Linear => CURVE_LINEAR,
                        Curve::Cubic => CURVE_CUBIC,
                    },
                };
                self.times.extend(&track.times);
                self.values.extend(&track.values);
            }
        }
        self.skins.extend(rig.skins.iter().flatten().map(packed));
        entry
    }
}

fn packed(&SkinVertex { position, normal, joints, weights }: &SkinVertex) -> layouts::SkinVertex {
    let normal = (normal.extend(0.0) * f32::from(i16::MAX)).round().as_i16vec4().into();
    // Rounding the running sum keeps the total at exactly one.
    let (mut sum, mut given, total) = (0.0, 0, weights.iter().sum::<f32>());
    let weights = weights.map(|weight| {
        sum += weight;
        let so_far = (sum / total * f32::from(u16::MAX)).round() as u16;
        so_far - std::mem::replace(&mut given, so_far)
    });
    layouts::SkinVertex { position, normal, joints, weights }
}

impl Rigs {
    pub fn new(graph: &mut Graph, kinds: &[Prop], stock: &Stock) -> Result<Self> {
        let mut all = Tables::default();
        let mut entry = |kind: usize| kinds[kind].model.rig.as_ref().map(|rig| all.add(rig, stock.first_vertex(kind)));
        let entries = (0..kinds.len()).map(|kind| entry(kind).unwrap_or_default()).collect();
        let tables = Bindings::default()
            .buffer(SLOT_INPUTS, graph.constant_buffer("bones", &all.bones)?)
            .buffer(SLOT_INPUTS + 1, graph.constant_buffer("clip tracks", &all.tracks)?)
            .buffer(SLOT_INPUTS + 2, graph.constant_buffer("clip times", &all.times)?)
            .buffer(SLOT_INPUTS + 3, graph.constant_buffer("clip values", &all.values)?);
        let (skins, (poses, shared)) = (graph.constant_buffer("skins", &all.skins)?, Default::default());
        Ok(Self { entries, tables, skins, pipeline: None, matrices: None, poses, used: 0, shared })
    }

    pub fn skin_offset(&self, kind: u32) -> i32 {
        self.entries[kind as usize].skin_offset
    }

    /// Asks for a pose in this frame, and returns its first joint. If it `may_share`, one that is nearly it will do.
    pub fn pose(&mut self, (kind, prop): (u32, &Prop), mix: &Mix, may_share: bool) -> i32 {
        match mix.alone() {
            Some(Strand { clip: None, .. }) => -1,
            Some(Strand { clip: Some(clip), seconds, .. }) if may_share => {
                let length = prop.clips()[clip as usize].seconds;
                let steps = (length / SHARED_STEP_S).max(FEWEST_SHARED) as u32 as f32;
                let step = (seconds / length * steps + 0.5) as u32;
                self.shared.get(&[kind, clip, step]).copied().unwrap_or_else(|| {
                    let first_joint = self.add(kind, &Mix::of(Some(clip), step as f32 / steps * length));
                    self.shared.insert([kind, clip, step], first_joint);
                    first_joint
                })
            }
            _ => self.add(kind, mix),
        }
    }

    fn add(&mut self, kind: u32, Mix(strands): &Mix) -> i32 {
        let Entry { first_bone, bones, joints, first_track, .. } = self.entries[kind as usize];
        if joints == 0 || self.used + bones + joints > MOST_MATRICES {
            return -1;
        }
        let first_track = |strand: Strand| strand.clip.map_or(-1, |clip| (first_track + 3 * bones * clip) as i32);
        self.poses.push(Pose {
            first_tracks: IVec4::from(strands.map(first_track)),
            seconds: strands.map(|strand| strand.seconds).into(),
            weights: strands.map(|strand| strand.weight).into(),
            first_bone,
            bones,
            joints,
            first_matrix: self.used,
        });
        self.used += bones + joints;
        (self.used - joints) as i32
    }

    /// Declares the pass for the poses that were asked for, and gives what vertex shaders read.
    pub fn finish(&mut self, graph: &mut Graph) -> Result<Bindings> {
        let bindings = Bindings::default().buffer(SLOT_SKINS, self.skins.clone());
        if self.poses.is_empty() {
            // No vertex reads its joints, but something must be bound.
            return Ok(bindings.buffer(SLOT_JOINTS, self.skins.clone()));
        }
        let (poses, count) = (graph.stage(&self.poses), self.poses.len() as u32);
        let bytes = std::mem::take(&mut self.used).next_power_of_two() as usize * MATRIX_BYTES;
        self.poses.clear();
        self.shared.clear();
        let matrices = self.matrices.take().filter(|matrices| matrices.size >= bytes as u64);
        let matrices = self.matrices.insert(matrices.map_or_else(|| graph.scratch_buffer("joints", bytes), Ok)?);
        let pipeline = self.pipeline.take().map_or_else(|| Pipeline::compute(graph.device(), &ACTORS_POSE_COMP), Ok)?;
        let tables = self.tables.clone().buffer(SLOT_JOBS, poses?).buffer(SLOT_TARGET, matrices.clone());
        let groups = UVec3::new(count.min(MOST_GROUPS), count.div_ceil(MOST_GROUPS), 1);
        graph.compute("poses", self.pipeline.insert(pipeline), tables, groups);
        Ok(bindings.buffer(SLOT_JOINTS, matrices.clone()))
    }
}
