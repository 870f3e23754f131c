//! glTF's skins and animations, as a rig whose vertices are yet to be bound.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine3, DVec4, Vec4};
use rustc_hash::FxHashMap;

use super::document::Document;
use super::schema::{self, Animation, Channel};
use super::{binds, trs};
use crate::formats::models::limits::{EXPORT_AGAIN, item};
use crate::formats::models::rig::*;
use crate::formats::models::source::Source;
use crate::formats::models::tree::Tree;
use crate::formats::printable;

/// Named nodes that nothing moves are bones too, for things to be attached to, while there are fewer than this.
const FEW_BONES: usize = 256;

/// The rig's number for each joint of each skin.
pub type JointNumbers = BTreeMap<usize, Vec<u16>>;

/// Gives `tree` its rig and its nodes their bones, if anything moves. One that is over the limits stays still.
pub fn read(source: &Source, document: &Document, tree: &mut Tree, shown: &[usize]) -> Result<JointNumbers> {
    let root = &document.root;
    let channels = || root.animations.iter().flat_map(|it| it.channels.iter().map(move |channel| (it, channel)));
    let (mut moved, mut keys) = (BTreeSet::new(), 0_usize);
    for (animation, channel) in channels() {
        let Some((node, _)) = target(channel) else {
            let what = if channel.target.path == "weights" { "morph targets" } else { "anything but nodes" };
            source.warn(&format!("the animation of {what} is left out; use bones instead"));
            continue;
        };
        let sampler = item(&animation.samplers, channel.sampler, "animation sampler")?;
        let count = |accessor| item(&root.accessors, accessor, "accessor").map(|accessor| accessor.count);
        keys = keys.saturating_add(count(sampler.input)?.max(count(sampler.output)?).max(1));
        moved.insert(item(&root.nodes, node, "animated node").map(|_| node)?);
    }
    if moved.is_empty() {
        return Ok(JointNumbers::new());
    }
    let (skins, mut bones) = (BTreeSet::from_iter(shown.iter().filter_map(|&it| root.nodes[it].skin)), moved.clone());
    for &skin in &skins {
        for &joint in &item(&root.skins, skin, "skin")?.joints {
            bones.insert(item(&root.nodes, joint, "joint node").map(|_| joint)?);
        }
    }
    let is_over = |count: usize, most: usize, what: &str| {
        (count > most).then(|| source.warn(&format!("it is over the limit of {most} {what}, so it stays still")))
    };
    let counts =
        [(bones.len(), MAX_BONES, "bones"), (root.animations.len(), MAX_CLIPS, "clips"), (keys, MAX_KEYS, "keys")];
    if counts.into_iter().any(|(count, most, what)| is_over(count, most, what).is_some()) {
        return Ok(JointNumbers::new());
    }
    let named = shown.iter().rev().filter(|&&node| !tree.nodes[node].name.is_empty() && !bones.contains(&node));
    bones.extend(Vec::from_iter(named.take(FEW_BONES.saturating_sub(bones.len()))));

    let mut rig = skeleton(&root.nodes, tree, &bones, &moved)?;
    let numbers = joints(document, tree, &skins, &mut rig.joints)?;
    if is_over(rig.joints.len(), MAX_JOINTS, "joints").is_some() {
        return Ok(JointNumbers::new());
    }
    for (number, animation) in root.animations.iter().enumerate() {
        let name = name_or(animation.name.as_deref(), "animation", number);
        let tracks = tracks(document, tree, animation).with_context(|| format!("clip {name:?}"))?;
        let seconds = tracks.iter().flat_map(|track| &track.times).copied().fold(0.0, f32::max);
        rig.clips.extend((!tracks.is_empty()).then_some(Clip { name, seconds, tracks }));
    }
    tree.rig = Some(rig);
    Ok(numbers)
}

fn target(Channel { target, .. }: &Channel) -> Option<(usize, Aspect)> {
    let aspect = match target.path.as_str() {
        "translation" => Aspect::Translation,
        "rotation" => Aspect::Rotation,
        "scale" => Aspect::Scale,
        _ => return None,
    };
    Some((target.node?, aspect))
}

