//! What a scene says outside its placements: passes, the environment, colours and cameras.

use std::sync::Arc;

use super::fetch::{Fetched, Fetcher, all};
use super::materials::MaterialBuilder;
use crate::jobs::Product;
use hotset_format::diagnostic::Reference;
use hotset_format::glsl::ShaderStage;
use hotset_format::image::Encoding;
use hotset_format::mesh::material::PbrMaterial;
use hotset_format::model::{Section, UniformStatement, UniformValue};
use hotset_format::scene::{Named, SceneFile, Step, entry_of, field_of};
use hotset_format::table::Value;
use hotset_format::text;
use hotset_format::texture::TextureStatement;
use hotset_scene::last_good::LastGood;
use hotset_scene::model::Material;
use hotset_scene::plan::Plan;
use hotset_scene::{Passes, Sky};

#[derive(Clone)]
pub struct Settings {
    pub root: Arc<SceneFile>,
    pub passes: Passes,
    pub posts: Vec<Option<Arc<Material>>>,
    pub sky: Option<Sky>,
}

pub fn settings(builder: &mut MaterialBuilder, root: &Arc<SceneFile>, before: Option<&Settings>) -> Settings {
    check_colours(builder.fetcher, root);
    check_cameras(builder.fetcher, root);
    let image = root.scene.environment.as_ref().and_then(|environment| environment.image.as_ref());
    let earlier_sky = before.and_then(|before| before.sky.clone());
    let sky = image.and_then(|name| LastGood::after(earlier_sky, sky(builder, root, name)).get().ok());
    let mut posts = Vec::new();
    for index in 0..root.scene.post.len() {
        let earlier =
            before.and_then(|before| before.posts[root.scene.same_post_in(index, &before.root.scene)?].as_ref());
        posts.push(post(builder, root, index, earlier));
    }
    Settings { root: root.clone(), passes: passes(builder, root, before.map(|before| &before.passes)), posts, sky }
}

fn check_colours(fetcher: &mut Fetcher, root: &SceneFile) {
    let scene = &root.scene;
    let of_lights = scene.lights.iter().enumerate().map(|(index, light)| {
        let color = light.color;
        (color, vec![Step::Field("lights"), Step::Index(index), Step::Field("color")])
    });
    let fixed = [
        (scene.background, vec![Step::Field("background")]),
        (scene.sun.color, vec![Step::Field("sun"), Step::Field("color")]),
    ];
    for (_, address) in
        fixed.into_iter().chain(of_lights).filter(|(colour, _)| colour.max_element() > text::BRIGHTEST_COLOUR)
    {
        fetcher.say(root.span(&address).warning(text::BYTE_COLOUR));
    }
}

fn check_cameras(fetcher: &mut Fetcher, root: &SceneFile) {
    let views = root.scene.views.0.iter().map(|(name, view)| (view, entry_of(&[], "views", name)));
    for (camera, address) in views.chain([(&root.scene.camera, vec![Step::Field("camera")])]) {
        if camera.near.zip(camera.far).is_some_and(|(near, far)| near >= far) {
            fetcher.say(
                root.span(&field_of(&address, "far"))
                    .warning("`far` is not beyond `near`, which leaves nothing to see"),
            );
        }
    }
}

fn sky(builder: &mut MaterialBuilder, root: &SceneFile, name: &str) -> Fetched<Sky> {
    let span = root.span(&[Step::Field("environment"), Step::Field("image")]);
    let (path, image) = builder.flat_image(&Reference { name: name.to_owned(), span }, Encoding::Srgb)?;
    Ok(Sky { light: builder.fetcher.derive(Product::Environment, &path, vec![Value::of(&image)])?, image })
}

fn uniforms(file: &SceneFile, address: &[Step], written: &Named<UniformValue>) -> Vec<UniformStatement> {
    let statement = |(name, value): &(String, UniformValue)| UniformStatement {
        name: name.clone(),
        span: file.span(&entry_of(address, "uniforms", name)),
        value: value.clone(),
    };
    written.0.iter().map(statement).collect()
}

fn post(
    builder: &mut MaterialBuilder,
    root: &SceneFile,
    index: usize,
    before: Option<&Arc<Material>>,
) -> Option<Arc<Material>> {
    let (post, address) = (&root.scene.post[index], [Step::Field("post"), Step::Index(index)]);
    let Some(shader) = &post.shader else {
        return builder.fetcher.fail(root.span(&address).error("a pass needs a `shader`")).ok();
    };
    let texture = |(name, text): &(String, String)| {
        TextureStatement::from_text(name, root.span(&entry_of(&address, "textures", name)), text)
    };
    let shader = Reference { name: shader.clone(), span: root.span(&field_of(&address, "shader")) };
    let section = Section {
        shaders: vec![(ShaderStage::Fragment, shader)],
        textures: post.textures.0.iter().map(texture).collect(),
        uniforms: uniforms(root, &address, &post.uniforms),
        defines: post.defines.clone(),
        ..Section::default()
    };
    let material = builder.material(&PbrMaterial::plain(), &section, "screen.vert", before.map(|material| &**material));
    LastGood::after(before.cloned(), material.map(Arc::new)).get().ok()
}

/// Passes depend on each other, so they change over together: not while one has an error, or is still loading.
fn passes(builder: &mut MaterialBuilder, root: &Arc<SceneFile>, before: Option<&Passes>) -> Passes {
    let (plan, errors) = Plan::new(root);
    let good = before.map(|before| &before.plan).filter(|earlier| !errors.is_empty() && !earlier.passes.is_empty());
    let plan = good.cloned().unwrap_or_else(|| Arc::new(plan));
    builder.fetcher.diagnostics.extend(errors);
    let materials = all(plan.passes.iter().enumerate().map(|(index, pass)| {
        let section = Section {
            shaders: pass.shaders.clone(),
            textures: pass.textures.clone(),
            uniforms: uniforms(&plan.file, &pass.address, &pass.spec.uniforms),
            defines: pass.spec.defines.clone(),
            blend: pass.spec.blend_mode(),
            cull: pass.spec.cull,
            depth: pass.spec.depth_test.map(|test| test.depth),
        };
        let earlier = before.and_then(|before| Some(&*before.materials[plan.same_pass_in(index, &before.plan)?]));
        let earlier = earlier.filter(|earlier| earlier.shader().is_some() || pass.shaders.is_empty());
        let vertex = if pass.spec.draw.is_some() { "mesh.vert" } else { "screen.vert" };
        builder.material(&PbrMaterial::plain(), &section, vertex, earlier).map(Arc::new)
    }));
    let attempt = materials.map(|materials| Passes { plan, materials, redefined: Vec::new() });
    LastGood::after(before.cloned(), attempt).get().unwrap_or_else(|_| Passes::none(root))
}
