//! Times terminal graphics and animations through the real program, in a pseudo-terminal that only acknowledges.

mod support;

use std::io::{BufWriter, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use memchr::memmem;
use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};
use support::{Design, Outcome, heading, row, seconds, shown};

const PROGRAM: &str = env!("CARGO_BIN_EXE_emscope");
/// With cells of 10 × 20 pixels, the Fit view's plot is a little over 1200 × 700.
const SCREEN: PtySize = PtySize { cols: 190, rows: 45, pixel_width: 1900, pixel_height: 900 };
/// A run that never converges, from a start that takes long to sort out.
const ENDLESS_RUN: &str = "-k 6 --covariance full --algorithm em --init random --tol 0";
const KEY_COUNT: usize = 200;

/// What a terminal of each kind replies, by query.
const REPLIES: [(&str, &str); 3] =
    [("\x1b[6n", "\x1b[1;1R"), ("\x1b[c", "\x1b[?62c"), ("\x1b]11;?", "\x1b]11;rgb:1515/1717/1b1b\x07")];

struct Explorer {
    child: Box<dyn Child + Send + Sync>,
    input: Box<dyn Write + Send>,
    chunks: Receiver<Vec<u8>>,
    /// The output since the last call of `read_until`.
    output: Vec<u8>,
}

impl Explorer {
    fn launch(directory: &Path, arguments: &str) -> Outcome<Self> {
        let pair = native_pty_system().openpty(SCREEN)?;
        let mut command = CommandBuilder::new(PROGRAM);
        command.args(arguments.split(' '));
        command.cwd(directory);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        command.env("LANG", "C.UTF-8");
        let (child, input) = (pair.slave.spawn_command(command)?, pair.master.take_writer()?);
        let (mut reader, (sender, chunks)) = (pair.master.try_clone_reader()?, mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                _ = sender.send(bytes[..count].to_vec());
            }
        });
        Ok(Self { child, input, chunks, output: Vec::new() })
    }

    /// Reads and replies until `marker` arrives or `timeout` passes. Returns the time taken.
    fn read_until(&mut self, marker: Option<&str>, timeout: Duration) -> Outcome<Duration> {
        let start = Instant::now();
        self.output.drain(..self.output.len().saturating_sub(8));
        while let Some(Ok(chunk)) =
            timeout.checked_sub(start.elapsed()).map(|left| self.chunks.recv_timeout(left))
        {
            let old_length = self.output.len();
            self.output.extend(chunk);
            let count_new = |text: &str| {
                memmem::find_iter(&self.output[old_length.saturating_sub(text.len() - 1)..], text).count()
            };
            for (query, reply) in REPLIES {
                self.input.write_all(reply.repeat(count_new(query)).as_bytes())?;
            }
            if marker.is_some_and(|marker| count_new(marker) > 0) {
                return Ok(start.elapsed());
            }
        }
        marker.map_or(Ok(timeout), |marker| Err(format!("{marker:?} never appeared").into()))
    }
}

impl Drop for Explorer {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn write_table(path: &Path, row_count: usize) -> Outcome {
    let table = Design { separation: 2.5, ..Design::plain(2, 6) }.model(1)?.sample(row_count, 1);
    let columns: Vec<_> = table.columns().iter().filter_map(|column| column.numbers()).collect();
    let mut file = BufWriter::new(std::fs::File::create(path)?);
    writeln!(file, "x,y")?;
    columns[0].iter().zip(columns[1].iter()).try_for_each(|(x, y)| writeln!(file, "{x:.5},{y:.5}"))?;
    Ok(file.flush()?)
}

/// The number of images of the Fit view's main plot: of those that `introducer` opens, the ones over 20 kB.
fn count_large_images(output: &[u8], introducer: &str) -> usize {
    let starts: Vec<usize> = memmem::find_iter(output, introducer).collect();
    starts.windows(2).filter(|pair| pair[1] - pair[0] > 20_000).count()
}

fn measure_explorer(directory: &Path) -> Outcome {
    const DURATION: Duration = Duration::from_secs(4);
    const TIMEOUT: Duration = Duration::from_secs(30);
    heading(&["Graphics", "Frames a second", "MB/s", "Key, median", "Key, 99th percentile", "First frame"]);
    for (graphics, introducer) in
        [("kitty", "\x1b_Ga=T"), ("sixel", "\x1bP0"), ("iterm2", "\x1b]1337"), ("none", "")]
    {
        let launch_time = seconds(|| {
            Explorer::launch(directory, &format!("@faithful --graphics {graphics}"))?
                .read_until(Some("\x1b[6n"), TIMEOUT)
        })?;
        let arguments =
            format!("large.csv {ENDLESS_RUN} --max-iter 10000000 --fps 120 --graphics {graphics}");
        let mut explorer = Explorer::launch(directory, &arguments)?;
        explorer.read_until(Some("log L"), TIMEOUT)?;
        explorer.input.write_all(b">>>>>>")?;
        explorer.read_until(None, DURATION)?;
        let per_second = |count: usize| count as f64 / DURATION.as_secs_f64();
        let frame_rate = match introducer {
            "" => String::new(),
            _ => format!("{:.0}", per_second(count_large_images(&explorer.output, introducer))),
        };
        let bandwidth = format!("{:.2}", per_second(explorer.output.len()) / 1e6);
        let mut waits = Vec::new();
        for index in 0..KEY_COUNT {
            explorer.read_until(None, Duration::from_millis(10 + 7 * (index as u64 % 5)))?;
            // `m` switches the mouse, which is announced just before the frame that responds to it.
            explorer.input.write_all(b"m")?;
            waits.push(explorer.read_until(Some("\x1b[?1006"), TIMEOUT)?.as_secs_f64());
        }
        waits.sort_by(f64::total_cmp);
        let [median, slow] = [50, 99].map(|percent| shown(waits[KEY_COUNT * percent / 100]));
        row(&[graphics.to_owned(), frame_rate, bandwidth, median, slow, shown(launch_time)]);
    }
    Ok(())
}

fn measure_files(directory: &Path) -> Outcome {
    heading(&["Output, with its fit", "Rows", "Time", "Size"]);
    for (table, row_count) in [("small.csv", "1,000"), ("large.csv", "100,000")] {
        for (option, file) in
            [("--animate", "run.gif"), ("--plot", "fit.png"), ("--plot", "fit.pdf"), ("--plot", "fit.svg")]
        {
            let arguments =
                format!("fit {table} {ENDLESS_RUN} --starts 1 --max-iter 99 --json {option} {file}");
            let time = seconds(|| {
                let mut command = Command::new(PROGRAM);
                command
                    .args(arguments.split(' '))
                    .current_dir(directory)
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                if command.status()?.success() {
                    Ok(())
                } else {
                    Err(format!("emscope {arguments} failed").into())
                }
            })?;
            let name =
                if option == "--animate" { "a GIF of 100 frames".to_owned() } else { format!("`{file}`") };
            let size = format!("{} kB", directory.join(file).metadata()?.len() / 1000);
            row(&[name, row_count.to_owned(), shown(time), size]);
        }
    }
    Ok(())
}

fn main() -> Outcome {
    let directory = tempfile::tempdir()?;
    write_table(&directory.path().join("small.csv"), 1000)?;
    write_table(&directory.path().join("large.csv"), 100_000)?;
    measure_explorer(directory.path())?;
    measure_files(directory.path())
}
