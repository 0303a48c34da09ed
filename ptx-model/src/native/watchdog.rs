//! Stops the process when one thread keeps its turn for too long.
//!
//! A loop that waits with Rust's own atomics never gives the other threads a turn, and nothing can take it away.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

const VARIABLE: &str = "PTX_TURN_SECONDS";
const DEFAULT_SECONDS: u64 = 20;

/// Watches a launch for as long as it lives. The default one is for a thread that keeps no other waiting.
#[derive(Default)]
pub(super) struct Watchdog {
    /// How often a turn has begun or ended, so it is odd during one.
    turns: Arc<AtomicUsize>,
    _alive: Option<mpsc::Sender<()>>,
}

impl Watchdog {
    #[track_caller]
    pub fn start() -> Self {
        let limit = match std::env::var(VARIABLE).map(|text| text.parse()) {
            Ok(Ok(seconds @ 1..)) => seconds,
            Ok(_) => panic!("`{VARIABLE}` must be a positive number of seconds"),
            Err(_) => DEFAULT_SECONDS,
        };
        let (turns, (alive, ended)) = (Arc::new(AtomicUsize::new(0)), mpsc::channel());
        let (watched, launch) = (Arc::clone(&turns), std::panic::Location::caller());
        // Without a thread to watch it, the launch still runs.
        _ = std::thread::Builder::new().spawn(move || {
            // It counts its own naps, so that a pause in a debugger counts as one.
            let (mut last, mut seconds) = (0, 0);
            while ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                let now = watched.load(Relaxed);
                (last, seconds) = (now, if now == last && now % 2 == 1 { seconds + 1 } else { 0 });
                if seconds >= limit {
                    // `eprintln!` would go to the test harness's buffer, which is lost.
                    _ = writeln!(
                        std::io::stderr(),
                        "error: a thread of the launch at {launch} has run for {limit} s without giving the others a turn\n\
                         note: if it waits with Rust's own atomics or `read_volatile`, put a `nanosleep` in the loop, \
                         or run it on the simulator, with `cargo ptx sim`\n\
                         note: if it only needs longer, set `{VARIABLE}`"
                    );
                    std::process::abort();
                }
            }
        });
        Self { turns, _alive: Some(alive) }
    }

    pub fn time<T>(&self, turn: impl FnOnce() -> T) -> T {
        self.turns.fetch_add(1, Relaxed);
        let result = turn();
        self.turns.fetch_add(1, Relaxed);
        result
    }
}
