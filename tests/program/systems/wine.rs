//! The Windows program under Wine. `scripts/windows` builds it and runs these.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::support::{Screen, png, swatch};
use crate::viewer::inspecting;
use crate::*;

/// The folder of Wine's own files, which is made once for all tests.
static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wine");
    let mut boot = Command::new("wineboot");
    boot.env("WINEPREFIX", &prefix).env("WINEDLLOVERRIDES", "mscoree,mshtml=").env_remove("DISPLAY");
    assert!(boot.stderr(Stdio::null()).status().expect("Wine is installed").success());
    assert!(wineserver(&prefix, "-w"));
    prefix
});

/// Runs `wineserver`, and returns whether that succeeded. `-k` ends the server, and `-w` waits for its end.
fn wineserver(prefix: &Path, flag: &str) -> bool {
    Command::new("wineserver").arg(flag).env("WINEPREFIX", prefix).status().is_ok_and(|status| status.success())
}

/// Wine's server keeps to the first display that it sees, so the tests take turns.
static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());

struct Wine {
    _turn: std::sync::MutexGuard<'static, ()>,
}

impl Wine {
    fn start() -> Self {
        Self { _turn: TURN.lock().unwrap_or_else(std::sync::PoisonError::into_inner) }
    }

    fn command(&self, project: &Project, program: &str) -> Command {
        let mut command = project.command_for("wine");
        command.arg(program).env("WINEPREFIX", &*PREFIX).env("WINEDEBUG", "-all").env("LC_ALL", "C.UTF-8");
        command
    }

    fn hotset(&self, project: &Project) -> Command {
        self.command(project, &std::env::var("HOTSET_EXE").expect("HOTSET_EXE is set"))
    }

    fn run(&self, project: &Project, screen: &Screen, arguments: &[&str]) -> Finished {
        let output = self.hotset(project).args(arguments).env("DISPLAY", &screen.display).output().unwrap();
        // The output ends while the server shuts down, and the next program must not join a server that is ending.
        assert!(wineserver(&PREFIX, "-w"));
        output.into()
    }

    fn open(&self, project: &Project, arguments: &[&str]) -> Viewer {
        // With no title bar, the window lies where it does on Linux.
        let viewer = Viewer::start(project, self.hotset(project).args(arguments).arg("--fullscreen"), Screen::start());
        viewer.input("mousemove 0 0 search --name hotset windowfocus");
        viewer
    }
}

impl Drop for Wine {
    fn drop(&mut self) {
        for flag in ["-k", "-w"] {
            wineserver(&PREFIX, flag);
        }
    }
}

