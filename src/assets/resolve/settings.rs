//! What a scene says outside its placements: post passes, the environment, colours and cameras.

use std::sync::Arc;

use super::fetch::{Fetched, Fetcher};
use super::materials::MaterialBuilder;
use crate::assets::jobs::Product;
use crate::format::diagnostic::{Reference, Severity};
use crate::format::image::{Encoding, Sampling};
use crate::format::mesh::material::PbrMaterial;
use crate::format::model::{Section, TextureStatement, UniformStatement, UniformValue};
use crate::format::scene::{Light, SceneFile, Step, entry_of, field_of};
use crate::format::table::Value;
use crate::format::text;
use crate::scene::Sky;
use crate::scene::last_good::LastGood;
use crate::scene::model::Material;

#[derive(Clone)]
pub struct Settings {
    pub root: Arc<SceneFile>,
    pub passes: Vec<Option<Arc<Material>>>,
    pub sky: Option<Sky>,
}

pub fn settings(builder: &mut MaterialBuilder, root: &Arc<SceneFile>, before: Option<&Settings>) -> Settings {
    check_colours(builder.fetcher, root);
    check_cameras(builder.fetcher, root);
    let image = root.scene.environment.as_ref().and_then(|environment| environment.image.as_ref());
    let earlier_sky = before.and_then(|before| before.sky.clone());
    let sky = image.and_then(|name| LastGood::after(earlier_sky, sky(builder.fetcher, root, name)).get().ok());
    let mut passes = Vec::new();
    for index in 0..root.scene.post.len() {
        let earlier =
            before.and_then(|before| before.passes[root.scene.same_pass_in(index, &before.root.scene)?].as_ref());
        passes.push(pass(builder, root, index, earlier));
    }
    Settings { root: root.clone(), passes, sky }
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
    let image = fetcher.read(Product::image(Encoding::Srgb), &path)?;
    Ok(Sky { light: fetcher.derive(Product::Environment, &path, vec![Value::of(&image)])?, image })
}

fn pass(
    builder: &mut MaterialBuilder,
    root: &SceneFile,
    index: usize,
    before: Option<&Arc<Material>>,
) -> Option<Arc<Material>> {
    let (pass, address) = (&root.scene.post[index], [Step::Field("post"), Step::Index(index)]);
    let Some(shader) = &pass.shader else {
        return builder.fetcher.fail(root.place(&address).error("a pass needs a `shader`")).ok();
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
    let material = builder.material(&PbrMaterial::plain(), &section, "screen.vert", before.map(|material| &**material));
    LastGood::after(before.cloned(), material.map(Arc::new)).get().ok()
}
