//! Actors that ride on the bones of others.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{Affine3A, Mat3A, Quat, Vec3A};

use super::{Actor, ActorId, Cast, Placement};
use crate::world::World;

/// The longest chain of attachments.
pub const MAX_ATTACHMENT_DEPTH: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Attachment {
    holder: ActorId,
    bone: u32,
    /// Where the bone was in its model at first, for when it can no longer be asked.
    at_first: Placement,
}

impl Placement {
    /// Where `inner` is, if it counts from here.
    pub fn then(self, inner: Self) -> Self {
        Self {
            position: self.position + self.rotation.as_dquat() * inner.position * f64::from(self.scale),
            rotation: (self.rotation * inner.rotation).normalize(),
            scale: self.scale * inner.scale,
        }
    }

    /// Without its shear or mirroring, and with its mean scale.
    fn nearest(Affine3A { matrix3, translation }: Affine3A) -> Self {
        let y = matrix3.y_axis.normalize_or(Vec3A::Y);
        let z = matrix3.z_axis.reject_from_normalized(y).normalize_or(y.any_orthonormal_vector());
        let rotation = Quat::from_mat3a(&Mat3A::from_cols(y.cross(z), y, z)).normalize();
        Self { position: translation.as_dvec3(), rotation, scale: matrix3.as_dmat3().determinant().abs().cbrt() as f32 }
    }
}

impl Actor {
    /// The actor and the bone that its placement counts from.
    pub fn holder(&self) -> Option<(ActorId, u32)> {
        self.attachment.as_ref().map(|attachment| (attachment.holder, attachment.bone))
    }
}

impl Cast {
    /// Its placement then counts from the bone, scale included. With `None` it is let go, and stays where it shows.
    pub fn attach(&mut self, world: &World, id: ActorId, to: Option<(ActorId, u32)>) -> Result<()> {
        let actor = self.get(id).context("that actor is gone")?;
        let Some((holder, bone)) = to else {
            let placement = self.placed(world, actor);
            let actor = self.get_mut(id).expect("it was found");
            (actor.placement, actor.attachment) = (placement, None);
            return Ok(());
        };
        let (_, prop) = self.with_kind(world, holder).context("the actor to attach it to is gone")?;
        let at_first = self.bone_in_model(world, holder, bone).with_context(|| {
            format!("{:?} has {} bones, so there is no bone number {bone}", prop.name, prop.bone_names().len())
        })?;
        ensure!(self.chain(holder).all(|above| above != id), "it would hang on itself; let the other one go first");
        let hanging = self.iter().take(if actor.has_held { usize::MAX } else { 0 });
        let below = hanging.filter_map(|(other, _)| self.chain(other).position(|above| above == id)).max();
        ensure!(
            self.chain(holder).count() + below.unwrap_or(0) <= MAX_ATTACHMENT_DEPTH,
            "attachments would be over the limit of {MAX_ATTACHMENT_DEPTH} deep; attach it higher up"
        );
        self.get_mut(holder).expect("it was found").has_held = true;
        self.get_mut(id).expect("it was found").attachment = Some(Arc::new(Attachment { holder, bone, at_first }));
        Ok(())
    }

    /// In the world, through attachments.
    pub fn placement(&self, world: &World, id: ActorId) -> Option<Placement> {
        self.get(id).map(|actor| self.placed(world, actor))
    }

    /// [`placement`](Self::placement), for an actor of this cast that is at hand.
    pub fn placed(&self, world: &World, actor: &Actor) -> Placement {
        self.through(actor, |it| self.bone_in_model(world, it.holder, it.bone).unwrap_or(it.at_first))
    }

    /// In the world, as it is posed now.
    pub fn bone(&self, world: &World, id: ActorId, bone: u32) -> Option<Placement> {
        Some(self.placement(world, id)?.then(self.bone_in_model(world, id, bone)?))
    }

    /// Before `holder` is removed. With no world to pose it by, they stay about where they were.
    pub(super) fn let_go_of_all(&mut self, holder: ActorId) {
        let held = self.iter().filter(|(_, actor)| actor.holder().is_some_and(|(other, _)| other == holder));
        for (id, placement) in Vec::from_iter(held.map(|(id, actor)| (id, self.through(actor, |it| it.at_first)))) {
            let actor = self.get_mut(id).expect("it was found");
            (actor.placement, actor.attachment) = (placement, None);
        }
    }

    fn bone_in_model(&self, world: &World, id: ActorId, bone: u32) -> Option<Placement> {
        let (actor, prop) = self.with_kind(world, id)?;
        let rig = prop.model.rig.as_deref().filter(|rig| (bone as usize) < rig.bones.len())?;
        Some(Placement::nearest(rig.model_from_bone(bone as usize, &actor.mix(prop, self.seconds))))
    }

    fn through<'a>(&'a self, mut actor: &'a Actor, bone: impl Fn(&Attachment) -> Placement) -> Placement {
        let mut placement = actor.placement;
        for _ in 0..MAX_ATTACHMENT_DEPTH {
            let Some((attachment, holder)) = actor.attachment.as_ref().and_then(|it| Some((it, self.get(it.holder)?)))
            else {
                break;
            };
            (placement, actor) = (holder.placement.then(bone(attachment)).then(placement), holder);
        }
        placement
    }

    /// The actor, its holder, and so on up.
    fn chain(&self, id: ActorId) -> impl Iterator<Item = ActorId> {
        std::iter::successors(Some(id), |&id| Some(self.get(id)?.holder()?.0)).take(MAX_ATTACHMENT_DEPTH + 1)
    }
}
