//! The scene as one pass sees it: from where, and which placements the pass takes.

use std::rc::Rc;

use hotset_gpu::Gpu;
use hotset_scene::layout::{Layout, Placement};
use hotset_scene::visibility::Hidden;

use crate::GpuScene;
use crate::drawing::frustum::Frustum;
use crate::pass::PartFilter;
use crate::resources::cache::Cache;
use crate::shading::builtins::PassContext;
use crate::shading::variant::Purpose;

/// All that culling reads. Nothing in it changes while a draw list is filled.
pub struct SceneView<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) cache: &'a Cache,
    pub(super) scene: &'a GpuScene,
    pub(super) context: &'a PassContext<'a>,
    pub(super) filter: &'a PartFilter,
    pub(super) frustum: Frustum,
    /// The placements and nodes that the user has hidden in the viewer.
    pub(super) hidden: Rc<Hidden>,
}

impl<'a> SceneView<'a> {
    pub fn new(
        gpu: &'a Gpu,
        cache: &'a Cache,
        scene: &'a GpuScene,
        context: &'a PassContext<'a>,
        filter: &'a PartFilter,
    ) -> Self {
        let hidden = scene.hidden(&context.frame.visibility);
        Self { gpu, cache, scene, context, filter, frustum: Frustum::new(context, filter), hidden }
    }

    pub(super) fn layout(&self) -> &'a Layout {
        &self.scene.snapshot.layout
    }

    /// Returns whether the pass draws placements like this one. What is `fixed` to the eye shows only in the picture.
    pub(super) fn takes_kind_of(&self, placement: &Placement) -> bool {
        let is_picture = matches!(
            self.filter.purpose,
            Purpose::Picture | Purpose::Refined | Purpose::Probing | Purpose::LoopTrial(_)
        );
        placement.spec.instances > 0 && (is_picture || !placement.fixed)
    }

    pub(super) fn takes_placement(&self, index: usize, is_fixed: bool) -> bool {
        !self.hidden.has(index, None)
            && self.filter.pass.is_none_or(|pass| self.scene.passes[pass].takes(index, is_fixed))
            && self.filter.only.as_ref().is_none_or(|only| only.contains(index))
    }

    /// Returns whether `takes_placement` is true of every placement that is not `fixed`.
    pub(super) fn takes_every_placement(&self) -> bool {
        self.hidden.is_nothing()
            && self.filter.pass.is_none_or(|pass| self.scene.passes[pass].takes_all())
            && self.filter.only.is_none()
    }
}
