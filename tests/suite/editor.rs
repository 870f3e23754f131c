//! The editor in its real window.
#![cfg(target_os = "linux")]

use std::fs;

use glam::{DVec2, DVec3, IVec2};
use image::{ImageBuffer, Luma};
use timberline::math::Rect;
use timberline::tree::{Recipe, Species};
use timberline::world::World;
use timberline::world::paint::Cover;
use timberline::world::store::Store;

use crate::desktop::Desktop;
use crate::program::Folder;

/// All but straight down on the middle of level ground at 20 m, from so high that a point of the screen is 0.4 m.
const VIEW: &str = "--eye 128,260.2,132.8 --look-at 128,20,128 --aa off --bloom=false --validate";

fn folder() -> Folder {
    let folder = Folder::new();
    ImageBuffer::from_pixel(257, 257, Luma([32_768_u16])).save(folder.path("land.png")).unwrap();
    folder
}

fn open(folder: &Folder, more: &str) -> Desktop {
    let mut desktop =
        Desktop::open(&mut folder.command(&format!("land.png --height-range 0,40 --size 900x560 {VIEW} {more}")), "1");
    desktop.settle();
    desktop
}

fn ground_at([x, y]: [u32; 2]) -> DVec3 {
    DVec3::new(128.0 + 0.4 * (f64::from(x) - 450.0), 20.0, 128.0 + 0.4 * (f64::from(y) - 280.0))
}

fn painted(world: &World, at: [u32; 2], material: &str) -> f32 {
    let mut cover = [Cover::default()];
    world.paint.cover.read(
        0,
        Rect::new(IVec2::new(ground_at(at).x as i32, ground_at(at).z as i32), IVec2::ONE),
        &mut cover,
    );
    cover[0].share_of(world.ground().number_of(material))
}

impl Desktop {
    fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            self.xdo(&format!("key {key}"));
            self.settle();
        }
    }

    /// Opens a dialog with `keys`, and answers it.
    fn name_file(&mut self, keys: &str, name: &str) {
        self.press(keys);
        self.xdo(&format!("type {name}"));
        self.settle();
        self.press("Return");
    }

    fn dig(&mut self) {
        self.press("5");
        self.xdo("keydown ctrl");
        self.drag([350, 150], [650, 150]);
        self.xdo("keyup ctrl");
        self.until_title_has("undo Lower");
    }
}

