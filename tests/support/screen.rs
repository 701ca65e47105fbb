//! A virtual X display, whose pixels can be read and which takes real key and mouse events.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::process::{Child, Command, Stdio};

use super::Rgb;

const DEFAULT_SIZE: [usize; 2] = [640, 360];

// An XWD file has a header of 32-bit fields, a colour map, and then the pixels.
const XWD_HEADER_SIZE_FIELD: u64 = 0;
const XWD_COLOUR_COUNT_FIELD: u64 = 19;
const XWD_BYTES_PER_COLOUR: u64 = 12;

pub struct Screen {
    server: Child,
    /// The value for the variable `DISPLAY`.
    pub display: String,
    pub size: [usize; 2],
    /// The screen as an XWD file, which the server keeps up to date.
    framebuffer: File,
    first_pixel_offset: u64,
    _folder: tempfile::TempDir,
}

impl Screen {
    pub fn start() -> Self {
        Self::of_size(DEFAULT_SIZE)
    }

    pub fn of_size(size: [usize; 2]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("Xvfb");
        // The server chooses a free display, and prints its number when it is ready.
        command.args(["-displayfd", "1", "-noreset", "-nolisten", "tcp"]);
        command.args(["-screen", "0", &format!("{}x{}x24", size[0], size[1])]);
        command.arg("-fbdir").arg(folder.path());
        let mut server = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().expect("Xvfb starts").unwrap();

        let framebuffer = File::open(folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: u64| u64::from(u32::from_be_bytes(four_bytes_at(&framebuffer, 4 * index)));
        let first_pixel_offset = field(XWD_HEADER_SIZE_FIELD) + XWD_BYTES_PER_COLOUR * field(XWD_COLOUR_COUNT_FIELD);
        Self { server, display: format!(":{number}"), size, framebuffer, first_pixel_offset, _folder: folder }
    }

    /// Returns the colour of a pixel, counted from the top left.
    pub fn pixel(&self, [x, y]: [usize; 2]) -> Rgb {
        let offset = self.first_pixel_offset + 4 * (y * self.size[0] + x) as u64;
        let [blue, green, red, _] = four_bytes_at(&self.framebuffer, offset);
        [red, green, blue]
    }

    /// Sends real key and mouse events. `actions` has the arguments of xdotool, such as `mousemove 5 5 click 1`.
    pub fn input(&self, actions: &str) {
        let status = Command::new("xdotool").args(actions.split(' ')).env("DISPLAY", &self.display).status();
        assert!(status.expect("xdotool is installed").success(), "xdotool {actions}");
    }
}

fn four_bytes_at(mut file: &File, offset: u64) -> [u8; 4] {
    let mut bytes = [0; 4];
    file.seek(SeekFrom::Start(offset)).unwrap();
    file.read_exact(&mut bytes).unwrap();
    bytes
}

impl Drop for Screen {
    fn drop(&mut self) {
        // `Child::kill` would send SIGKILL. After SIGTERM, the server removes its socket.
        let _ = Command::new("sh").args(["-c", &format!("kill {}", self.server.id())]).status();
        let _ = self.server.wait();
    }
}
