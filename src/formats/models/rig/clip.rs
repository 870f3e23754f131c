//! Clips, and their values between the keys. `shaders/actors/pose.comp` samples them likewise.

use glam::{Quat, Vec4};

/// One named movement.
#[derive(Clone, Debug, PartialEq)]
pub struct Clip {
    /// What a user picks it by.
    pub name: String,
    /// How long it lasts.
    pub seconds: f32,
    /// In the order of their bones and then their aspects, with none twice.
    pub tracks: Vec<Track>,
}

/// The part of a bone's transform that a track moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    /// In X, Y and Z of a value.
    Translation,
    /// A quaternion.
    Rotation,
    /// A factor for each axis.
    Scale,
}

/// How a track gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// It holds each value until the next.
    Step,
    /// At an even pace.
    Linear,
    /// A Hermite spline. Each key has three values: the slope into it, its own, and the slope out of it.
    Cubic,
}

/// One aspect of one bone over time. Before its first key and after its last, it stands still.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// An index into the rig's bones.
    pub bone: u16,
    /// What the values are.
    pub aspect: Aspect,
    /// Between the keys.
    pub curve: Curve,
    /// There is at least one, and none is less than the one before.
    pub times: Vec<f32>,
    /// [`Curve::values_per_key`] for each time.
    pub values: Vec<Vec4>,
}

impl Curve {
    /// Three for a cubic, and else one.
    pub fn values_per_key(self) -> usize {
        if self == Self::Cubic { 3 } else { 1 }
    }
}

impl Clip {
    pub(super) fn tracks_of(&self, bone: usize) -> impl Iterator<Item = &Track> {
        let first = self.tracks.partition_point(|track| usize::from(track.bone) < bone);
        self.tracks[first..].iter().take_while(move |track| usize::from(track.bone) == bone)
    }
}

impl Track {
    /// As appendix C of the glTF 2.0 specification has it.
    pub fn at(&self, seconds: f32) -> Vec4 {
        let (next, width) = (self.times.partition_point(|&time| time <= seconds), self.curve.values_per_key());
        let value = |key: usize| self.values[key * width + width / 2];
        if next == 0 || next == self.times.len() || self.curve == Curve::Step {
            return value(next.saturating_sub(1));
        }
        let (from, to, span) = (value(next - 1), value(next), self.times[next] - self.times[next - 1]);
        let t = (seconds - self.times[next - 1]) / span;
        match (self.curve, self.aspect) {
            (Curve::Cubic, _) => {
                let slopes = (1.0 - t) * self.values[3 * next - 1] - t * self.values[3 * next];
                from.lerp(to, t * t * (3.0 - 2.0 * t)) + span * t * (1.0 - t) * slopes
            }
            (_, Aspect::Rotation) => Quat::from_vec4(from).slerp(Quat::from_vec4(to), t).into(),
            _ => from.lerp(to, t),
        }
    }

    /// No value's `measure`, which must be a norm, is ever more.
    pub(super) fn most(&self, measure: impl Fn(Vec4) -> f32) -> f32 {
        if self.curve != Curve::Cubic {
            return self.values.iter().copied().map(measure).fold(0.0, f32::max);
        }
        // A spline stays within the hull of its Bézier points.
        let keys = self.values.as_chunks::<3>().0;
        let inner = keys
            .array_windows()
            .zip(self.times.array_windows())
            .flat_map(|([a, b], [from, to])| [a[1] + a[2] * (to - from) / 3.0, b[1] - b[0] * (to - from) / 3.0]);
        keys.iter().map(|key| key[1]).chain(inner).map(measure).fold(0.0, f32::max)
    }
}
