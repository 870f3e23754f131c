//! The workshop, worked with a pointer.

use egui::{Event, Modifiers, PointerButton, Pos2, RawInput, Rect, Shape, pos2, vec2};

use super::*;
use crate::tree::Species;

struct User {
    context: egui::Context,
    workshop: Workshop,
    shapes: Vec<Shape>,
    request: Option<Request>,
}

impl User {
    /// With a sparse oak, which is quick to grow.
    fn new() -> Self {
        let recipe = Recipe::parse("species = 'oak'\ncrown = { points = 300, radius = 0.25 }\nleaves.sprays = 60");
        let workshop = Workshop::new(recipe.unwrap());
        let mut user = Self { context: egui::Context::default(), workshop, shapes: Vec::new(), request: None };
        user.wait();
        user
    }

    fn frame(&mut self, events: Vec<Event>) {
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(900.0, 760.0)));
        let mut output = self.context.run_ui(RawInput { events, screen_rect, ..RawInput::default() }, |ui| {
            self.request = self.workshop.show(ui).or(self.request);
        });
        output.textures_delta.clear();
        self.shapes = output.shapes.into_iter().map(|clipped| clipped.shape).collect();
    }

    fn wait(&mut self) {
        self.frame(Vec::new());
        while self.workshop.is_busy() {
            std::thread::sleep(std::time::Duration::from_millis(5));
            self.frame(Vec::new());
        }
        self.frame(Vec::new());
    }

    fn drag(&mut self, button: PointerButton, path: &[Pos2]) {
        let press = |pos, pressed| vec![Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE }];
        for (index, &place) in path.iter().enumerate() {
            self.frame(vec![Event::PointerMoved(place)]);
            if index == 0 {
                self.frame(press(place, true));
            }
        }
        self.frame(press(path[path.len() - 1], false));
        self.frame(Vec::new());
    }

    fn stroke(&mut self, points: &[Vec3]) {
        let project = self.workshop.orbit.projection();
        self.drag(PointerButton::Primary, &Vec::from_iter(points.iter().map(|&point| project(point).0)));
        self.wait();
    }

    fn texts(&self) -> impl Iterator<Item = (&str, Rect)> {
        self.shapes.iter().filter_map(|shape| match shape {
            Shape::Text(text) => Some((text.galley.text(), shape.visual_bounding_rect())),
            _ => None,
        })
    }

    fn find(&self, label: &str) -> Rect {
        self.texts().find(|(text, _)| *text == label).expect(label).1
    }

    fn click(&mut self, label: &str) {
        self.drag(PointerButton::Primary, &[self.find(label).center()]);
    }

    fn dots(&self) -> usize {
        self.shapes.iter().filter(|shape| matches!(shape, Shape::Circle(dot) if dot.radius < 2.0)).count()
    }

    /// From `point` to the nearest wood.
    fn gap(&self, point: Vec3) -> f32 {
        let Grown { recipe, draft } = &**self.workshop.grown.as_ref().unwrap();
        assert!(*recipe == self.workshop.recipe, "{:?}", self.workshop.problem);
        let unit = recipe.unit();
        draft.growth.nodes.iter().map(|node| point.distance(node.position * unit)).fold(f32::MAX, f32::min)
    }
}

#[test]
fn the_tree_grows_to_points_painted_from_the_side_and_draws_back_when_they_are_erased() {
    let mut user = User::new();
    user.click("Add points");
    user.drag(PointerButton::Secondary, &[pos2(600.0, 300.0), pos2(500.0, 300.0), pos2(443.0, 300.0)]);
    let stroke = [Vec3::new(0.0, 0.3, 0.5), Vec3::new(0.0, 0.7, 0.5)];
    assert!(user.workshop.recipe.painted_points.is_none() && user.gap(stroke[0]) > 0.2);
    user.stroke(&stroke);
    assert!([0.0, 0.5, 1.0].iter().all(|&share| user.gap(stroke[0].lerp(stroke[1], share)) < 0.06));

    let painted = user.workshop.recipe.clone();
    user.click("Erase points");
    user.workshop.hand.radius = 0.1;
    user.stroke(&stroke);
    assert!(user.gap(stroke[0]) > 0.2);
    user.click("Undo");
    assert!(user.workshop.recipe == painted);
    user.click("Undo");
    assert!(user.workshop.recipe.painted_points.is_none());
    user.click("Redo");
    assert!(user.workshop.recipe == painted);
    user.click("Reset points");
    assert!(user.workshop.recipe.painted_points.is_none() && !user.workshop.history.can_go(1));
}

