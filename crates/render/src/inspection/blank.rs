//! Why a picture shows nothing, or nothing but black or white.

use std::collections::BTreeSet;

use glam::Vec3;

use crate::{Canvas, DebugView, Frame, GpuScene, Renderer};
use hotset_format::diagnostic::Diagnostic;
use hotset_format::mesh::Bounds;
use hotset_format::scene::{Step, literal};
use hotset_scene::Snapshot;
use hotset_scene::brightness::{BLOWN_OUT, exposure_for};
use hotset_scene::camera::Lens;

/// Channels from here up look white.
const WHITE: u8 = 232;
const MOST_SAMPLES: usize = 1 << 16;

type Pixel = [u8; 4];

/// What the pixels other than the background's are like.
#[derive(PartialEq)]
enum Look {
    /// There are none.
    Empty,
    Black,
    White,
    Varied,
}

fn look(pixels: &[Pixel], background: Pixel) -> Look {
    let is_drawn = |pixel: &&Pixel| (0..3).any(|channel| pixel[channel].abs_diff(background[channel]) > 1);
    if pixels.iter().all(|pixel| pixel[..3] == pixels[0][..3]) && !is_drawn(&&pixels[0]) {
        return Look::Empty;
    }
    let drawn: Vec<&Pixel> = pixels.iter().step_by((pixels.len() / MOST_SAMPLES) | 1).filter(is_drawn).collect();
    let most =
        |is_so: fn(&u8) -> bool| drawn.iter().filter(|pixel| pixel[..3].iter().all(is_so)).count() * 2 > drawn.len();
    // Edges are partly the background.
    let none_is_lighter = drawn.iter().all(|pixel| (0..3).all(|channel| pixel[channel] <= background[channel].max(1)));
    if none_is_lighter && most(|value| *value <= 1) {
        Look::Black
    } else if most(|value| *value >= WHITE) {
        Look::White
    } else {
        Look::Varied
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outside {
    Behind,
    TooFar,
    TooNear,
    Beside,
}

fn outside(bounds: Bounds, lens: &Lens) -> Option<Outside> {
    let seen = bounds.corners().map(|corner| lens.orientation.inverse() * (corner - lens.position));
    let clipped = seen.map(|corner| lens.projection * corner.extend(1.0));
    let is_past = |(axis, side): (usize, f32)| clipped.iter().all(|corner| corner[axis] * side > corner.w);
    if seen.iter().all(|corner| corner.z >= 0.0) {
        Some(Outside::Behind)
    } else if seen.iter().all(|corner| -corner.z > lens.far) {
        Some(Outside::TooFar)
    } else if seen.iter().all(|corner| -corner.z < lens.near) {
        Some(Outside::TooNear)
    } else {
        [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)].into_iter().any(is_past).then_some(Outside::Beside)
    }
}

/// The field that is to blame, and how.
type Cause = (&'static str, String);

fn out_of_view(snapshot: &Snapshot, frame: &Frame) -> Option<Cause> {
    let (lens, mut ways) = (frame.camera.lens(snapshot.bounds, frame.aspect()), BTreeSet::new());
    for (index, model) in snapshot.placed(|model| !model.parts.is_empty()) {
        if !snapshot.layout.placements[index].fixed {
            ways.insert(outside(model.bounds.transformed(&snapshot.layout.world_at(index, frame.moment.time)), &lens)?);
        }
    }
    let describe = |way: &Outside| match way {
        Outside::Behind => "behind the camera".to_owned(),
        Outside::TooFar => format!("past `far`, which is {}", lens.far),
        Outside::TooNear => format!("nearer than `near`, which is {}", lens.near),
        Outside::Beside => "outside the camera's view".to_owned(),
    };
    let centre = snapshot.bounds.centre() - snapshot.shift;
    let centre =
        literal::numbers(&centre.to_array().map(|value| literal::rounded(value, snapshot.bounds.radius() / 10.0)));
    let ways = Vec::from_iter(ways.iter().map(describe)).join(", or ");
    (!ways.is_empty()).then(|| ("camera", format!("nothing shows: everything is {ways}; the scene is around {centre}")))
}

fn invisible(scene: &GpuScene, frame: &Frame) -> Option<Cause> {
    let (snapshot, hidden) = (&scene.snapshot, scene.hidden(&frame.visibility));
    let placed = || snapshot.placed(|model| !model.parts.is_empty()).map(|(index, _)| index);
    let how = if placed().next().is_some() {
        if placed().all(|index| hidden.has(index, None)) {
            "every placement is hidden in the outliner"
        } else if placed()
            .map(|index| scene.states_of(index))
            .all(|states| !states.is_empty() && states.iter().all(|(_, state)| state.is_clear()))
        {
            "every material has an opacity of 0"
        } else {
            return None;
        }
    } else if snapshot.layout.placements.iter().any(|placement| placement.model().is_some() && !placement.visible) {
        "every placement has `visible: false`"
    } else if snapshot.models.iter().flatten().next().is_some() {
        "no mesh has anything to draw"
    } else {
        return None;
    };
    Some(("models", format!("everything is invisible: {how}")))
}

/// The strongest light at the middle of the scene, and the field that gives it.
fn strongest_light(snapshot: &Snapshot, frame: &Frame) -> (f32, &'static str) {
    let (scene, bounds) = (snapshot.scene(), snapshot.bounds.or_unit());
    let lamps = snapshot.lights(frame.moment.time, frame.clip.as_deref()).map(|lamp| {
        let is_parallel = lamp.light.beam == hotset_format::mesh::Beam::Parallel;
        let squared = lamp.position.distance_squared(bounds.centre()).max(bounds.radius().powi(2) / 4.0);
        lamp.light.strength().max_element() / if is_parallel { 1.0 } else { squared }
    });
    let sky = scene.environment.as_ref().map_or(1.0, |environment| environment.intensity);
    let sources =
        [(scene.sun.intensity * scene.sun.color.max_element(), "sun"), (sky, "environment"), (lamps.sum(), "lights")];
    sources.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are three")
}

fn bad_light(scene: &GpuScene, frame: &Frame, look: &Look) -> Option<Cause> {
    scene.states().find(|state| state.is_lit())?;
    let ((light, field), exposure) = (strongest_light(&scene.snapshot, frame), scene.snapshot.scene().exposure);
    let (exposed, remedy) = (light * exposure.exp2(), format!("try `exposure: {}`", exposure_for(light) + 0.0));
    match look {
        Look::White if exposed >= BLOWN_OUT && scene.snapshot.too_bright().is_none() => {
            Some((if light < BLOWN_OUT { "exposure" } else { field }, format!("the picture is blown out; {remedy}")))
        }
        Look::Black | Look::Empty if light <= 0.0 => Some((
            "sun",
            "the picture is black: there is no light from the sun, the environment or `lights`".to_owned(),
        )),
        Look::Black | Look::Empty if exposed < 1.0 / 256.0 => {
            Some(("exposure", format!("the picture is black: there is almost no light; {remedy}")))
        }
        _ => None,
    }
}

impl Renderer {
    /// `frame` is the one last drawn on the canvas, which shows it afterwards too.
    pub fn explain(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas) -> Option<Diagnostic> {
        if frame.debug_view.is_some() || frame.target_view.is_some() {
            return None;
        }
        let (field, message) = self.cause(scene, frame, canvas)?;
        Some(scene.snapshot.root.span(&[Step::Field(field)]).warning(message))
    }

    fn cause(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas) -> Option<Cause> {
        let mut pixels = Vec::new();
        self.gpu.read_bytes(canvas.output(), &mut pixels);
        let colour = if frame.transparent { Vec3::ZERO } else { scene.snapshot.scene().background };
        let look = look(&pixels, colour.extend(1.0).to_array().map(|value| (value * 255.0).round() as u8));
        // A sky or a pass may fill the picture all the same, but then shaders may put the models anywhere.
        let is_plain = scene.working_posts().next().is_none() && !scene.snapshot.plan().is_written();
        let is_as_placed = is_plain && !scene.states().any(|state| state.shader().moves_vertices());
        if look == Look::Empty && !scene.snapshot.plan().passes.iter().any(|pass| pass.writes_picture()) {
            return Some(("passes", "no pass draws the picture; one without `to` would".to_owned()));
        }
        if look == Look::Empty || is_as_placed {
            let cause = invisible(scene, frame).or_else(|| out_of_view(&scene.snapshot, frame));
            if cause.is_some() {
                return cause;
            }
        }
        match look {
            Look::Varied => None,
            Look::White => bad_light(scene, frame, &look),
            Look::Empty | Look::Black => {
                bad_light(scene, frame, &look).or_else(|| self.ask_debug_views(scene, frame, canvas, look))
            }
        }
    }

    fn ask_debug_views(&mut self, scene: &GpuScene, frame: &Frame, canvas: &mut Canvas, look: Look) -> Option<Cause> {
        let mut through = |view| {
            self.draw(scene, &Frame { debug_view: Some(view), outline: None, grid: false, ..frame.clone() }, canvas);
            let mut pixels = Vec::new();
            self.gpu.read_bytes(canvas.output(), &mut pixels);
            pixels
        };
        let is_red = |pixel: &Pixel| pixel[0] > 100 && pixel[1] < 40;
        let is_blue = |pixel: &Pixel| pixel[2] > 100 && pixel[2] > pixel[0];
        let cause = if through(DebugView::Nan).iter().any(|pixel| pixel[..3] == [255, 0, 255]) {
            Some(("models", "the picture is black: a shader writes NaN; the debug view `nan` shows where".to_owned()))
        } else if look == Look::Empty
            && scene.states().all(|state| state.pipeline.cull == hotset_format::model::Cull::Back)
        {
            let faces = through(DebugView::Backfaces);
            let message = "nothing shows: the camera sees only the backs of faces, which are culled; try `cull off`";
            (faces.iter().any(is_red) && !faces.iter().any(is_blue)).then(|| ("camera", message.to_owned()))
        } else {
            None
        };
        self.draw(scene, frame, canvas);
        cause
    }
}
