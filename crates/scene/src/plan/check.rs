//! The mistakes in targets and passes that show without compiling anything.

use super::{KEYBOARD, PlannedPass};
use hotset_format::diagnostic::{Diagnostic, Reference, Span};
use hotset_format::glsl::ShaderStage;
use hotset_format::scene::passes::{Clear, Pass, Target, TargetFormat};
use hotset_format::scene::{SceneFile, Step, entry_of, field_of};
use hotset_format::texture::{TargetRef, TextureStatement};
use hotset_format::{limits, text};

/// Sizes that agree for both of these agree for any picture.
const TRIAL_PICTURES: [[usize; 2]; 2] = [[1280, 720], [768, 1024]];

pub fn targets(file: &SceneFile) -> Vec<Diagnostic> {
    let (scene, mut errors) = (&file.scene, Vec::new());
    for (index, (name, target)) in scene.targets.0.iter().enumerate().take(limits::TARGETS + 1) {
        let is_known = |name: &&str| ["WIDTH", "HEIGHT"].contains(name) || scene.uniforms.get(name).is_some();
        let unknown = target.size.iter().flatten().flat_map(|side| side.variables()).find(|name| !is_known(name));
        let message = if index == limits::TARGETS {
            format!("this is past the limit of {} targets", limits::TARGETS)
        } else if target.size.is_some() && target.scale.is_some() {
            "a target has a `size` or a `scale`, not both".to_owned()
        } else if target.cube && target.layers > 0 {
            "a target is a `cube` or has `layers`, not both".to_owned()
        } else if target.cube && target.size.as_ref().is_some_and(|[width, height]| width != height) {
            "the faces of a cube are square".to_owned()
        } else if target.mips && target.format == TargetFormat::Depth {
            "a `Depth` target cannot have `mips`; write the depth to a float target that has".to_owned()
        } else if TargetRef::new(name).level.is_some() {
            "a target's name cannot end in a dot and a number, which means a mip".to_owned()
        } else if let Some(variable) = unknown {
            format!("`${variable}` is not $WIDTH, $HEIGHT or one of the scene's `uniforms`")
        } else {
            continue;
        };
        errors.push(file.span(&entry_of(&[], "targets", name)).error(message));
    }
    // What does not fit even in the smallest picture is an error at once. The rest depends on the picture.
    errors.extend(memory(file, [1, 1], limits::IMAGE_SIDE as usize).err());
    errors
}

pub fn memory(file: &SceneFile, picture: [usize; 2], largest_side: usize) -> Result<(), Diagnostic> {
    let (scene, mut total) = (&file.scene, 0);
    let mut add = |map, name: &str, bytes: u64| {
        total += bytes;
        if total <= limits::TARGET_BYTES {
            return Ok(());
        }
        let (total, limit) = (total / limits::MIB, limits::TARGET_BYTES / limits::MIB);
        let message = format!("with this, targets and buffers take {total} MiB, past the limit of {limit} MiB");
        Err(file.span(&entry_of(&[], map, name)).error(message))
    };
    for (name, target) in &scene.targets.0 {
        let [width, height] = target.size_in(picture, &scene.uniforms);
        if width.max(height) > largest_side {
            let message = format!("this comes to {width}x{height}, past the limit of {largest_side} pixels a side");
            return Err(file.span(&entry_of(&[], "targets", name)).error(message));
        }
        let bytes = (width * height * target.slices()) as u64 * target.format.texel_bytes();
        add("targets", name, if target.mips { bytes / 3 * 4 } else { bytes })?;
    }
    scene.buffers.0.iter().try_for_each(|(name, buffer)| add("buffers", name, buffer.bytes.into()))
}

pub fn group(file: &SceneFile, spec: &Pass, address: &[Step]) -> Result<(), Diagnostic> {
    let Pass { name, repeat, passes, .. } = spec.clone();
    if *spec == (Pass { name, repeat, passes, ..Pass::default() }) {
        return Ok(());
    }
    Err(file.span(address).error("a group has only `name`, `repeat` and `passes`; other fields go on the passes in it"))
}

/// The target, or why there is none.
pub fn find<'a>(file: &'a SceneFile, wanted: &TargetRef) -> Result<&'a Target, String> {
    let (targets, name) = (&file.scene.targets, &wanted.name);
    let Some(target) = targets.get(name) else {
        let near = Some(text::suggestion(name, targets.names())).filter(|near| !near.is_empty());
        return Err(format!("there is no target `{name}`{}", near.unwrap_or("; declare it in `targets`".to_owned())));
    };
    let levels = target.levels(target.size_in([limits::IMAGE_SIDE as usize; 2], &file.scene.uniforms));
    match wanted.level {
        Some(level) if level > 0 && !target.mips => Err(format!("`{name}` has no mips; give it `mips: true`")),
        Some(level) if level >= levels => Err(format!("`{name}` has only the mips 0 to {}", levels - 1)),
        _ => Ok(target),
    }
}

