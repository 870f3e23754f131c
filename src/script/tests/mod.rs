mod editing;
mod limits;
mod playing;
mod shipped;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use glam::{DAffine3, DVec2, DVec3, IVec2, Vec4};

use super::{Limits, Loaded, Play, Scripts, Stage};
use crate::editor::Session;
use crate::formats::models::rig::{Aspect, Bone, Clip, Curve, Joint, Rig, SkinVertex, Track};
use crate::formats::models::{Library, Model};
use crate::tree::Species;
use crate::world::edit::tests::{state, tree_kind};
use crate::world::{Heights, Prop, World, rock};

const VIEW: (DVec3, DVec3) = (DVec3::new(0.0, 50.0, 0.0), DVec3::new(64.0, 0.0, 64.0));
/// Tests that are not about the time limit must not meet it on a busy machine.
const PATIENT: Limits = Limits { time: Duration::from_secs(600), memory_bytes: 256 << 20 };

struct Bench {
    scripts: Scripts,
    session: Session,
    camera: (DVec3, DVec3),
}

/// Level at a height of 10 m, with samples 2 m apart.
fn plain(side: i32) -> World {
    World::bare(Heights::new(IVec2::splat(side), DVec2::splat(2.0), 0.0, |_| 10.0))
}

/// Its bone "hook" goes up by 1 m a second in the clip "lift", and lies 3 m east in "aside".
fn crane() -> Model {
    let clip = |name: &str, values: [Vec4; 2]| {
        let (times, values) = (vec![0.0, 4.0], values.into());
        let tracks = vec![Track { bone: 0, aspect: Aspect::Translation, curve: Curve::Linear, times, values }];
        Clip { name: name.into(), seconds: 4.0, tracks }
    };
    let model = rock(0, 0);
    let skin = model.meshes[0].vertices.iter().map(|vertex| SkinVertex {
        position: vertex.position,
        normal: vertex.normal,
        joints: [0; 4],
        weights: [1.0, 0.0, 0.0, 0.0],
    });
    let rig = Rig {
        bones: vec![Bone { parent: None, frame: DAffine3::IDENTITY, rest: Bone::UNPOSED }],
        bone_names: vec!["hook".into()],
        joints: vec![Joint { bone: Some(0), bone_from_skin: Default::default() }],
        skins: vec![skin.collect()],
        clips: vec![clip("lift", [Vec4::ZERO, 4.0 * Vec4::Y]), clip("aside", [3.0 * Vec4::X; 2])],
    };
    Model { rig: Some(rig.into()), ..model }
}

fn shelf(name: &str) -> Result<Loaded> {
    let model = match name {
        _ if Species::from_str(name, false).is_ok() => return Ok(Loaded::Tree(tree_kind().named(name))),
        "stone" => rock(0, 1).into(),
        "crane" => crane().into(),
        _ => Library::default().built_in(name).with_context(|| format!("the shelf has no {name}"))??,
    };
    Ok(Loaded::Prop(Prop::new(model).named(name)))
}

impl Bench {
    fn new() -> Self {
        Self::of(plain(65), PATIENT)
    }

    fn of(world: World, limits: Limits) -> Self {
        Self {
            scripts: Scripts::new(limits, Box::new(shelf)).unwrap(),
            session: Session::new(world.into()),
            camera: VIEW,
        }
    }

    fn world(&self) -> &Arc<World> {
        self.session.world()
    }

    fn try_run(&mut self, source: &str) -> Result<()> {
        let stage = Stage { session: &mut self.session, simulation: None, camera: &mut self.camera };
        self.scripts.run("a.luau", source, stage)
    }

    /// Returns what it printed.
    #[track_caller]
    fn run(&mut self, source: &str) -> Vec<String> {
        self.try_run(source).unwrap();
        self.scripts.take_output()
    }

    fn evaluate(&mut self, line: &str) -> Result<Vec<String>> {
        let stage = Stage { session: &mut self.session, simulation: None, camera: &mut self.camera };
        self.scripts.evaluate(line, stage).map(|()| self.scripts.take_output())
    }

    /// Returns the error, which must have left no trace.
    #[track_caller]
    fn fail(&mut self, source: &str) -> String {
        let all = |own: &Self| (state(own.world()), own.session.revision(), own.camera, own.scripts.is_lively());
        let before = all(self);
        let error = format!("{:#}", self.try_run(source).expect_err(source));
        assert!(before == all(self) && !error.contains('\n'), "{source}: {error}");
        error
    }

    #[track_caller]
    fn refuses(&mut self, source: &str, cause: &str) {
        let error = self.fail(source);
        assert!(error.starts_with("a.luau:1: ") && error.contains(cause), "{source}: {error}");
    }

    fn start(&mut self) -> Play {
        Play::start(self.world().clone(), &mut self.scripts, &mut self.camera).unwrap()
    }

    /// Returns what was printed, errors included.
    fn steps(&mut self, play: &mut Play, count: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for _ in 0..count {
            lines.extend(play.step(&mut self.scripts, &mut self.camera).err().map(|error| format!("{error:#}")));
            lines.extend(self.scripts.take_output());
        }
        lines
    }
}
