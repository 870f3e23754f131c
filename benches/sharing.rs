//! Times a join to a world of 4,096² samples with 100,000 trees, and edits on their way among 32 clients.
//!
//! The server and all clients run in this process, over loopback, so they share its cores. Each client holds the whole
//! world and applies every edit.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Barrier, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3, IVec2, Vec3};
use timberline::math::{Rect, random};
use timberline::net::{Client, Hosting, Server};
use timberline::tree::{Recipe, Species};
use timberline::world::forest::TreeKind;
use timberline::world::store::Store;
use timberline::world::{Change, Edit, Forest, Heights, Object, Thing, World};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CLIENTS: usize = 32;
const EDITS_A_SECOND: u32 = 20;
const EDITS: usize = 200;
const DAB_SAMPLES: i32 = 16;

fn world(side: i32, trees: i32) -> Result<World> {
    let waves = |cell: IVec2, rate: f32| (rate * cell.x as f32).sin() * (0.8 * rate * cell.y as f32).cos() / rate;
    let height_m = |cell| 0.4 * waves(cell, 0.0013) + 0.2 * waves(cell, 0.011) + 0.1 * waves(cell, 0.09);
    let heights = Heights::new(IVec2::splat(side), DVec2::ONE, 0.05, |cell| height_m(cell) + 0.03 * random(cell, 0));
    let tree = |number| {
        let share = DVec3::from([0, 1, 2].map(|axis| 0.5 + 0.5 * f64::from(random(IVec2::new(number, axis), 1))));
        let place = share * heights.bounds().max;
        Object { position: place.with_y(heights.ground_under(place)).as_vec3(), yaw_degrees: 0.0, scale: 1.0, kind: 0 }
    };
    let forest = Forest::new(vec![TreeKind::of(Recipe::of(Species::Birch))?], (0..trees).map(tree).collect());
    Ok(World { forest, ..World::bare(heights) })
}

fn serving<T>(world: World, work: impl FnOnce(&Server) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir()?;
    let store = Store::create(&folder.path().join("bench.world"), &world)?;
    work(&Server::start(store, world, Hosting::new(folder.path().into()))?)
}

/// Each client turns a tree of its own, or raises a square of its own.
fn edit(world: &World, client: usize, tree: &mut Object, sculpts: bool) -> Edit {
    if sculpts {
        let area = Rect::new(IVec2::new(client as i32 % 8, client as i32 / 8) * 60, IVec2::splat(DAB_SAMPLES));
        let mut samples = vec![0.0; DAB_SAMPLES.pow(2) as usize];
        world.heights.read(0, area, &mut samples);
        samples.iter_mut().zip(area.cells()).for_each(|(height_m, cell)| *height_m += 0.02 + 0.01 * random(cell, 2));
        return Edit::Heights { area, samples };
    }
    let before = std::mem::replace(tree, Object { yaw_degrees: tree.yaw_degrees + 1.0, ..*tree });
    Edit::Things(vec![Change::replace(Thing::Tree(before), Thing::Tree(*tree))])
}