#[test]
fn a_drawn_trunk_is_followed_saved_and_opened() {
    let (mut user, folder) = (User::new(), tempfile::tempdir().unwrap());
    let course = [Vec3::ZERO, Vec3::new(0.3, 0.1, 0.0), Vec3::new(0.35, 0.3, 0.0), Vec3::new(0.1, 0.5, 0.0)];
    user.click("Add points");
    user.stroke(&[Vec3::new(-0.3, 1.05, 0.0)]);
    assert!(user.gap(course[1]) > 0.1 && user.workshop.recipe.unit() > 1.08);
    user.click("Draw trunk");
    user.stroke(&course);
    assert!(course.windows(2).all(|pair| user.gap(pair[1]).max(user.gap(pair[0].midpoint(pair[1]))) < 0.025));
    assert!(user.gap(Vec3::Y * 0.15) > 0.08);

    let (file, saved) = (folder.path().join("bent.tree"), user.workshop.recipe.clone());
    user.workshop.write(&file).unwrap();
    user.click("Reset trunk");
    assert!(user.workshop.recipe.drawn_trunk.is_none());
    user.workshop.open(&file).unwrap();
    assert!(*user.workshop.recipe() == saved);

    user.workshop.write(&file.with_extension("glb")).unwrap();
    assert!(std::fs::read(file.with_extension("glb")).unwrap().starts_with(b"glTF"));
    std::fs::write(&file, "species = 'oak'\nheight_m = nan").unwrap();
    assert!(format!("{:#}", user.workshop.open(&file).unwrap_err()).contains("bent.tree: `height_m`"));
    assert!(*user.workshop.recipe() == saved);
}

#[test]
fn every_number_has_a_slider_that_keeps_it_in_range() {
    let (mut user, mut moved) = (User::new(), Vec::new());
    user.click("Skeleton");
    let is_value = |text: &str| text.starts_with(|first: char| first.is_ascii_digit() || "-−".contains(first));
    let rows = user.texts().filter(|(text, rect)| is_value(text) && (100.0..170.0).contains(&rect.center().x));
    for y in Vec::from_iter(rows.map(|(_, rect)| rect.center().y)) {
        for x in [0.0, 400.0] {
            let before = user.workshop.recipe.clone();
            user.drag(PointerButton::Primary, &[pos2(50.0, y), pos2(x, y)]);
            user.workshop.recipe.validate().unwrap();
            let pairs = before.limits().into_iter().zip(user.workshop.recipe.limits());
            moved.extend(pairs.filter(|(before, after)| before.1 != after.1).map(|(before, _)| before.0));
            user.workshop.undo();
            assert!(user.workshop.recipe == before);
        }
    }
    assert_eq!(user.workshop.recipe.limits().iter().find(|(key, ..)| !moved.contains(key)), None);
}

#[test]
fn points_vanish_as_growth_is_played() {
    let mut user = User::new();
    user.click("Play");
    let mut dots = Vec::new();
    while user.workshop.rounds().0 < user.workshop.rounds().1 {
        dots.push(user.dots());
        user.frame(Vec::new());
    }
    assert!(dots[0] == 300 && dots.is_sorted_by(|a, b| a >= b) && dots[dots.len() - 1] < 15, "{dots:?}");
}

#[test]
fn a_tree_that_cannot_grow_says_why_and_cannot_be_planted() {
    let mut user = User::new();
    user.click("Add points");
    user.click("Clear");
    user.wait();
    assert!(user.texts().any(|(text, _)| text.contains("no points")));
    user.click("Plant in the world");
    assert_eq!(user.request, None);
    user.click("Spruce");
    user.stroke(&[Vec3::Y * 0.8]);
    user.click("Plant in the world");
    assert_eq!((user.request, user.workshop.recipe.species), (Some(Request::Plant), Species::Spruce));
}

#[test]
fn a_cloud_in_centimetres_comes_into_view_and_grows_the_same() {
    let text = "species = 'oak'\npainted_points = [[300, 900, 0], [0, 1700, 50]]\ndrawn_trunk = [[100, 400, 0]]";
    let recipe = Recipe::parse(text).unwrap();
    let workshop = Workshop::new(recipe.clone());
    assert!(workshop.recipe.unit() == 1.0 && workshop.recipe.skeleton().unwrap() == recipe.skeleton().unwrap());
}
