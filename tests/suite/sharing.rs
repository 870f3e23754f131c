//! Shared worlds with real processes: `timberline serve`, and a process of this test program for each editor.
#![cfg(feature = "net")]

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use glam::{DVec2, DVec3, IVec2};
use timberline::editor::{Action, Brush, Kind, Session, Stroke};
use timberline::math::Rect;
use timberline::net::{Client, Invite, News};
use timberline::world::store::Store;
use timberline::world::{Change, Edit, Object, Prop, Thing, World, rock};

use crate::program::Folder;
use crate::relay::Relay;
use crate::worlds;

const PATIENCE: Duration = Duration::from_secs(120);
const INVITE: &str = "TIMBERLINE_TEST_INVITE";

/// It is killed when it is dropped.
pub struct Process(Child, Lines<BufReader<ChildStdout>>);

impl Process {
    fn of(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    pub fn server(folder: &Folder, args: &str) -> (Self, Invite) {
        let log = std::fs::File::create(folder.path("log")).unwrap();
        let mut server = Self::of(folder.interruptible(&format!("serve {args}")).stderr(log));
        let invite = server.1.next().unwrap().unwrap().parse().unwrap();
        (server, invite)
    }

    fn editor(invite: &Invite) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        Self::of(
            command.args(["sharing::an_editor", "--exact", "--ignored", "--nocapture"]).env(INVITE, invite.to_string()),
        )
    }

