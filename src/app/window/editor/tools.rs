//! The tools in the user's hand: what a press, a drag and a release of the main button do in the world.

use anyhow::Result;
use egui::{Color32, Context, Event, Key, Modifiers, PointerButton, Pos2, Rect, Shape, Ui};
use glam::{DVec3, Vec3, Vec3Swizzles};

use super::aim::Aim;
use super::gizmo::{self, Grab, Handle, Snap};
use super::palette::Palette;
use super::selection;
use crate::editor::{self, Action, Brush, Road, Session, Stroke};
use crate::render::ring;
use crate::world::decals::Decal;
use crate::world::{Change, Edit, Thing, World};

pub const RADII_M: [f64; 2] = [0.25, 20_000.0];
/// The first brush is this many points across the screen.
const FIRST_BRUSH_POINTS: f64 = 50.0;
/// In points: a press this near a road's point grabs it, and a box must be larger.
pub const GRASP: f32 = 9.0;
pub const BLUE: Vec3 = Vec3::new(0.15, 0.55, 1.0);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Select,
    Sculpt,
    Road,
    Paint,
    Plant,
    Place,
}

impl Tool {
    pub const ALL: [Self; 6] = [Self::Select, Self::Sculpt, Self::Road, Self::Paint, Self::Plant, Self::Place];
    pub const KEYS: [Key; 6] = [Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8, Key::Num9];

    pub fn label(self) -> &'static str {
        ["Select", "Sculpt", "Road", "Paint", "Plant", "Place"][self as usize]
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sculpt {
    Raise,
    Lower,
    Smooth,
    Flatten,
    Ramp,
    Noise,
    Erode,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Coat {
    Material,
    Fill,
    Tint,
}

enum Drag {
    Stroke(Box<Stroke>),
    Ramp(DVec3),
    RoadPoint(usize),
    Gizmo(Grab),
    /// From this corner.
    Box(Pos2),
}

pub struct Tools {
    pub tool: Tool,
    pub sculpt: Sculpt,
    pub coat: Coat,
    /// Its radius is zero until it is fitted to the first view.
    pub brush: Brush,
    /// With none, the rules show again.
    pub material: Option<usize>,
    pub tint: [u8; 3],
    pub spacing_m: f64,
    pub erases: bool,
    pub road: Road,
    pub snap: Snap,
    drag: Option<Drag>,
    cursor: Option<Pos2>,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            tool: Tool::default(),
            sculpt: Sculpt::Raise,
            coat: Coat::Material,
            brush: Brush { radius_m: 0.0, strength: 0.5, hardness: 0.3 },
            material: Some(5),
            tint: [200, 170, 120],
            spacing_m: 7.0,
            erases: false,
            road: Road { points: Vec::new(), width_m: 6.0, bank_m: 8.0, depth_m: 0.0, material: Some(7) },
            snap: Snap::default(),
            drag: None,
            cursor: None,
        }
    }
}

impl Tools {
    pub fn choose(&mut self, tool: Tool) {
        (self.tool, self.drag) = (tool, None);
    }

    pub fn let_go(&mut self) {
        self.drag = None;
    }

    pub fn scale_brush(&mut self, factor: f64) {
        self.brush.radius_m = (self.brush.radius_m * factor).clamp(RADII_M[0], RADII_M[1]);
    }

    pub fn cut_road(&mut self, session: &mut Session) -> Result<()> {
        if self.tool == Tool::Road && self.road.points.len() >= 2 {
            self.road.cut(session)?;
            self.road.points.clear();
        }
        Ok(())
    }