#[test]
fn a_designer_shapes_a_valley_lays_a_road_paints_plants_builds_saves_and_exports() {
    let folder = folder();
    let (source, mut desktop) = (folder.read("land.png"), open(&folder, ""));
    desktop.click(860, 20);
    desktop.until_title_has("| Select |");
    desktop.dig();

    desktop.press("6");
    [[300, 480], [500, 420], [720, 480]].into_iter().for_each(|[x, y]| desktop.click(x, y));
    desktop.settle();
    desktop.press("Return 7");
    desktop.drag([620, 330], [700, 330]);
    desktop.until_title_has("undo Paint");

    // The palette fills in the background, in order. The house is the third in its fourth row.
    desktop.press("9");
    let [empty, house] = [(200, 410), (155, 410)].map(|(x, y)| 3 * (900 * y + x));
    desktop.until("the palette", |desktop| {
        Some(desktop.pixels(900 * 560)).is_some_and(|pixels| pixels[house] > pixels[empty] + 40)
    });
    desktop.click(155, 410);
    desktop.settle();
    desktop.click(520, 280);
    desktop.until_title_has("undo place");
    desktop.press("8");
    desktop.drag([270, 300], [370, 300]);
    desktop.until_title_has("undo scatter");

    // The house is still selected. It moves 20 m along its red arrow, and gets a twin.
    desktop.press("4");
    desktop.drag([590, 280], [640, 280]);
    desktop.until_title_has("undo move");
    desktop.press("ctrl+d Delete ctrl+z");
    desktop.until_title_has("undo duplicate");

    desktop.name_file("ctrl+s", "valley");
    desktop.until_title_has("| valley.world |");
    let refusal = folder.command("export land.png -o valley.world").output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("open"), "a world that is open was replaced");
    // The second Enter agrees to replace it, which is refused all the same.
    desktop.name_file("ctrl+e", "land.png");
    desktop.press("Return");
    for name in ["valley.png", "things.csv"] {
        desktop.name_file("ctrl+e", name);
        desktop.until(name, |_| folder.path(name).exists());
    }
    desktop.press("Tab");
    desktop.quit();

    let world = Store::read(&folder.path("valley.world")).unwrap();
    assert!(
        world.heights.ground_under(ground_at([500, 150])) < 19.7
            && world.heights.ground_under(ground_at([500, 250])) > 19.9
    );
    let shares = [([500, 420], "gravel"), ([660, 330], "dirt"), ([500, 330], "dirt")]
        .map(|(at, material)| painted(&world, at, material));
    assert!(shares[0] > 0.9 && shares[1] > 0.5 && shares[2] == 0.0, "{shares:?}");
    assert!(
        world.forest.objects().len() > 10
            && world.forest.objects().iter().all(|tree| (15.0..125.0).contains(&tree.position.x))
    );
    let first =
        world.props.objects().iter().map(|house| house.position.as_dvec3()).min_by(|a, b| a.x.total_cmp(&b.x)).unwrap();
    assert!(world.props.objects().len() == 2 && first.distance(ground_at([570, 280])) < 1.0, "{first}");

    let exported = image::open(folder.path("valley.png")).unwrap().into_luma16();
    assert!(exported[(148, 76)][0] + 1000 < exported[(148, 116)][0]);
    assert_eq!(String::from_utf8(folder.read("things.csv")).unwrap().matches("house,").count(), 2);
    assert!(folder.read("land.png") == source && fs::read_dir(folder.path("data/unsaved")).unwrap().count() == 0);
}

#[test]
fn a_designer_imports_a_model_turns_and_scales_it_in_steps_and_draws_a_tree() {
    let folder = folder();
    let tent = "v -4 0 -2\nv 4 0 -2\nv 4 0 2\nv -4 0 2\nv 0 4 0\nf 1 5 2\nf 2 5 3\nf 3 5 4\nf 4 5 1\n";
    fs::write(folder.path("tent.obj"), tent).unwrap();
    let mut desktop = open(&folder, "--edit");
    desktop.name_file("ctrl+i", "tent.obj");
    desktop.click(450, 330);
    desktop.until_title_has("undo place");

    // With Ctrl, 86° along the ring are 90, and 1.97 times as far out as the square is twice the size.
    desktop.press("4");
    desktop.xdo("keydown ctrl");
    desktop.drag([485, 295], [414, 289]);
    desktop.until_title_has("undo turn");
    desktop.drag([502, 278], [552, 227]);
    desktop.until_title_has("undo scale");
    desktop.xdo("keyup ctrl");
    desktop.name_file("ctrl+s", "camp");
    desktop.until_title_has("| camp.world |");

    // The workshop: a bough is painted out to the right, the trunk is drawn to the left, and the tree is saved.
    let click = |desktop: &mut Desktop, [x, y]: [u32; 2]| {
        desktop.click(x, y);
        desktop.settle();
    };
    click(&mut desktop, [450, 12]);
    for (tool, from, to) in [([414, 88], [700, 300], [800, 330]), ([597, 88], [595, 400], [540, 270])] {
        click(&mut desktop, tool);
        desktop.drag(from, to);
        desktop.settle();
    }
    click(&mut desktop, [112, 486]);
    desktop.xdo("type bent.tree");
    desktop.settle();
    desktop.press("Return");
    desktop.until("the tree's file", |_| folder.path("bent.tree").exists());
    click(&mut desktop, [450, 12]);
    desktop.press("Tab");
    desktop.quit();

    let world = Store::read(&folder.path("camp.world")).unwrap();
    let [tent] = world.props.objects() else { panic!("there is not just one model") };
    assert_eq!((&*world.props.kinds()[tent.kind as usize].name, tent.yaw_degrees, tent.scale), ("tent", 90.0, 2.0));
    let (bent, oak) = (Recipe::read(&folder.path("bent.tree")).unwrap(), Recipe::of(Species::Oak));
    assert!(bent.painted_points.unwrap().iter().any(|[x, ..]| *x > 1.3 * oak.crown.radius));
    assert!(bent.drawn_trunk.unwrap().last().is_some_and(|[x, y, _]| *x < -0.1 && *y > 0.3));
}

