//! A virtual X display whose pixels can be read.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::process::{Child, Command, Stdio};

use super::Rgb;

const SIZE: [usize; 2] = [640, 360];

pub struct Screen {
    server: Child,
    pub display: String,
    pub size: [usize; 2],
    /// The screen as an XWD image, which the server keeps up to date.
    memory: File,
    first_pixel: u64,
    _folder: tempfile::TempDir,
}

impl Screen {
    pub fn start() -> Self {
        Self::of_size(SIZE)
    }

    pub fn of_size(size: [usize; 2]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("Xvfb");
        command.args([
            "-displayfd",
            "1",
            "-noreset",
            "-nolisten",
            "tcp",
            "-screen",
            "0",
            &format!("{}x{}x24", size[0], size[1]),
            "-fbdir",
        ]);
        let mut server =
            command.arg(folder.path()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();
        let memory = File::open(folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: u64| u64::from(u32::from_be_bytes(word_at(&memory, 4 * index)));
        // The header's length, and the number of 12-byte colour map entries after it.
        let first_pixel = field(0) + 12 * field(19);
        Self { server, display: format!(":{number}"), size, memory, first_pixel, _folder: folder }
    }

    pub fn pixel(&self, [x, y]: [usize; 2]) -> Rgb {
        let [blue, green, red, _] = word_at(&self.memory, self.first_pixel + 4 * (y * self.size[0] + x) as u64);
        [red, green, blue]
    }
}

fn word_at(mut file: &File, offset: u64) -> [u8; 4] {
    let mut bytes = [0; 4];
    file.seek(SeekFrom::Start(offset)).unwrap();
    file.read_exact(&mut bytes).unwrap();
    bytes
}

impl Drop for Screen {
    fn drop(&mut self) {
        // Asked politely, it removes its socket.
        let _ = Command::new("sh").args(["-c", &format!("kill {}", self.server.id())]).status();
        let _ = self.server.wait();
    }
}