    /// Takes the frame's events in their order, so that nothing is lost when frames are slow.
    pub fn run(
        &mut self,
        context: &Context,
        aim: &Aim,
        session: &mut Session,
        palette: &mut Palette,
        seconds: f64,
    ) -> Result<()> {
        if self.brush.radius_m == 0.0 {
            let world = session.world();
            let middle = aim.ground(world, aim.area.center()).unwrap_or(world.heights.bounds().centre());
            self.brush.radius_m = (FIRST_BRUSH_POINTS * aim.point_m(middle)).ceil().clamp(RADII_M[0], RADII_M[1]);
        }
        let (events, held, is_down) =
            context.input(|input| (input.events.clone(), input.modifiers, input.pointer.primary_down()));
        let step_s =
            seconds / (1 + events.iter().filter(|event| matches!(event, Event::PointerMoved(_))).count()) as f64;
        let mut follow = || {
            for (index, event) in events.iter().enumerate() {
                let moves_on = || {
                    matches!(
                        events[index + 1..].iter().find(|next| !matches!(next, Event::MouseMoved(_))),
                        Some(Event::PointerMoved(_))
                    )
                };
                match *event {
                    // Only a brush minds the way. Each step of a large selection would make the next frame slower still.
                    Event::PointerMoved(_) if !matches!(self.drag, Some(Drag::Stroke(_))) && moves_on() => {}
                    Event::PointerMoved(at) => self.move_to(aim, session, at, held, step_s)?,
                    Event::PointerButton { pos, button: PointerButton::Primary, pressed: true, modifiers, .. }
                        if aim.is_on_world(context, pos) =>
                    {
                        session.finish();
                        (self.cursor, self.drag) = (Some(pos), self.press(aim, session, palette, pos, modifiers)?);
                    }
                    Event::PointerButton { pos, button: PointerButton::Primary, pressed: false, modifiers, .. } => {
                        self.release(aim, session, pos, modifiers)?
                    }
                    Event::PointerGone if self.drag.is_none() => self.cursor = None,
                    _ => {}
                }
            }
            // A brush that is held still goes on working.
            self.cursor
                .filter(|_| matches!(self.drag, Some(Drag::Stroke(_))))
                .map_or(Ok(()), |at| self.move_to(aim, session, at, held, step_s))
        };
        let outcome = follow();
        self.drag.take_if(|_| outcome.is_err() || !is_down);
        outcome
    }

    fn press(
        &mut self,
        aim: &Aim,
        session: &mut Session,
        palette: &mut Palette,
        at: Pos2,
        Modifiers { command, shift, .. }: Modifiers,
    ) -> Result<Option<Drag>> {
        if self.tool == Tool::Select {
            return Ok(select(aim, session, at, shift));
        }
        let is_grasped = |point: &DVec3| aim.project(*point).is_some_and(|shown| shown.distance(at) < GRASP);
        if let Some(index) = self.road.points.iter().position(is_grasped).filter(|_| self.tool == Tool::Road) {
            return Ok(Some(Drag::RoadPoint(index)));
        }
        if self.tool == Tool::Place {
            return self.place(aim, session, palette, at);
        }
        let Some(ground) = aim.ground(session.world(), at) else { return Ok(None) };
        let material = self.material.filter(|_| !command);
        let action = match (self.tool, self.sculpt, self.coat) {
            (Tool::Road, ..) => {
                self.road.points.push(ground);
                return Ok(Some(Drag::RoadPoint(self.road.points.len() - 1)));
            }
            (Tool::Paint, _, Coat::Fill) => {
                return editor::fill(session, ground.xz(), material, self.brush).map(|()| None);
            }
            (Tool::Paint, _, Coat::Material) => Action::Paint(material),
            (Tool::Paint, _, Coat::Tint) => Action::Tint(if command { [255; 3] } else { self.tint }),
            (Tool::Plant, ..) if self.erases != command => Action::Erase,
            (Tool::Plant, ..) => {
                Action::Scatter { kinds: palette.kinds_to_scatter(session)?, spacing_m: self.spacing_m }
            }
            _ if shift => Action::Smooth,
            (_, Sculpt::Ramp, _) => return Ok(Some(Drag::Ramp(ground))),
            (_, Sculpt::Raise | Sculpt::Lower, _) if (self.sculpt == Sculpt::Raise) != command => Action::Raise,
            (_, Sculpt::Raise | Sculpt::Lower, _) => Action::Lower,
            (_, Sculpt::Smooth, _) => Action::Smooth,
            (_, Sculpt::Flatten, _) => Action::Flatten,
            (_, Sculpt::Noise, _) => Action::Noise,
            (_, Sculpt::Erode, _) => Action::Erode,
        };
        let mut stroke = Stroke::begin(session, action, self.brush, ground.xz());
        stroke.extend(session, ground.xz(), 0.0)?;
        Ok(Some(Drag::Stroke(stroke.into())))
    }

    /// A drag then turns it to face the cursor.
    fn place(&self, aim: &Aim, session: &mut Session, palette: &mut Palette, at: Pos2) -> Result<Option<Drag>> {
        let world = session.world().clone();
        let on_model =
            aim.thing(&world, at).filter(|(thing, _)| matches!(thing, Thing::Prop(_))).map(|(_, point)| point);
        let Some(point) = on_model.or_else(|| aim.ground(&world, at).map(|ground| self.snap.on_ground(&world, ground)))
        else {
            return Ok(None);
        };
        let thing = palette.thing_at(session, point, on_model.map(|_| aim.ray(at).1))?;
        session.apply("place", Edit::Things(vec![Change::add(thing)]))?;
        session.selection = vec![thing];
        Ok(Some(Drag::Gizmo(Grab::new(Handle::Face, session, at))))
    }