    fn order(&mut self, order: &str) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{order}").unwrap();
    }

    /// Its answer comes once all earlier orders have been carried out.
    fn ask(&mut self, order: &str) -> String {
        self.order(order);
        self.1.find_map(|line| Some(line.unwrap().split_once("answer ")?.1.to_owned())).unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn sample(world: &World, x: i32, y: i32) -> f32 {
    let mut sample = [0.0];
    world.heights.read(0, Rect::new(IVec2::new(x, y), IVec2::ONE), &mut sample);
    sample[0]
}

/// Raises the first sample by a metre, which no brush reaches.
fn count(session: &mut Session) {
    let samples = vec![sample(session.world(), 0, 0) + 1.0];
    session.apply("count", Edit::Heights { area: Rect::new(IVec2::ZERO, IVec2::ONE), samples }).unwrap();
}

/// No test, but the editor that the tests start. It takes its orders from standard input.
#[test]
#[ignore = "other tests run it as a process"]
fn an_editor() {
    let Ok(invite) = std::env::var(INVITE) else { return };
    let (mut client, mut session) = Client::join(&invite.parse().unwrap(), "editor", |_| true).unwrap();
    let ((sender, orders), mut returns) = (mpsc::channel(), 0);
    std::thread::spawn(move || std::io::stdin().lines().try_for_each(|line| sender.send(line.unwrap())));
    let mut frame = |client: &mut Client, session: &mut Session| {
        std::thread::sleep(Duration::from_millis(15));
        for news in client.sync(session) {
            assert!(matches!(news, News::Lost(_) | News::Back), "{news:?}");
            returns += i32::from(news == News::Back);
        }
        returns
    };
    loop {
        let returns = frame(&mut client, &mut session);
        let order = match orders.try_recv() {
            Err(mpsc::TryRecvError::Empty) => continue,
            Err(_) => return,
            Ok(order) => order,
        };
        let (verb, number) =
            order.split_once(' ').map_or((&*order, 0), |(verb, number)| (verb, number.parse().unwrap()));
        match verb {
            "strokes" => {
                let (index, mut random) = (session.world().props.kinds().len(), worlds::random(number));
                let scatter = Action::Scatter { kinds: vec![Kind::Prop(0)], spacing_m: 9.0 };
                let position = DVec3::new(100.0 + number as f64, 500.0, 100.0).as_vec3();
                let own =
                    Change::add(Thing::Prop(Object { position, yaw_degrees: 0.0, scale: 1.0, kind: index as u32 }));
                let kind = Edit::PropKind { index, kind: Some(Prop::new(rock(number as i32, 0).into())) };
                session.apply("model", Edit::Many(vec![kind, Edit::Things(vec![own])])).unwrap();
                for action in
                    [Action::Raise, scatter, Action::Paint(Some(number as usize)), Action::Smooth, Action::Lower]
                {
                    let mut place = || 110.0 + 40.0 * DVec2::new(random(), random());
                    let mut stroke = Stroke::begin(
                        &session,
                        action,
                        Brush { radius_m: 20.0, strength: 0.6, hardness: 0.3 },
                        place(),
                    );
                    for _ in 0..6 {
                        stroke.extend(&mut session, place(), 1.0 / 60.0).unwrap();
                        frame(&mut client, &mut session);
                    }
                    session.finish();
                }
            }
            "count" => count(&mut session),
            "undo" => session.undo().unwrap(),
            "pending" => println!("answer {}", client.pending()),
            "returns" => println!("answer {returns}"),
            _ => println!("answer {:032x}", session.world().hash().unwrap()),
        }
        session.finish();
    }
}

pub fn folder_with_world() -> Folder {
    let (folder, mut world) =
        (Folder::new(), World::clone(&worlds::world([129, 129], 2.0, 0.1, |at| worlds::hills_at(at).round())));
    world.apply(Edit::PropKind { index: 0, kind: Some(Prop::new(rock(0, 0).into())) }).unwrap();
    Store::create(&folder.path("a.world"), &world).unwrap();
    folder
}

#[track_caller]
fn until(mut has_happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn hash(folder: &Folder, input: &str) -> String {
    let info: serde_json::Value =
        serde_json::from_slice(&folder.succeed(&format!("info {input} --json")).stdout).unwrap();
    info["hash"].as_str().unwrap().to_owned()
}

fn three_editors_agree(is_poor: bool) {
    let folder = folder_with_world();
    let first = Store::read(&folder.path("a.world")).unwrap();
    let (server, invite) = Process::server(&folder, "a.world");
    let relays = [1, 2, 3].map(|seed| Relay::to(invite.address.parse().unwrap(), seed));
    let join = |index: usize| {
        let mut invite = invite.clone();
        invite.address = if is_poor { relays[index].address.to_string() } else { invite.address };
        Process::editor(&invite)
    };
    let (mut ann, mut bob) = (join(0), join(1));
    assert_eq!(ann.ask("hash"), bob.ask("hash"));
    [(&mut ann, 1), (&mut bob, 2)].into_iter().for_each(|(editor, seed)| editor.order(&format!("strokes {seed}")));
    until(|| ann.ask("pending") == "0");
    let mut cyd = join(2);
    [(&mut ann, "strokes 3"), (&mut bob, "undo"), (&mut cyd, "strokes 4")]
        .into_iter()
        .for_each(|(editor, order)| editor.order(order));
    cyd.ask("hash");

    // The server has Bob's edit, but he never hears so, and must not make it again.
    // While he hears nothing he cannot tell that a packet was lost, so it may take another try to get it there.
    let (mut counts, mut bobs_returns) = (0.0, 0);
    until(|| {
        relays[1].state.is_deaf.store(false, Ordering::Relaxed);
        until(|| bob.ask("pending") == "0");
        bobs_returns = bob.ask("returns").parse().unwrap();
        assert!(bobs_returns == 0 || counts > 0.0, "a copy drifted");
        relays[1].state.is_deaf.store(is_poor, Ordering::Relaxed);
        bob.order("count");
        counts += 1.0;
        (0..10).any(|_| {
            std::thread::sleep(Duration::from_millis(200));
            folder.succeed(&format!("export {invite} -o now.world"));
            sample(&Store::read(&folder.path("now.world")).unwrap(), 0, 0) == sample(&first, 0, 0) + counts
        })
    });
    eprintln!("Bob's edit got there on try {counts}");
    ann.order("strokes 5");
    drop(server);
    cyd.order("count");
    cyd.ask("hash");
    let (_server, again) = Process::server(&folder, "a.world");
    assert!(again == invite);
    relays[1].state.is_deaf.store(false, Ordering::Relaxed);

    let mut editors = [ann, bob, cyd];
    let returns =
        |editors: &mut [Process; 3]| editors.each_mut().map(|editor| editor.ask("returns").parse::<i32>().unwrap());
    let expected = [1, bobs_returns + 1, 1];
    until(|| returns(&mut editors).iter().zip(expected).all(|(returns, expected)| *returns >= expected));
    until(|| editors.iter_mut().all(|editor| editor.ask("pending") == "0"));
    let servers = hash(&folder, &invite.to_string());
    until(|| editors.iter_mut().all(|editor| editor.ask("hash") == servers));
    assert_eq!(returns(&mut editors), expected, "a copy drifted");
    folder.succeed(&format!("export {invite} -o now.world"));
    let last = Store::read(&folder.path("now.world")).unwrap();
    assert_eq!((sample(&last, 0, 0) - sample(&first, 0, 0), &last.props.census()[1..]), (counts + 1.0, &[1; 5][..]));
    assert!(
        last.props.census()[0] > 10 && sample(&last, 65, 65) != sample(&first, 65, 65) && !last.paint.cover.is_empty()
    );
    assert!(relays.iter().all(|relay| (relay.state.dropped.load(Ordering::Relaxed) > 0) == is_poor));
}

#[test]
fn overlapping_strokes_a_late_join_and_a_reconnect_end_in_equal_hashes() {
    three_editors_agree(false);
}

#[test]
fn and_so_they_do_with_100_ms_of_delay_and_a_twentieth_of_the_packets_lost() {
    three_editors_agree(true);
}

#[test]
fn a_server_that_is_killed_mid_edit_has_all_that_it_acknowledged() {
    let (folder, mut random) = (folder_with_world(), worlds::random(9));
    for round in 0..12 {
        let (server, invite) = Process::server(&folder, "a.world");
        let (mut client, mut session) = Client::join(&invite, "ann", |_| true).unwrap();
        let (first, pause) = (sample(session.world(), 0, 0), Duration::from_secs_f64(0.08 * random()));
        // A model's parts are written with the journal's entry.
        let (index, kind) = (round + 1, Some(Prop::new(rock(round as i32 + 1, 0).into())));
        session.apply("model", Edit::PropKind { index, kind }).unwrap();
        client.flush(&mut session, PATIENCE).unwrap();
        let killer = std::thread::spawn(move || (std::thread::sleep(pause), drop(server)));
        let mut acknowledged = 0.0;
        while !killer.is_finished() {
            count(&mut session);
            while client.sync(&mut session).is_empty() && client.pending() > 0 && !killer.is_finished() {
                client.wait(Duration::from_millis(2));
            }
            acknowledged += f32::from(client.pending() == 0);
        }
        let stored = Store::read(&folder.path("a.world")).unwrap();
        assert!((0.0..=1.0).contains(&(sample(&stored, 0, 0) - first - acknowledged)), "{acknowledged}");
        assert_eq!(stored.props.kinds().len(), round + 2);
    }
}

#[test]
fn an_invite_is_an_input_and_a_secret() {
    let folder = folder_with_world();
    let (first, (mut server, invite)) = (hash(&folder, "a.world"), Process::server(&folder, "a.world"));
    assert!(invite.address.starts_with("127.0.0.1:"));
    let (text, view) = (invite.to_string(), "--size 96x64 --aa off --validate");
    folder.succeed(&format!("export {text} -o copy.world"));
    assert_eq!(hash(&folder, "copy.world"), first);
    folder.succeed(&format!("render {text} -o shared.png {view}"));
    folder.succeed(&format!("render copy.world -o copy.png {view}"));
    assert!(folder.picture("shared.png") == folder.picture("copy.png"));
    if cfg!(feature = "script") {
        folder.write("flood.luau", "terrain.set_water(77)");
        folder.succeed(&format!("script flood.luau {text} --name noah"));
        assert!(
            hash(&folder, &text) != first
                && String::from_utf8(folder.read("log")).unwrap().contains("\"noah\" has joined")
        );
    }

    let (secret, cut) = (&text[text.len() - 30..text.len() - 4], &text[..text.len() - 4]);
    for (args, cause) in [
        (format!("export {cut}AAAA -o no.world"), "token is wrong"),
        (format!("export {cut} -o no.world"), "cut short"),
        (format!("export {text} hills.png -o no.world"), "only input"),
        (format!("join {text} --forest"), "as the server has it"),
        (format!("serve {text}"), "no such file"),
        ("join a.world".into(), "no invite"),
        ("serve a.world".into(), "already open"),
        ("serve hills.png".into(), "not a saved world"),
        (format!("serve copy.world --listen {}", invite.address), "cannot listen"),
    ] {
        let output = folder.command(&args).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && said.contains(cause) && !said.contains(secret), "{said}");
    }
    assert!(!folder.path("no.world").exists() && !String::from_utf8(folder.read("log")).unwrap().contains(secret));

    #[cfg(target_os = "linux")]
    {
        crate::program::interrupt(&server.0);
        assert!(server.0.wait().unwrap().success());
    }
    drop(server);
    let (_server, renewed) = Process::server(&folder, "a.world --new-invite");
    let said = String::from_utf8(folder.command(&format!("info {text}")).output().unwrap().stderr).unwrap();
    assert!(renewed.address == invite.address && said.contains("certificate"), "{said}");
}
