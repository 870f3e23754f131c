//! Which clips an actor plays, and how far each has faded in.

use anyhow::{Context, Result, ensure};

use super::{Actor, ActorId, Cast};
use crate::world::props::{Mix, Strand};
use crate::world::{Prop, World};

const MAX_SPEED: f32 = 1000.0;
const MAX_FADE_S: f32 = 3600.0;

/// How to play one of a model's clips.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Playback {
    /// An index into the model's clips.
    pub clip: u32,
    /// A negative one plays it backwards, from its end.
    pub speed: f32,
    /// Otherwise it holds its last pose.
    pub is_looping: bool,
    /// How long it takes to replace what showed before.
    pub fade_s: f32,
}

/// A playback that has begun, or without one the rest pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Layer {
    playback: Option<Playback>,
    began: f64,
}

impl Playback {
    /// Round and round at its own speed, from this moment.
    pub fn looping(clip: u32) -> Self {
        Self { clip, speed: 1.0, is_looping: true, fade_s: 0.0 }
    }
}

impl Layer {
    fn strand(&self, prop: &Prop, now: f64) -> Strand {
        let Some((playback, clip)) = self.playback.and_then(|it| Some((it, prop.clips().get(it.clip as usize)?)))
        else {
            return Strand { weight: self.playback.map_or(1.0, |it| self.faded_in(it, now)), ..Strand::default() };
        };
        let (length, played) = (f64::from(clip.seconds), (now - self.began).max(0.0) * f64::from(playback.speed));
        let seconds = match playback.is_looping && length > 0.0 {
            true => played.rem_euclid(length),
            false => (played + if playback.speed < 0.0 { length } else { 0.0 }).clamp(0.0, length),
        };
        Strand { clip: Some(playback.clip), seconds: seconds as f32, weight: self.faded_in(playback, now) }
    }

    fn faded_in(&self, Playback { fade_s, .. }: Playback, now: f64) -> f32 {
        if fade_s > 0.0 { ((now - self.began) as f32 / fade_s).clamp(0.0, 1.0) } else { 1.0 }
    }
}

/// The newest layer comes first, and each takes its share of what those before it leave.
fn mixed(layers: &[Layer], prop: &Prop, now: f64) -> Mix {
    let (mut mix, mut left) = (Mix([Strand::default(); 4]), 1.0);
    for (number, (strand, layer)) in mix.0.iter_mut().zip(layers).enumerate() {
        *strand = layer.strand(prop, now);
        strand.weight = if number + 1 == layers.len() { left } else { left * strand.weight };
        left -= strand.weight;
    }
    mix
}

fn usual(prop: &Prop) -> [Layer; 1] {
    [Layer { playback: prop.behaviour.clip.map(Playback::looping), began: 0.0 }]
}

impl Actor {
    /// Its pose at this time of its cast's clock. Until it is told what to play, it plays what its kind does.
    pub fn mix(&self, prop: &Prop, seconds: f64) -> Mix {
        mixed(self.layers.as_deref().unwrap_or(&usual(prop)), prop, seconds)
    }
}

impl Cast {
    /// From now on, cross-fading from what shows. `None` is the rest pose, at once.
    ///
    /// Four clips can show together. A fifth takes the place of the faintest.
    pub fn play(&mut self, world: &World, id: ActorId, playback: Option<Playback>) -> Result<()> {
        let (now, (actor, prop)) = (self.seconds, self.with_kind(world, id).context("that actor is gone")?);
        if let Some(Playback { clip, speed, fade_s, .. }) = playback {
            let (name, clips) = (&prop.name, prop.clips().len());
            ensure!((clip as usize) < clips, "{name:?} has {clips} clips, so there is no clip number {clip}");
            ensure!(speed.abs() <= MAX_SPEED, "the speed would be {speed}; keep it within ±{MAX_SPEED}");
            ensure!(
                (0.0..=MAX_FADE_S).contains(&fade_s),
                "the fade would be {fade_s} s; keep it from 0 to {MAX_FADE_S}"
            );
        }
        let usual = usual(prop);
        let earlier = actor.layers.as_deref().unwrap_or(&usual);
        let Mix(strands) = mixed(earlier, prop, now);
        let mut showing = Vec::from_iter(earlier.iter().zip(strands).filter(|(_, strand)| strand.weight > 0.0));
        if showing.len() == strands.len() {
            let faintest = (0..showing.len()).min_by(|&a, &b| strands[a].weight.total_cmp(&strands[b].weight));
            showing.remove(faintest.expect("there are four"));
        }
        let layers = [Layer { playback, began: now }].into_iter().chain(showing.into_iter().map(|(layer, _)| *layer));
        let layers = layers.collect();
        self.get_mut(id).expect("it was found").layers = Some(layers);
        Ok(())
    }
}
