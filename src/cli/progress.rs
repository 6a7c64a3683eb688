//! Progress on stderr, for work that turns out to be long.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::watch::Watch;

/// Does the work while showing the watch's progress: on one line of a terminal, or now and then in a log.
pub fn with_progress<T>(watch: &Watch, work: impl FnOnce() -> T) -> T {
    let redraws = io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    let (first, later) = if redraws { (500, 200) } else { (2000, 10_000) };
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let (began, mut shown) = (Instant::now(), false);
            while done.recv_timeout(Duration::from_millis(if shown { later } else { first }))
                == Err(RecvTimeoutError::Timeout)
            {
                let line = format!("{:.0} s  {}", began.elapsed().as_secs_f64(), watch.progress());
                // Progress that cannot be written is not worth failing for.
                _ = if redraws {
                    write!(io::stderr(), "\r{line:.79}\x1b[K")
                } else {
                    writeln!(io::stderr(), "{line}")
                };
                shown = true;
            }
            if shown && redraws {
                _ = write!(io::stderr(), "\r\x1b[K");
            }
        });
        let _working = working;
        work()
    })
}