/// Prints the times from an edit in one session until it is in every other, and until its author knows it is on the disk.
fn crowd(server: &Server, sculptors: usize) -> Result<()> {
    let (origin, ready) = (Instant::now(), Barrier::new(CLIENTS));
    let now_ns = || origin.elapsed().as_nanos() as u64;
    let [made, arrived] = [(); 2].map(|()| Vec::from_iter((0..CLIENTS * EDITS).map(|_| AtomicU64::new(0))));
    let (hashes, stored_ns) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let take_part = |own: usize| {
        let (mut client, mut session) = Client::join(server.invite(), &own.to_string(), |_| true)?;
        ready.wait();
        let mut tree = Object { position: Vec3::new(own as f32, 900.0, 5.0), yaw_degrees: 0.0, scale: 1.0, kind: 0 };
        session.apply("plant", Edit::Things(vec![Change::add(Thing::Tree(tree))]))?;
        client.flush(&mut session, Duration::from_secs(60))?;
        while client.peers().filter(|(_, peer)| peer.edits == 1).count() < CLIENTS - 1 {
            client.wait(Duration::from_millis(10));
            client.sync(&mut session);
        }
        let mut seen = [0; CLIENTS - 1];
        ready.wait();
        let (start, mut sent, mut stored) = (Instant::now(), 0, Vec::new());
        let due = |sent: usize| {
            start + Duration::from_secs_f64((sent as f64 + own as f64 / CLIENTS as f64) / f64::from(EDITS_A_SECOND))
        };
        while stored.len() < EDITS || seen.iter().any(|&count| count < EDITS) {
            client.wait(if sent < EDITS {
                due(sent).saturating_duration_since(Instant::now())
            } else {
                Duration::from_millis(20)
            });
            // An edit waits until the last is on its way, so that none are joined, but its time counts from when it was due.
            if sent < EDITS && Instant::now() >= due(sent) && client.pending() < 8 {
                made[own * EDITS + sent].store((due(sent) - origin).as_nanos() as u64, Ordering::Relaxed);
                session.apply("edit", edit(session.world(), own, &mut tree, own < sculptors))?;
                sent += 1;
            }
            ensure!(client.sync(&mut session).is_empty(), "a client lost its connection");
            let time_ns = now_ns();
            stored
                .extend((stored.len()..sent - client.pending()).map(|number| due(number).elapsed().as_nanos() as u64));
            for ((_, peer), count) in client.peers().zip(&mut seen) {
                let (author, total): (usize, _) = (peer.name.parse()?, peer.edits as usize - 1);
                (std::mem::replace(count, total)..total)
                    .for_each(|number| _ = arrived[author * EDITS + number].fetch_max(time_ns, Ordering::Relaxed));
            }
        }
        stored_ns.lock().unwrap().extend(stored);
        ready.wait();
        hashes.lock().unwrap().push(session.world().hash()?);
        anyhow::Ok(client)
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..CLIENTS).map(|own| scope.spawn(move || take_part(own))));
        threads.into_iter().map(|thread| thread.join().expect("a client has failed")).collect::<Result<Vec<_>>>()
    })?;
    ensure!(hashes.lock().unwrap().windows(2).all(|pair| pair[0] == pair[1]), "the clients' worlds differ");
    let delays =
        made.iter().zip(&arrived).map(|(made, arrived)| arrived.load(Ordering::Relaxed) - made.load(Ordering::Relaxed));
    let (to_peers, to_disk) = (spread(delays.collect()), spread(stored_ns.into_inner()?));
    println!("{sculptors} of {CLIENTS} clients sculpt\n  to all peers: {to_peers}\n  acknowledged: {to_disk}");
    Ok(())
}

fn spread(mut delays_ns: Vec<u64>) -> String {
    delays_ns.sort_unstable();
    let at = |share: f64| delays_ns[((delays_ns.len() - 1) as f64 * share) as usize] as f64 / 1e6;
    format!("median {:.1} ms, p99 {:.1} ms, worst {:.1} ms", at(0.5), at(0.99), at(1.0))
}

fn main() -> Result<()> {
    serving(world(4096, 100_000)?, |server| {
        for which in ["first", "second", "third"] {
            let start = Instant::now();
            let (_client, session) = Client::join(server.invite(), "joiner", |_| true)?;
            println!("{which} join: {:.2} s", start.elapsed().as_secs_f64());
            ensure!(session.world().forest.objects().len() == 100_000);
        }
        Ok(())
    })?;
    println!("From an edit, with {EDITS_A_SECOND} a second from each");
    [0, 4, 8, CLIENTS]
        .into_iter()
        .try_for_each(|sculptors| serving(world(1024, 10_000)?, |server| crowd(server, sculptors)))
}