/// Spells a path as Windows programs do, on the drive that Wine makes of the root.
fn windows_path(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

#[test]
#[ignore = "needs scripts/windows"]
fn the_demo_renders_as_on_linux() {
    let project = Project::new(&[]);
    let screen = Screen::start();
    let wine = Wine::start();
    assert_eq!(project.run("render -o linux.png --size 320x180 --time 3").status, 0);
    let finished = wine.run(&project, &screen, &["render", "-o", "windows.png", "--size", "320x180", "--time", "3"]);
    assert_eq!((finished.status, &finished.stderr[..]), (0, ""));
    let linux = project.picture("linux.png");
    let windows = project.picture("windows.png");
    assert!(linux.iter().zip(windows.iter()).all(|(one, other)| one.abs_diff(*other) <= 2));
}

#[test]
#[ignore = "needs scripts/windows"]
fn drive_letters_and_backslashes_work_and_messages_have_plain_paths() {
    let project = Project::swatch();
    let screen = Screen::start();
    let wine = Wine::start();
    let texture = windows_path(&project.path("textures/white.png"));
    project.write(
        "models/swatch.model",
        format!("m meshes\\square.obj\r\ns ..\\shaders\\swatch.frag\r\nt Picture {texture}\r\n"),
    );
    project.write("shaders/tint.glsl", "\r\nconst vec3 TINT = oops;\r\n");
    let scene = windows_path(&project.path("scenes/scene.ron"));
    for name in
        ["scenes\\scene.ron", "scenes/scene.ron", &scene, &scene.replace("Z:", "z:"), &format!("\\\\?\\{scene}")]
    {
        let Finished { status, stderr, .. } = wine.run(&project, &screen, &["check", name]);
        assert!(stderr.starts_with("shaders\\tint.glsl:2:19: error: `oops'"), "{name}: status {status}, {stderr}");
        assert!(status == 1 && stderr.matches("error").count() == 1 && !stderr.contains('\x1b'));
    }
    project.write("deep.ron", format!("(models: [{}(){}])", "(children: [".repeat(32), "])".repeat(32)));
    assert_eq!(wine.run(&project, &screen, &["check", "deep.ron"]).status, 0);
}

#[test]
#[ignore = "needs scripts/windows"]
fn without_a_desktop_render_gives_the_reason_and_no_useless_advice() {
    let project = Project::swatch();
    let wine = Wine::start();
    let finished = Finished::from(wine.hotset(&project).args(["render", "-o", "a.png"]).output().unwrap());
    let stderr = &finished.stderr;
    assert!(finished.status == 1 && (stderr.contains("Win32: ") || stderr.contains("WGL: ")), "{stderr}");
    assert!(!stderr.contains("hotset render") && !stderr.contains("libgl1"), "{stderr}");
}

#[test]
#[ignore = "needs scripts/windows"]
fn saves_show_and_a_typo_keeps_the_picture() {
    let project = Project::swatch();
    let wine = Wine::start();
    let mut viewer = wine.open(&project, &["--no-ui"]);
    viewer.wait_for(WHITE);
    project.write("textures/white.png", png(2, 2, |_, _| [255, 255, 0]));
    viewer.wait_for([255, 255, 0]);
    project.write("shaders/swatch.frag", swatch::shader(RED));
    viewer.wait_for(RED);
    project.write("shaders/swatch.frag", "typo");
    assert_eq!(viewer.wait_for_error()["file"], "shaders\\swatch.frag");
    assert_eq!(viewer.screen.pixel(MIDDLE), RED);
    project.write("scenes/next.ron", swatch::scene(5));
    std::fs::rename(project.path("scenes/next.ron"), project.path("scenes/scene.ron")).unwrap();
    viewer.wait_for(BLACK);
    // The project is one watch, and the folder above it another.
    assert_eq!(viewer.stats()["watches"], 2);
}

#[test]
#[ignore = "needs scripts/windows"]
fn a_gizmo_drag_is_written_back_with_its_line_ends_and_waits_for_a_file_that_is_held() {
    let project = inspecting::project();
    let wine = Wine::start();
    let mut viewer = wine.open(&project, &[]);
    inspecting::drag_a_to_the_right(&mut viewer);
    viewer.input("mouseup 1");
    project.wait_for_text("scene.ron", &inspecting::SCENE.replace("-1.0,", "-0.5,"));

    // The shell has the scene open, and lets nobody replace it, for as long as the file `held` exists.
    project.write("hold.bat", "@echo off\r\necho x>held\r\n:again\r\nif exist held goto again\r\n");
    let mut holder = wine.command(&project, "cmd");
    holder.args(["/c", "cmd /c hold.bat >>scene.ron"]).env("DISPLAY", &viewer.screen.display);
    let mut holder = holder.spawn().unwrap();
    wait_until(|| project.path("held").exists(), String::new);
    let asked = Instant::now();
    viewer.input("key ctrl+z");
    wait_until(|| viewer.log().contains("scene.ron was not changed"), || viewer.log());
    assert!(asked.elapsed() >= Duration::from_secs(2), "it gave up without trying again");

    std::fs::remove_file(project.path("held")).unwrap();
    holder.wait().unwrap();
    viewer.input("key ctrl+z");
    project.wait_for_text("scene.ron", inspecting::SCENE);
}
