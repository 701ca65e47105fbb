//! What a scene says outside its placements: post passes, the environment, colours and cameras.

use std::sync::Arc;

use super::fetch::{Fetched, Fetcher, Uses};
use super::styles::Styler;
use crate::assets::jobs::{Kind, Value};
use crate::format::diagnostic::{Reference, Severity};
use crate::format::image::{Encoding, Sampling};
use crate::format::mesh::material::Material;
use crate::format::model::{Section, TextureStatement, UniformStatement, UniformValue};
use crate::format::scene::{Light, SceneFile, Step, entry_of, field_of};
use crate::format::text;
use crate::scene::Sky;
use crate::scene::model::Style;

#[derive(Default)]
pub struct Kept {
    pub passes: Vec<Option<Arc<Style>>>,
    pub sky: Option<Sky>,
    pub uses: Uses,
    root: Option<Arc<SceneFile>>,
}

impl Kept {
    pub fn update(&mut self, styler: &mut Styler, root: &Arc<SceneFile>) {
        if self.root.as_ref().is_some_and(|kept| Arc::ptr_eq(kept, root)) && styler.fetcher.still_holds(&self.uses) {
            return;
        }
        let Styler { fetcher, stages, options } = styler;
        ((self.passes, self.sky), self.uses) = fetcher.noting(|fetcher| {
            check_colours(fetcher, root);
            check_cameras(fetcher, root);
            let image = root.scene.environment.as_ref().and_then(|environment| environment.image.as_ref());
            let sky = image.and_then(|name| sky(fetcher, root, name).ok().or(self.sky.clone()));
            let mut styler = Styler { fetcher, stages, options };
            (
                (0..root.scene.post.len())
                    .map(|index| pass(&mut styler, root, index, self.before(root, index)))
                    .collect(),
                sky,
            )
        });
        self.root = Some(root.clone());
    }

    fn before(&self, root: &SceneFile, index: usize) -> Option<&Arc<Style>> {
        self.passes[root.scene.same_pass_in(index, &self.root.as_ref()?.scene)?].as_ref()
    }
}

fn check_colours(fetcher: &mut Fetcher, root: &SceneFile) {
    let scene = &root.scene;
    let of_lights = scene.lights.iter().enumerate().map(|(index, light)| {
        let (Light::Point { color, .. } | Light::Spot { color, .. }) = *light;
        (color, vec![Step::Field("lights"), Step::Index(index), Step::Field("color")])
    });
    let fixed = [
        (scene.background, vec![Step::Field("background")]),
        (scene.sun.color, vec![Step::Field("sun"), Step::Field("color")]),
    ];
    for (_, address) in
        fixed.into_iter().chain(of_lights).filter(|(colour, _)| colour.max_element() > text::BRIGHTEST_COLOUR)
    {
        fetcher.say(root.place(&address).warning(text::BYTE_COLOUR));
    }
}

fn check_cameras(fetcher: &mut Fetcher, root: &SceneFile) {
    let views = root.scene.views.0.iter().map(|(name, view)| (view, entry_of(&[], "views", name)));
    for (camera, address) in views.chain([(&root.scene.camera, vec![Step::Field("camera")])]) {
        if camera.near.zip(camera.far).is_some_and(|(near, far)| near >= far) {
            fetcher.say(
                root.place(&field_of(&address, "far"))
                    .warning("`far` is not beyond `near`, which leaves nothing to see"),
            );
        }
    }
}

fn sky(fetcher: &mut Fetcher, root: &SceneFile, name: &str) -> Fetched<Sky> {
    let place = || root.place(&[Step::Field("environment"), Step::Field("image")]);
    let path = fetcher.locate(&root.path, name, Severity::Error, place)?;
    let image = fetcher.read(Kind::Image(Encoding::Srgb), &path)?;
    Ok(Sky { light: fetcher.derive(Kind::Environment, &path, vec![Value::of(&image)])?, image })
}

fn pass(styler: &mut Styler, root: &SceneFile, index: usize, before: Option<&Arc<Style>>) -> Option<Arc<Style>> {
    let (pass, address) = (&root.scene.post[index], [Step::Field("post"), Step::Index(index)]);
    let Some(shader) = &pass.shader else {
        return styler.fetcher.fail(root.place(&address).error("a pass needs a `shader`")).ok();
    };
    let texture = |(name, image): &(String, String)| {
        let place = root.place(&entry_of(&address, "textures", name));
        let images = vec![Reference { name: image.clone(), place: place.clone() }];
        TextureStatement { name: name.clone(), place, images, srgb: false, sampling: Sampling::default() }
    };
    let uniform = |(name, numbers): &(String, crate::format::scene::Numbers)| UniformStatement {
        name: name.clone(),
        place: root.place(&entry_of(&address, "uniforms", name)),
        value: UniformValue::Numbers(numbers.0.clone()),
    };
    let section = Section {
        shaders: vec![Reference { name: shader.clone(), place: root.place(&field_of(&address, "shader")) }],
        textures: pass.textures.0.iter().map(texture).collect(),
        uniforms: pass.uniforms.0.iter().map(uniform).collect(),
        ..Section::default()
    };
    let style = styler.style(&Material::plain(), &section, "screen.vert", before.map(|style| &**style));
    style.ok().map(Arc::new).or(before.cloned())
}
