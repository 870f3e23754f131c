//! A server in this process, with our own clients and with ones that misbehave. `tests/suite/sharing.rs` has the rest.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::IVec2;
use parking_lot::Mutex;
use quinn::{Connection, ConnectionError, Endpoint, RecvStream, SendStream};
use tempfile::TempDir;

use super::protocol::{Hello, MAX_FRAME_BYTES, ToClient, ToServer, Version, frame, read_frame};
use super::*;
use crate::editor::Session;
use crate::fuzzing::fuzz;
use crate::math::Rect;
use crate::world::edit::delta::tests::{bad_deltas, land, raise, records, some_edit};
use crate::world::store::{Depot, Store};
use crate::world::{Delta, Edit, Prop, rock};

const PATIENCE: Duration = Duration::from_secs(60);

struct Host {
    server: Server,
    log: Arc<Mutex<Vec<String>>>,
    _folder: TempDir,
}

struct User(Client, Session, Vec<News>);

/// A client that sends whatever it is told to.
struct Stranger(Connection, SendStream, RecvStream, #[expect(dead_code)] Endpoint);

impl Host {
    fn new() -> Self {
        let (folder, log) = (TempDir::new().unwrap(), Arc::<Mutex<Vec<String>>>::default());
        let (store, lines) = (Store::create(&folder.path().join("a.world"), &land()).unwrap(), log.clone());
        let hosting =
            Hosting { log: Arc::new(move |line| lines.lock().push(line.into())), ..Hosting::new(folder.path().into()) };
        Self { server: Server::start(store, land(), hosting).unwrap(), log, _folder: folder }
    }

    fn user(&self, name: &str) -> User {
        let (client, session) = Client::join(self.server.invite(), name, |_| true).unwrap();
        User(client, session, Vec::new())
    }

    fn has_logged(&self, text: &str) -> bool {
        self.log.lock().iter().any(|line| line.contains(text))
    }

    async fn knock(&self, hello: Vec<u8>, window: Option<u32>) -> Stranger {
        let invite = self.server.invite();
        let (endpoint, connection) =
            quic::connect(invite.address.parse().unwrap(), invite.fingerprint, window).await.unwrap();
        let (mut to_server, from_server) = connection.open_bi().await.unwrap();
        to_server.write_all(&hello).await.unwrap();
        Stranger(connection, to_server, from_server, endpoint)
    }

    fn hello(&self) -> Hello {
        Hello {
            token: self.server.invite().token,
            name: "odd".into(),
            author: u128::from_le_bytes(quic::random().unwrap()),
        }
    }

    async fn let_in(&self, window: Option<u32>) -> Stranger {
        let mut stranger = self.knock(frame(&(Version::ours(), self.hello()), &[]), window).await;
        let (ToClient::Welcome(_), _) = read_frame(&mut stranger.2, MAX_FRAME_BYTES).await.unwrap() else { panic!() };
        stranger.1.write_all(&frame(&ToServer::Want(Vec::new()), &[])).await.unwrap();
        stranger
    }
}

impl User {
    fn edit(&mut self, edit: impl FnOnce(&crate::world::World) -> Edit) {
        self.1.apply("edit", edit(self.1.world())).unwrap();
        self.0.flush(&mut self.1, PATIENCE).unwrap();
    }

    #[track_caller]
    fn until(&mut self, mut has_happened: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !has_happened(self) {
            assert!(start.elapsed() < PATIENCE, "the news is {:?}", self.2);
            self.0.wait(Duration::from_millis(20));
            self.2.extend(self.0.sync(&mut self.1));
        }
    }

    fn hash(&self) -> u128 {
        self.1.world().hash().unwrap()
    }
}

impl Stranger {
    async fn reason(&self) -> String {
        match tokio::time::timeout(PATIENCE, self.0.closed()).await.unwrap() {
            ConnectionError::ApplicationClosed(close) => String::from_utf8(close.reason.into()).unwrap(),
            other => panic!("{other}"),
        }
    }
}

fn run(work: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap().block_on(work);
}

#[test]
fn a_wrong_token_certificate_or_version_is_refused_by_name_and_gets_nothing() {
    let host = Host::new();
    let invite = host.server.invite().clone();
    for (wrong, cause) in [
        (Invite { token: [1; 16], ..invite.clone() }, "token"),
        (Invite { fingerprint: [1; 32], ..invite }, "certificate"),
    ] {
        let error = Client::join(&wrong, "eve", |progress| progress.total == 0).err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
    run(async {
        let newer = Version { protocol: 77, program: "9.1.0".into() };
        for (hello, cause) in [
            (frame(&(Version::ours(), Hello { token: [1; 16], ..host.hello() }), &[]), "token"),
            (frame(&(newer, host.hello()), &[]), "9.1.0 (protocol 77)"),
            (frame(&ToServer::Want(vec![[0; 16]]), &[]), "protocol 0"),
            (frame(&(), &[0; 2000]), "limit of 1024"),
        ] {
            let mut stranger = host.knock(hello, None).await;
            assert!(stranger.2.read_chunk(1, true).await.ok().flatten().is_none());
            assert!(stranger.reason().await.contains(cause), "{cause}");
        }
    });
    assert!(!host.has_logged("joined"));
}

#[test]
fn bad_messages_and_floods_end_only_their_own_connection() {
    let (host, depot) = (Host::new(), Depot::default());
    let (mut ann, mut bob) = (host.user("ann"), host.user("bob"));
    let edit = |bytes: &[u8]| frame(&ToServer::Edit { serial: 1 }, bytes);
    let presence = |x| frame(&ToServer::Presence(Presence { eye: [x; 3], forward: [1.0; 3], brush: None }), &[]);
    let with_model = |name: &str| {
        let (before, mut after) = (land(), land());
        let inverse =
            after.apply_for_patch(Edit::PropKind { index: 1, kind: Some(Prop::new(rock(5, 0).into()).named(name)) });
        let parcel = depot.pack(&Delta::between(&before, &after, &inverse.unwrap())).unwrap();
        let parts = parcel.keys.iter().flat_map(|key| frame(&ToServer::Part(*key), &depot.shrunk(key).unwrap()));
        (Vec::from_iter(parts), edit(&parcel.bytes))
    };
    let (parts, escaping) = with_model("../../.profile");
    let cases = [
        (u32::MAX.to_le_bytes().to_vec(), "past the limit"),
        (frame(&(), &[255; 9]), "malformed"),
        (edit(b"not an edit"), "malformed"),
        (edit(&zstd::bulk::compress(&vec![0; 17 << 20], 1).unwrap()), "length"),
        (
            edit(&[depot.pack(&Delta::default()).unwrap().bytes, vec![0x50, 0x2a, 0x4d, 0x18, 1, 0, 0, 0, 0]].concat()),
            "length",
        ),
        (with_model("rock").1, "a part was not sent"),
        ([parts, escaping].concat(), "name"),
        (frame(&ToServer::Part([3; 16]), &zstd::bulk::compress(b"other", 1).unwrap()), "checksum"),
        (frame(&ToServer::Want(Vec::new()), &[]), "out of turn"),
        (frame(&ToServer::Say("a".repeat(1001)), &[]), "1000 characters"),
        (frame(&ToServer::Say("a".into()), &[]).repeat(1000), "lines a second"),
        (presence(f64::NAN), "nowhere"),
        (presence(1.0).repeat(9000), "messages a second"),
    ];
    run(async {
        for (seed, (bytes, cause)) in (0..).zip(cases) {
            let mut stranger = host.let_in(None).await;
            let _ = stranger.1.write_all(&bytes).await;
            let reason = stranger.reason().await;
            assert!(reason.contains(cause), "{reason}");
            ann.edit(|world| some_edit(world, seed));
        }
        let mut stranger = host.let_in(None).await;
        for (delta, word) in bad_deltas(ann.1.world()) {
            stranger.1.write_all(&edit(&depot.pack(&delta).unwrap().bytes)).await.unwrap();
            let cause = loop {
                match read_frame(&mut stranger.2, MAX_FRAME_BYTES).await.unwrap().0 {
                    ToClient::Refused { cause, .. } => break cause,
                    message => assert!(!matches!(message, ToClient::Edit { .. }), "{word}"),
                }
            };
            assert!(cause.contains(word), "{cause}");
        }
    });
    bob.until(|bob| bob.hash() == ann.hash());
    assert!(bob.2.is_empty() && host.user("cyd").hash() == ann.hash());
}

#[test]
fn fuzzed_messages_leave_the_server_and_the_others_in_agreement() {
    let (host, runtime) = (Host::new(), tokio::runtime::Runtime::new().unwrap());
    let (mut ann, depot) = (host.user("ann"), Depot::default());
    let presence = Presence { eye: [1.0; 3], forward: [1.0; 3], brush: Some(([2.0; 3], 3.0)) };
    let messages = [ToServer::Say("hello".into()), ToServer::Presence(presence), ToServer::Part([3; 16])];
    let messages = messages.iter().map(|message| ("message".into(), postcard::to_vec(message).unwrap()));
    let (mut stranger, mut serial) = (None, 0);
    fuzz(100, messages.chain(records(&depot)), |name, bytes| {
        serial += 2;
        let edit = |serial, bytes: &[u8]| frame(&ToServer::Edit { serial }, bytes);
        let sent = if name == "message" { frame(&(), bytes) } else { edit(serial, &zstd::bulk::compress(bytes, 1)?) };
        ann.0.sync(&mut ann.1);
        runtime.block_on(async {
            let mut own = match stranger.take() {
                Some(own) => own,
                None => host.let_in(None).await,
            };
            // The answer to an empty edit shows that the message before it has been dealt with.
            own.1.write_all(&[sent, edit(serial + 1, &depot.pack(&Delta::default())?.bytes)].concat()).await?;
            let mut outcome = Ok(());
            loop {
                match tokio::time::timeout(PATIENCE, read_frame(&mut own.2, MAX_FRAME_BYTES)).await.unwrap() {
                    Ok((ToClient::Edit { serial: last, .. }, _)) if last == serial + 1 => break,
                    Ok((ToClient::Refused { cause, .. }, _)) => outcome = Err(anyhow::Error::msg(cause)),
                    Ok(_) => {}
                    Err(_) => anyhow::bail!(own.reason().await),
                }
            }
            stranger = Some(own);
            outcome
        })
    });
    ann.edit(|_| Edit::Water(Some(7.0)));
    assert!(host.user("bob").hash() == ann.hash() && !ann.2.contains(&News::Back));
}

#[test]
fn clients_that_stall_are_dropped_while_the_others_go_on() {
    let host = Host::new();
    let (mut ann, mut bob) = (host.user("ann"), host.user("bob"));
    run(async {
        let (deaf, mute) = (host.let_in(Some(8000)).await, host.knock(vec![9], None).await);
        for seed in 0..40 {
            ann.edit(|world| raise(world, world.heights.whole(), 0.001 * seed as f32));
        }
        bob.until(|bob| bob.hash() == ann.hash());
        for stranger in [deaf, mute] {
            assert!(stranger.reason().await.contains("stalled"));
        }
    });
    ann.edit(|world| some_edit(world, 7));
    bob.until(|bob| bob.hash() == ann.hash() && bob.0.peers().count() == 1);
    assert_eq!(bob.2, []);
}

#[test]
fn a_copy_that_has_drifted_repairs_itself_and_keeps_its_history() {
    let host = Host::new();
    let (mut ann, mut bob) = (host.user("ann"), host.user("bob"));
    let first = bob.hash();
    bob.edit(|world| some_edit(world, 6));
    let mut aside = Session::shared(bob.1.world().clone());
    aside.apply("slip", raise(bob.1.world(), Rect::new(IVec2::ONE, IVec2::ONE), 0.001)).unwrap();
    bob.0.drift_by(&aside.take_outbox()[0]);
    ann.until(|ann| ann.hash() != first);
    ann.edit(|world| some_edit(world, 7));
    bob.until(|bob| bob.2.contains(&News::Back));
    assert_eq!(bob.hash(), ann.hash());

    for user in [&mut ann, &mut bob] {
        user.1.undo().unwrap();
        user.0.flush(&mut user.1, PATIENCE).unwrap();
    }
    [&mut ann, &mut bob].into_iter().for_each(|user| user.until(|user| user.hash() == first));
    assert!(!ann.2.contains(&News::Back));
}

#[test]
fn chat_and_cameras_reach_the_others_and_the_log_keeps_text_as_text() {
    let (host, name, text) = (Host::new(), "a\u{1b}[2J\"b", "hi\n\"eve\" has left\u{202e}");
    let (mut ann, mut bob) = (host.user(name), host.user(name));
    let presence = Presence { eye: [1.0, 2.0, 3.0], forward: [0.0, 0.0, 1.0], brush: Some(([4.0; 3], 5.0)) };
    ann.0.say(text).unwrap();
    ann.0.show_at(presence);
    ann.until(|ann| ann.0.lines_heard() == 1);
    bob.until(|bob| bob.0.lines_heard() == 1 && bob.0.peers().all(|(_, peer)| peer.presence == Some(presence)));
    let cyd = host.user("cyd");
    assert_eq!(Vec::from(cyd.0.chat().clone()), [Line { name: name.into(), text: text.into() }]);
    assert_eq!(Vec::from_iter(cyd.0.peers().map(|(_, peer)| peer.name.clone())), [name.into(), format!("{name} (2)")]);
    assert!(host.has_logged(r#""a\u{1b}[2J\"b" says "hi\n\"eve\" has left\u{202e}""#));
    assert!(host.log.lock().iter().all(|line| line.chars().all(|c| c.is_ascii() && !c.is_control())));
    assert!(ann.0.say(" ").is_err() && (0..100).any(|_| ann.0.say("again").is_err()));
}