    fn move_to(&mut self, aim: &Aim, session: &mut Session, at: Pos2, held: Modifiers, seconds: f64) -> Result<()> {
        self.cursor = Some(at);
        let ground = |session: &Session| aim.ground(session.world(), at);
        match &mut self.drag {
            Some(Drag::Stroke(stroke)) => {
                ground(session).map_or(Ok(()), |ground| stroke.extend(session, ground.xz(), seconds))?
            }
            Some(Drag::RoadPoint(index)) => self
                .road
                .points
                .get_mut(*index)
                .into_iter()
                .zip(ground(session))
                .for_each(|(point, ground)| *point = ground),
            Some(Drag::Gizmo(grab)) => {
                grab.drag(aim, session, at, Snap { is_on: self.snap.is_on != held.command, ..self.snap })?
            }
            _ => {}
        }
        Ok(())
    }

    fn release(&mut self, aim: &Aim, session: &mut Session, at: Pos2, held: Modifiers) -> Result<()> {
        match self.drag.take() {
            Some(Drag::Ramp(from)) => {
                aim.ground(session.world(), at).map_or(Ok(()), |to| editor::ramp(session, from, to, self.brush))?
            }
            Some(Drag::Box(corner)) => selection::take_box(aim, session, Rect::from_two_pos(corner, at), held.shift),
            _ => {}
        }
        session.finish();
        Ok(())
    }

    fn cursor_on_world(&self, ui: &Ui, aim: &Aim) -> Option<Pos2> {
        self.cursor.filter(|at| self.drag.is_some() || aim.is_on_world(ui.ctx(), *at))
    }

    /// The middle of the tool's two rings, and their radii.
    pub fn brush_on(&self, ui: &Ui, aim: &Aim, world: &World) -> Option<(DVec3, [f64; 2])> {
        let ground = aim.ground(world, self.cursor_on_world(ui, aim).filter(|_| self.tool != Tool::Select)?)?;
        let radii_m = match self.tool {
            Tool::Road => [self.road.width_m / 2.0, self.road.width_m / 2.0 + self.road.bank_m],
            Tool::Place => [8.0 * aim.point_m(ground), 0.0],
            _ => [self.brush.radius_m, self.brush.radius_m * self.brush.hardness],
        };
        Some((ground, radii_m))
    }

    /// Paints what goes over the picture, and returns the rings that go onto the ground.
    pub fn draw(&self, ui: &Ui, aim: &Aim, session: &Session) -> Vec<Decal> {
        let (world, painter, line) =
            (session.world(), ui.painter().with_clip_rect(aim.area), (2.0, Color32::from_rgb(255, 200, 70)));
        let cursor = self.cursor_on_world(ui, aim);
        let mut rings = selection::rings(session);
        match (&self.drag, cursor) {
            (Some(Drag::Box(corner)), Some(at)) => {
                _ = painter.rect(
                    Rect::from_two_pos(*corner, at),
                    0.0,
                    Color32::from_white_alpha(20),
                    line,
                    egui::StrokeKind::Inside,
                )
            }
            (Some(Drag::Ramp(from)), Some(at)) => {
                painter.extend(aim.project(*from).map(|from| Shape::line_segment([from, at], line)))
            }
            _ => {}
        }
        match self.tool {
            Tool::Select => gizmo::draw(&painter, aim, session, cursor),
            Tool::Road => {
                let course = if self.road.points.len() >= 2 { self.road.course() } else { Vec::new() };
                painter.add(Shape::line(course.iter().filter_map(|point| aim.project(*point)).collect(), line));
                painter.extend(
                    self.road
                        .points
                        .iter()
                        .filter_map(|point| aim.project(*point))
                        .map(|at| Shape::circle_filled(at, 5.0, Color32::WHITE)),
                );
            }
            _ => {}
        }
        if let Some((ground, radii_m)) = self.brush_on(ui, aim, world) {
            let colours = radii_m.into_iter().zip([Vec3::ONE, BLUE]).filter(|(radius_m, _)| *radius_m > 0.0);
            rings.extend(colours.map(|(radius_m, colour)| ring(ground, radius_m, 6.0 * radius_m, colour)));
        }
        rings
    }
}

fn select(aim: &Aim, session: &mut Session, at: Pos2, adds: bool) -> Option<Drag> {
    if let Some(handle) = gizmo::handle_at(aim, session, at).filter(|_| !adds) {
        return Some(Drag::Gizmo(Grab::new(handle, session, at)));
    }
    let Some((thing, _)) = aim.thing(session.world(), at) else { return Some(Drag::Box(at)) };
    selection::take(session, thing, adds);
    (!adds).then(|| Drag::Gizmo(Grab::new(Handle::Ground, session, at)))
}
