//! A pseudo-terminal with a screen, for typing at the explorer and reading what it shows.

use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::support::Scratch;

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    shell: Box<dyn Child + Send + Sync>,
    pub parser: vt100::Parser,
    pub received: Vec<u8>,
    /// Whether it reports its cursor when asked, as real terminals do.
    pub answers: bool,
}

impl Terminal {
    /// Runs a line of shell in a folder, at 80×24, with the program as `$EMSCOPE`.
    pub fn run(scratch: &Scratch, line: &str) -> Self {
        let pair = native_pty_system().openpty(PtySize { rows: 24, cols: 80, ..PtySize::default() }).unwrap();
        let mut command = CommandBuilder::new("sh");
        command.args(["-c", line]);
        command.cwd(scratch.path(""));
        ["NO_COLOR", "TMUX", "STY"].into_iter().for_each(|name| command.env_remove(name));
        for (name, value) in
            [("EMSCOPE", env!("CARGO_BIN_EXE_emscope")), ("TERM", "xterm-256color"), ("LC_ALL", "C.UTF-8")]
        {
            command.env(name, value);
        }
        let shell = pair.slave.spawn_command(command).unwrap();
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                _ = sender.send(bytes[..count].to_vec());
            }
        });
        let [rows, columns] = [24, 80].map(|cells| NonZeroU16::new(cells).unwrap());
        let (keys, parser) = (pair.master.take_writer().unwrap(), vt100::Parser::new(rows, columns, 0));
        Self { master: pair.master, keys, output, shell, parser, received: Vec::new(), answers: true }
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn read(&mut self) -> bool {
        let Ok(bytes) = self.output.recv_timeout(PATIENCE) else { return false };
        let asked = |received: &[u8]| received.windows(4).filter(|bytes| bytes == b"\x1b[6n").count();
        let unseen = self.received.len().saturating_sub(3);
        self.parser.process(&bytes);
        self.received.extend(bytes);
        for _ in 0..asked(&self.received[unseen..]) * usize::from(self.answers) {
            _ = self.keys.write_all(b"\x1b[1;1R");
        }
        true
    }

    pub fn text(&self) -> String {
        self.parser.screen().contents()
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        while !self.text().contains(text) {
            assert!(self.read(), "{text:?} never appeared in\n{}", self.text());
        }
        self
    }

    #[track_caller]
    pub fn wait_for_bytes(&mut self, expected: &[u8]) {
        while memchr::memmem::find(&self.received, expected).is_none() {
            assert!(self.read(), "{expected:?} never arrived");
        }
    }

    pub fn signal(&mut self, name: &str) -> &mut Self {
        let process = self.shell.process_id().unwrap();
        let status =
            std::process::Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status();
        assert!(status.unwrap().success());
        self
    }

    /// Reads to the end, and gives the exit status.
    pub fn ends(&mut self) -> u32 {
        while self.read() {}
        self.shell.wait().unwrap().exit_code()
    }

    pub fn is_restored(&self) -> bool {
        let (screen, modes) =
            (self.parser.screen(), format!("{:?}", self.master.get_termios().unwrap().local_flags));
        let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
        modes.contains("ICANON") && !screen.alternate_screen() && !screen.hide_cursor() && !has_mouse
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.shell.try_wait().is_ok_and(|status| status.is_none()) {
            _ = self.shell.kill();
        }
    }
}