#[test]
fn unsaved_work_is_asked_about_survives_a_kill_and_is_offered_at_the_next_start() {
    let folder = folder();
    let mut desktop = open(&folder, "--edit");
    desktop.dig();
    // Escape asks, and a second one takes it back.
    desktop.press("Tab Escape Escape");
    let has_note = |run: fs::DirEntry| run.path().join("unsaved.txt").exists();
    desktop.until("the copy", |_| {
        fs::read_dir(folder.path("data/unsaved")).is_ok_and(|runs| runs.flatten().any(has_note))
    });
    drop(desktop);

    let mut desktop = open(&folder, "");
    desktop.press("Return");
    desktop.until_title_has("land.png*");
    // Quitting offers to save, which asks for a name.
    desktop.press("Escape Return");
    desktop.xdo("key Return");
    desktop.wait_for_end();
    assert!(Store::read(&folder.path("land.world")).unwrap().heights.ground_under(ground_at([500, 150])) < 19.7);

    let mut desktop = open(&folder, "");
    desktop.name_file("ctrl+o", "land.world");
    desktop.until_title_has("| land.world |");
    desktop.quit();
}

#[test]
fn at_any_display_scale_the_picture_fills_the_window_and_the_brush_is_under_the_cursor() {
    let folder = folder();
    for scale in [1.0, 1.5, 2.0] {
        let [size, cursor] =
            [DVec2::new(480.0, 300.0), DVec2::new(330.0, 190.0)].map(|points| (points * scale).as_uvec2());
        let command = format!("land.png --height-range 0,40 --size {}x{} {VIEW} --edit", size.x, size.y);
        let mut desktop = Desktop::open(&mut folder.command(&command), &scale.to_string());
        desktop.xdo(&format!("mousemove --window {} 5 5", desktop.window));
        desktop.press("5");
        // The sky is out of sight, so nothing moves but the brush's rings.
        let count = size.element_product() as usize;
        let before = desktop.pixels(count);
        desktop.xdo(&format!("mousemove --window {} {} {}", desktop.window, cursor.x, cursor.y));
        desktop.settle();
        let after = desktop.pixels(count);
        let changes = Rect::of_size(size).cells().zip(before.chunks(3).zip(after.chunks(3)));
        let ring = Vec::from_iter(
            changes.filter(|(_, (before, after))| after[2] > before[2].saturating_add(80)).map(|(pixel, _)| pixel),
        );
        let [low, high] = [IVec2::min, IVec2::max].map(|pick| ring.iter().copied().reduce(pick).unwrap());
        assert!(
            ((low + high + 1).as_dvec2() / 2.0).distance(cursor.as_dvec2()) <= 1.5,
            "{low} to {high} at a scale of {scale}"
        );
        assert!(
            after[after.len() - 3..].iter().all(|part| *part > 40),
            "the last pixel is black at a scale of {scale}"
        );
        desktop.press("Tab");
        desktop.quit();
    }
}

#[cfg(feature = "script")]
impl Desktop {
    /// Into the field that has the focus.
    fn enter(&mut self, line: &str) {
        self.xdo(&format!("type {line}"));
        self.settle();
        self.press("Return");
    }
}