pub fn pass(file: &SceneFile, spec: &Pass, address: &[Step]) -> Result<PlannedPass, Diagnostic> {
    let span = |field| file.span(&field_of(address, field));
    let element = |field, index| file.span(&[address, &[Step::Field(field), Step::Index(index)]].concat());
    let reference = |(index, name): (usize, &String)| Reference { name: name.clone(), span: element("shader", index) };
    let shaders = ShaderStage::assign(spec.shader.iter().enumerate().map(reference).collect())?;
    let texture = |(name, text): &(String, String)| {
        TextureStatement::from_text(name, file.span(&entry_of(address, "textures", name)), text)
    };
    let to = spec.to.as_ref().map(|names| Vec::from_iter(names.iter().map(|name| TargetRef::new(name))));
    let shader_name = shaders.last().and_then(|(_, last)| last.name.rsplit(['/', '\\']).next());
    let target_name = spec.to.iter().flatten().chain(&spec.depth).next().map(String::as_str);
    let label = spec.name.as_deref().or(shader_name).or(target_name).unwrap_or("scene").into();
    let textures = spec.textures.0.iter().map(texture).collect();
    let pass = PlannedPass { spec: spec.clone(), address: address.into(), label, shaders, textures, to };

    if pass.is_compute() {
        let for_drawing = [
            ("draw", spec.draw.is_some()),
            ("to", spec.to.as_ref().is_some_and(|to| !to.is_empty())),
            ("depth", spec.depth.is_some()),
        ];
        if let Some((field, _)) = for_drawing.into_iter().find(|(_, is_given)| *is_given) {
            return Err(span(field)
                .error(format!("a compute shader has no `{field}`; it writes the images and buffers that it names")));
        }
    } else if spec.groups.is_some() {
        return Err(span("groups").error("`groups` is for a compute shader, whose name ends in `.comp`"));
    } else if spec.shader.is_empty() && spec.draw.is_none() && spec.clear.is_none() {
        return Err(file.span(address).error("a pass needs a `shader`, a `draw` or a `clear`"));
    }
    if let Some(view) = spec.view.as_ref().filter(|view| file.scene.views.get(view).is_none()) {
        return Err(span("view")
            .error(format!("there is no view `{view}`{}", text::suggestion(view, file.scene.views.names()))));
    }
    for texture in &pass.textures {
        if let Some(target) = texture.target().filter(|target| target.name != KEYBOARD) {
            find(file, &target).map_err(|message| texture.span.error(message))?;
            if texture.srgb || texture.flip {
                return Err(texture.span.error("`srgb` and `flip` are for images; a target is read as it was written"));
            }
        }
    }
    let outputs = pass.to.as_ref().map_or(1, Vec::len);
    let colours = if let Some(Clear::Colours(colours)) = &spec.clear { colours.len() } else { 0 };
    if let Some((field, count)) =
        [("blend", spec.blend.len()), ("clear", colours)].into_iter().find(|(_, count)| *count > 1 && *count != outputs)
    {
        return Err(span(field).error(format!("this has {count} entries for {outputs} targets")));
    }
    attachments(file, &pass, |index| element("to", index), || span("depth"))?;
    Ok(pass)
}

fn attachments(
    file: &SceneFile,
    pass: &PlannedPass,
    span_of_colour: impl Fn(usize) -> Span,
    span_of_depth: impl Fn() -> Span,
) -> Result<(), Diagnostic> {
    let (picture, to) = (Target::default(), pass.to.as_deref().unwrap_or_default());
    let mut first = pass.writes_picture().then(|| ("the picture".to_owned(), shape(file, &picture, 0)));
    let depth = pass.spec.depth.as_deref().map(TargetRef::new);
    for (index, wanted) in to.iter().chain(&depth).enumerate() {
        let (name, is_for_depth) = (&wanted.name, index == to.len());
        let fail =
            |message: String| Err(if is_for_depth { span_of_depth() } else { span_of_colour(index) }.error(message));
        let target = match find(file, wanted) {
            Ok(target) => target,
            Err(message) => return fail(message),
        };
        let own = shape(file, target, wanted.level.unwrap_or(0));
        let (first_name, expected) = first.get_or_insert((format!("`{name}`"), own.clone()));
        if is_for_depth && target.format != TargetFormat::Depth {
            return fail(format!("`{name}` holds colours; `depth` takes a target with `format: Depth`"));
        } else if !is_for_depth && target.format == TargetFormat::Depth {
            return fail(format!("`{name}` holds depth; write `to: [], depth: \"{name}\"`"));
        } else if to[..index.min(to.len())].iter().any(|earlier| earlier.name == *name) {
            return fail(format!("`{name}` is given twice"));
        } else if !is_for_depth && index == limits::OUTPUTS {
            return fail(format!("this is past the limit of {} targets in one pass", limits::OUTPUTS));
        } else if let Some(trial) = (0..own.len()).find(|&trial| own[trial] != expected[trial]) {
            let (own, expected, [width, height]) = (&own[trial], &expected[trial], TRIAL_PICTURES[trial]);
            return fail(format!(
                "what one pass writes must be of one size, but in a window of {width}x{height}, `{name}` is {own} where {first_name} is {expected}"
            ));
        }
    }
    Ok(())
}

/// In words, for each trial picture.
fn shape(file: &SceneFile, target: &Target, level: usize) -> [String; 2] {
    TRIAL_PICTURES.map(|picture| {
        let [width, height] = target.size_in(picture, &file.scene.uniforms).map(|side| (side >> level).max(1));
        match (target.cube, target.layers) {
            (true, _) => format!("a cube of {width}x{height}"),
            (false, 0) => format!("{width}x{height}"),
            (false, layers) => format!("{layers} layers of {width}x{height}"),
        }
    })
}