fn name_or(name: Option<&str>, sort: &str, number: usize) -> String {
    name.filter(|name| !name.is_empty()).map_or_else(|| format!("{sort}_{number}"), printable)
}

/// The nodes between two bones go into the frame of the lower one, and so does a bone that never moves.
fn skeleton(nodes: &[schema::Node], tree: &mut Tree, bones: &BTreeSet<usize>, moved: &BTreeSet<usize>) -> Result<Rig> {
    let (mut rig, mut above) = (Rig::default(), vec![None; nodes.len()]);
    for index in tree.bottom_up(&Vec::from_iter(0..nodes.len()))?.into_iter().rev() {
        let ((parent, frame), node) = (above[index].unwrap_or((None, DAffine3::IDENTITY)), &mut tree.nodes[index]);
        let mut own = (parent, frame * node.transform);
        if bones.contains(&index) {
            node.bone = Some(rig.bones.len() as u16);
            rig.bone_names.push(name_or(Some(&node.name), "node", index));
            rig.bones.push(match moved.contains(&index) {
                true => Bone { parent, frame, rest: trs(&nodes[index]) },
                false => Bone { parent, frame: own.1, rest: Bone::UNPOSED },
            });
            own = (node.bone, DAffine3::IDENTITY);
        }
        for &child in &node.children {
            ensure!(above[child].replace(own).is_none(), "node {child} has two parents; {EXPORT_AGAIN}");
        }
    }
    Ok(rig)
}

/// Exporters often repeat one skin for each mesh, so equal joints become one. It stops once past the limit.
fn joints(document: &Document, tree: &Tree, skins: &BTreeSet<usize>, all: &mut Vec<Joint>) -> Result<JointNumbers> {
    let (mut known, mut numbers) = (FxHashMap::default(), JointNumbers::new());
    for &skin in skins {
        for bind in binds(document, skin)? {
            let (node, bind) = bind?;
            let joint = Joint { bone: tree.nodes[node].bone, bone_from_skin: bind.as_affine3a() };
            let key = (node, joint.bone_from_skin.to_cols_array().map(f32::to_bits));
            numbers.entry(skin).or_default().push(*known.entry(key).or_insert_with(|| {
                all.push(joint);
                all.len() as u16 - 1
            }));
            if all.len() > MAX_JOINTS {
                return Ok(numbers);
            }
        }
    }
    Ok(numbers)
}

fn tracks(document: &Document, tree: &Tree, animation: &Animation) -> Result<Vec<Track>> {
    let mut tracks = BTreeMap::new();
    for (channel, (node, aspect)) in animation.channels.iter().filter_map(|channel| Some((channel, target(channel)?))) {
        let (sampler, bone) = (&animation.samplers[channel.sampler], tree.nodes[node].bone.expect("it moves"));
        let curve = match sampler.interpolation.as_deref() {
            Some("STEP") => Curve::Step,
            Some("LINEAR") | None => Curve::Linear,
            Some("CUBICSPLINE") => Curve::Cubic,
            Some(other) => bail!("the interpolation {other:?} is unknown; {EXPORT_AGAIN}"),
        };
        let (input, output) = (document.accessor(sampler.input)?, document.accessor(sampler.output)?);
        let is_fitting = input.width == 1 && output.width == 3 + usize::from(aspect == Aspect::Rotation);
        ensure!(
            is_fitting,
            "the {} of node {node} has the wrong type of accessor; {EXPORT_AGAIN}",
            channel.target.path
        );
        let value = |key| {
            let value = DVec4::from(output.get(key, 0.0)?);
            let is_unit = aspect == Aspect::Rotation && curve != Curve::Cubic && value.is_finite();
            Ok(if is_unit { value.normalize_or(DVec4::W) } else { value }.as_vec4())
        };
        let times = (0..input.count).map(|key| Ok(input.get::<1>(key, 0.0)?[0] as f32)).collect::<Result<_>>()?;
        let values = (0..output.count).map(value).collect::<Result<Vec<Vec4>>>()?;
        tracks.insert((bone, aspect), Track { bone, aspect, curve, times, values });
    }
    Ok(tracks.into_values().collect())
}
