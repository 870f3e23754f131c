//! A poor network on loopback: it delays every packet and drops some, each way.

use std::net::{SocketAddr, UdpSocket};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::worlds;

const DELAY: Duration = Duration::from_millis(100);
const LOSS: f64 = 0.05;

/// For one client. It ends when it is dropped.
pub struct Relay {
    pub address: SocketAddr,
    pub state: Arc<State>,
}

#[derive(Default)]
pub struct State {
    /// While it is set, the client hears nothing, though the server hears the client.
    pub is_deaf: AtomicBool,
    pub dropped: AtomicUsize,
    client: Mutex<Option<SocketAddr>>,
    has_ended: AtomicBool,
}

impl Relay {
    pub fn to(server: SocketAddr, seed: u64) -> Self {
        let (socket, state) = (Arc::new(UdpSocket::bind("127.0.0.1:0").unwrap()), Arc::<State>::default());
        let (relay, sender) = (Self { address: socket.local_addr().unwrap(), state: state.clone() }, socket.clone());
        let (line, delayed) = mpsc::channel::<(Instant, Vec<u8>, SocketAddr)>();
        thread::spawn(move || {
            for (arrived, packet, to) in delayed {
                thread::sleep(DELAY.saturating_sub(arrived.elapsed()));
                let _ = sender.send_to(&packet, to);
            }
        });
        socket.set_read_timeout(Some(DELAY)).unwrap();
        thread::spawn(move || {
            let (mut random, mut packet) = (worlds::random(seed), [0; 65_536]);
            while !state.has_ended.load(Ordering::Relaxed) {
                let Ok((length, from)) = socket.recv_from(&mut packet) else { continue };
                let mut client = state.client.lock().unwrap();
                let to = match from == server {
                    true => client.filter(|_| !state.is_deaf.load(Ordering::Relaxed)),
                    false => (*client = Some(from), Some(server)).1,
                };
                match to.filter(|_| random() >= LOSS) {
                    Some(to) => line.send((Instant::now(), packet[..length].to_vec(), to)).unwrap(),
                    None => drop(state.dropped.fetch_add(1, Ordering::Relaxed)),
                }
            }
        });
        relay
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.state.has_ended.store(true, Ordering::Relaxed);
    }
}
