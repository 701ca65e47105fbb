//! Sorting see-through parts into transmission layers, so that glass shows the glass and the blended surfaces behind it.
//!
//! Before each layer that has glass, all that is drawn so far is copied for the glass to refract. A copy is costly, so
//! parts that do not overlap on the screen share a layer.

use crate::drawing::footprint::{Coverage, Footprint};
use crate::drawing::sort_key::Stage;

/// The number of transmission layers. Glass that is stacked deeper does not show the other glass in the last layer.
pub const TRANSMISSION_LAYERS: usize = 4;

/// The way in which a part shows what is behind it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum SeeThrough {
    Glass,
    BlendsInLinearLight,
    BlendsOnScreen,
    /// Splats blend on the screen too. A capture often surrounds other things, so some of it may lie behind any glass.
    Splats,
}

/// What the parts that have been placed so far cover of the picture.
pub(super) struct TransmissionLayers {
    layers: [Coverage; TRANSMISSION_LAYERS],
    glass: Coverage,
    on_screen: Coverage,
    count_on_screen: usize,
    /// How many of the farthest parts that blend on the screen must be drawn for glass to show them.
    pub count_behind_glass: usize,
}

impl TransmissionLayers {
    pub const EMPTY: Self = Self {
        layers: [Coverage::NOTHING; TRANSMISSION_LAYERS],
        glass: Coverage::NOTHING,
        on_screen: Coverage::NOTHING,
        count_on_screen: 0,
        count_behind_glass: 0,
    };

    /// Returns the earliest stage in which a part can be drawn. Parts must be placed from far to near.
    pub fn place(&mut self, kind: SeeThrough, footprint: &Footprint) -> Stage {
        match kind {
            SeeThrough::Glass => {
                self.glass.add(footprint);
                if self.on_screen.overlaps(footprint) {
                    self.count_behind_glass = self.count_on_screen;
                }
                // Glass refracts a copy that is made before its layer, so what is behind it must be in an earlier one.
                let layer = self.last_layer_behind(footprint).map_or(0, |behind| behind + 1);
                self.add_to_layer(layer.min(TRANSMISSION_LAYERS - 1), footprint)
            }
            // A part in front of one that blends on the screen must be drawn after it, and so blends there too.
            SeeThrough::BlendsInLinearLight if self.on_screen.overlaps(footprint) => self.add_on_screen(footprint),
            SeeThrough::BlendsInLinearLight => {
                self.add_to_layer(self.last_layer_behind(footprint).unwrap_or(0), footprint)
            }
            SeeThrough::BlendsOnScreen => self.add_on_screen(footprint),
            SeeThrough::Splats => {
                let stage = self.add_on_screen(footprint);
                if self.glass.overlaps(footprint) {
                    self.count_behind_glass = self.count_on_screen;
                }
                stage
            }
        }
    }

    fn last_layer_behind(&self, footprint: &Footprint) -> Option<usize> {
        self.layers.iter().rposition(|layer| layer.overlaps(footprint))
    }

    fn add_to_layer(&mut self, layer: usize, footprint: &Footprint) -> Stage {
        self.layers[layer].add(footprint);
        Stage::TransmissionLayer(layer as u8)
    }

    fn add_on_screen(&mut self, footprint: &Footprint) -> Stage {
        self.on_screen.add(footprint);
        self.count_on_screen += 1;
        Stage::BlendedOnScreen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pane_takes_a_further_layer_until_they_run_out() {
        let mut layers = TransmissionLayers::EMPTY;
        let mut place = |kind| layers.place(kind, &Footprint::WHOLE);
        assert_eq!(place(SeeThrough::Glass), Stage::TransmissionLayer(0));
        assert_eq!(place(SeeThrough::BlendsInLinearLight), Stage::TransmissionLayer(0));
        assert_eq!([(); 4].map(|()| place(SeeThrough::Glass)), [1, 2, 3, 3].map(Stage::TransmissionLayer));
        assert_eq!(place(SeeThrough::BlendsOnScreen), Stage::BlendedOnScreen);
        assert_eq!(place(SeeThrough::BlendsInLinearLight), Stage::BlendedOnScreen);
    }
}