#[cfg(feature = "script")]
#[test]
fn the_console_edits_play_is_taken_back_and_a_walker_is_stopped_by_a_wall() {
    let folder = folder();
    let mut desktop = open(&folder, "--grass=false --object barn,128,,120");
    desktop.press("F4");
    desktop.enter("terrain.set_water(7)");
    desktop.until_title_has("land.png*");
    desktop.enter("while(true)do(math.abs)(1)end");
    let corner = |desktop: &Desktop| desktop.pixels(900 * 560)[3 * (900 * 100 + 800)..][..3].to_vec();
    let is_like = |a: Vec<u8>, b: &[u8]| a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) < 8);
    let dry = corner(&desktop);
    desktop.press("F5");
    desktop.until_title_has("playing");
    desktop.enter("terrain.set_water(40)");
    desktop.until("a flood in play", |desktop| !is_like(corner(desktop), &dry));
    desktop.press("F5");
    desktop.until("the end of the flood", |desktop| is_like(corner(desktop), &dry));
    assert!(!desktop.title().contains("playing"));
    desktop.enter("camera.look(vector.create(128,22,132),vector.create(128,22,0))");
    desktop.press("F4 2");
    desktop.until_title_has("eye 128.0,21.7,132.0");
    desktop.xdo("keydown shift keydown w");
    desktop.until("walking north", |desktop| desktop.eye().z < 130.0);
    let mut last = DVec3::ZERO;
    desktop.until("a halt", |desktop| {
        desktop.settle();
        std::mem::replace(&mut last, desktop.eye()) == last
    });
    desktop.xdo("keyup w keyup shift");
    assert!((121.0..130.0).contains(&last.z), "{last}");
    desktop.name_file("ctrl+s", "a");
    desktop.until_title_has("a.world");
    desktop.press("Escape");
    desktop.quit();
    assert_eq!(Store::read(&folder.path("a.world")).unwrap().water_m, Some(7.0));
}

#[cfg(all(feature = "net", feature = "script"))]
#[test]
fn a_window_that_has_joined_shows_the_others_work_and_shares_its_own() {
    use timberline::net::{Client, Presence};

    let folder = folder();
    folder.succeed("export land.png --height-range 0,40 -o a.world");
    let (_server, invite) = crate::sharing::Process::server(&folder, "a.world");
    let view = VIEW.replace("--bloom=false", "--grass=false");
    let mut desktop =
        Desktop::open(&mut folder.command(&format!("join {invite} --name bob --size 900x560 {view}")), "1");
    let (mut client, mut session) = Client::join(&invite, "ann", |_| true).unwrap();
    desktop.until_title_has("2 here");
    assert!(desktop.title().contains("| shared world |"));
    let (first, blue) = (session.world().hash().unwrap(), |desktop: &Desktop| {
        let pixels = desktop.pixels(900 * 560);
        pixels[3 * (900 * 450 + 450)..][..3].to_vec()
    });

    desktop.dig();
    desktop.press("c");
    desktop.enter("hello");
    desktop.xdo(&format!("mousemove --window {} 400 300", desktop.window));
    desktop.until("the stroke and the line", |_| {
        client.sync(&mut session);
        let has_brush =
            client.peers().any(|(_, peer)| peer.name == "bob" && peer.presence.is_some_and(|it| it.brush.is_some()));
        let is_dug = session.world().heights.ground_under(ground_at([450, 150])) < 19.5;
        has_brush && is_dug && client.chat().iter().any(|line| line.text == "hello")
    });
    let dry = blue(&desktop);
    client.show_at(Presence {
        eye: [128.0, 60.0, 128.0],
        forward: [1.0, 0.0, 0.0],
        brush: Some(([128.0, 20.0, 128.0], 9.0)),
    });
    session.apply("flood", timberline::world::Edit::Water(Some(40.0))).unwrap();
    desktop.until("the flood", |desktop| {
        client.sync(&mut session);
        blue(desktop).iter().zip(&dry).any(|(now, then)| now.abs_diff(*then) > 20)
    });

    desktop.press("ctrl+z");
    desktop.until("the undo, which leaves the water", |_| {
        client.sync(&mut session);
        session.world().water_m.is_some()
            && World { water_m: None, ..World::clone(session.world()) }.hash().unwrap() == first
    });
    desktop.press("Escape");
    desktop.quit();
}
