//! What can be placed in the open scene, and a picture of each. Only what the browser has in view is loaded, one at a time.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant, SystemTime};

use glam::Vec3;
use image::RgbaImage;
use rustc_hash::FxHashMap;

use crate::app::Wake;
use crate::document::live_scene::LiveScene;
use crate::editing::placing::Asset;
use hotset_assets::listing::Listing;
use hotset_assets::loader::Watching;
use hotset_assets::opening::Opening;
use hotset_assets::{Options, paths};
use hotset_format::mesh::{Bounds, shapes};
use hotset_format::table::FileKind;
use hotset_render::{Canvas, Frame, GpuScene, Moment, Renderer};
use hotset_scene::camera::Camera;

/// In pixels, which is enough at a scale of 2.
const THUMBNAIL_SIDE: usize = 160;
/// The folder is listed again no more often than this, and only while something else goes on.
const FRESH: Duration = Duration::from_secs(2);

/// Each with when it was last saved.
type Assets = Vec<(Asset, Option<SystemTime>)>;

pub struct Thumbnail {
    /// `None` if the file has nothing to show.
    pub picture: Option<Rc<RgbaImage>>,
    pub error: Option<String>,
    bounds: Option<Bounds>,
    modified: Option<SystemTime>,
}

pub struct Library {
    pub folder: PathBuf,
    pub assets: Rc<Assets>,
    pub is_cut_short: bool,
    pub thumbnails: FxHashMap<Asset, Thumbnail>,
    pub in_view: Vec<Asset>,
    opened: PathBuf,
    listing: Option<Receiver<(Assets, bool)>>,
    listed: Option<Instant>,
    loading: Option<(Asset, Option<SystemTime>, LiveScene)>,
}

impl Library {
    pub fn new(opened: &Path, options: &Options) -> Self {
        let folder = opened.parent().unwrap_or(opened);
        Self {
            folder: paths::real(options.root.as_deref().or(paths::root_of(folder)).unwrap_or(folder)),
            assets: Rc::new(Asset::built_in().map(|asset| (asset, None)).collect()),
            is_cut_short: false,
            thumbnails: FxHashMap::default(),
            in_view: Vec::new(),
            opened: paths::real(opened),
            listing: None,
            listed: None,
            loading: None,
        }
    }

    pub fn bounds_of(&self, asset: &Asset) -> Option<Bounds> {
        self.thumbnails.get(asset)?.bounds
    }

    pub fn is_busy(&self) -> bool {
        self.listing.is_some() || self.loading.is_some()
    }

    pub fn wake_at(&self) -> Option<Instant> {
        self.loading.as_ref().filter(|(.., live)| live.is_preparing())?.2.wake_at()
    }

    pub fn rest(&mut self) {
        (self.loading, self.listing) = (None, None);
    }

    /// Returns whether the browser has something new to show.
    pub fn update(&mut self, renderer: &mut Renderer, options: &Options, wake: &Wake, upload_time: Duration) -> bool {
        let mut has_news = self.list(wake);
        if let Some((.., live)) = &mut self.loading {
            live.update(renderer, upload_time, None);
        }
        if let Some((asset, modified, live)) = self.loading.take_if(|(.., live)| live.is_settled()) {
            self.thumbnails.insert(asset, thumbnail(renderer, &live.scene, modified));
            has_news = true;
        }
        if self.loading.is_none() {
            let is_due = |(asset, modified): &&(Asset, _)| {
                self.in_view.contains(asset) && self.thumbnails.get(asset).is_none_or(|old| old.modified != *modified)
            };
            let mut due = self.assets.iter().filter(is_due);
            let next = due.find_map(|(asset, modified)| Some((asset.clone(), *modified, self.opening(asset)?)));
            self.loading = next.map(|(asset, modified, opening)| {
                (asset, modified, LiveScene::start(opening, options, Watching::No, renderer, wake.clone()))
            });
        }
        has_news
    }

    fn opening(&self, asset: &Asset) -> Option<Opening> {
        match asset {
            Asset::Shape(name) => {
                Some(Opening::Row { path: self.folder.join(name), names: vec![format!("{}{name}", shapes::PREFIX)] })
            }
            Asset::File(path) => Opening::choose(path).ok(),
            Asset::PointLight | Asset::SpotLight => None,
        }
    }

    /// Returns whether the assets have changed.
    fn list(&mut self, wake: &Wake) -> bool {
        if let Some((assets, is_cut_short)) = self.listing.as_ref().and_then(|listing| listing.try_recv().ok()) {
            (self.listing, self.listed, self.is_cut_short) = (None, Some(Instant::now()), is_cut_short);
            if *self.assets != assets {
                self.assets = Rc::new(assets);
                return true;
            }
        }
        if self.listing.is_none() && self.listed.is_none_or(|listed| listed.elapsed() > FRESH) {
            let ((sender, receiver), wake) = (mpsc::channel(), wake.clone());
            let (folder, opened) = (self.folder.clone(), self.opened.clone());
            std::thread::spawn(move || {
                let listing = Listing::of(&folder, &[FileKind::Mesh, FileKind::Model, FileKind::Scene]);
                let dated = |path: PathBuf| {
                    (Asset::File(path.as_path().into()), path.metadata().and_then(|file| file.modified()).ok())
                };
                let files = listing
                    .files
                    .into_iter()
                    .filter(|path| *path != opened || FileKind::of(path) != Some(FileKind::Scene));
                let assets = files.map(dated).chain(Asset::built_in().map(|asset| (asset, None)));
                let _ = sender.send((assets.collect(), listing.is_cut_short));
                wake();
            });
            self.listing = Some(receiver);
        }
        false
    }
}

fn thumbnail(renderer: &mut Renderer, scene: &GpuScene, modified: Option<SystemTime>) -> Thumbnail {
    let snapshot = &scene.snapshot;
    let error = scene.diagnostics().iter().find(|said| said.is_error()).map(|said| said.message.clone());
    let bounds = snapshot.summarise(0..snapshot.layout.placements.len(), None).rough_bounds();
    let picture = bounds.map(|bounds| {
        let mut camera = Camera { fov: 25.0, ..Camera::new(&Default::default(), bounds, 1.0) };
        camera.face(Vec3::new(-0.6, -0.5, -1.0));
        camera.frame(bounds, 1.0);
        let frame = Frame { transparent: true, ..Frame::new(camera, [THUMBNAIL_SIDE; 2], 4, Moment::at(0.0, 0.0, 0)) };
        let mut canvas = Canvas::default();
        renderer.draw(scene, &frame, &mut canvas);
        Rc::new(canvas.picture(&renderer.gpu, true))
    });
    let unshifted = |bounds: Bounds| Bounds { min: bounds.min - snapshot.shift, max: bounds.max - snapshot.shift };
    Thumbnail { picture, error, bounds: bounds.map(unshifted), modified }
}
