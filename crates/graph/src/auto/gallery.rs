//! The people of a named film, for naming faces that were not part of it.

use serde::{Deserialize, Serialize};

use super::scores::odds;
use super::space::Space;
use super::tracks::Layout;
use super::{Answers, Namer, Tracks, blur};
use crate::projection::Projection;
use crate::{Matrix, Result, Rows, neighbours};

/// All that was learned of how to turn faces into a track's vector.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Lens {
    pub layout: Layout,
    pub view_weights: Vec<f32>,
    pub projection: Option<Projection>,
    pub blur: Option<Vec<f32>>,
    pub space: Space,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gallery {
    lens: Lens,
    /// For each cluster, named or not: its direction, its class, and the likeness that a face needs.
    directions: Matrix,
    classes: Vec<Option<usize>>,
    needed: Vec<f32>,
}

impl Namer {
    pub fn gallery(&self, answers: &Answers) -> Result<Gallery> {
        let clusters = self.clusters.answered(&self.graph, &self.rules(answers)?)?;
        Ok(Gallery {
            lens: self.lens.clone(),
            directions: clusters.directions(&self.graph),
            classes: clusters.iter().map(|cluster| cluster.class).collect(),
            needed: clusters
                .iter()
                .map(|cluster| self.graph.likeness_needed(cluster.members.len()))
                .collect(),
        })
    }
}

impl Gallery {
    /// Each row's class and the confidence in it, or `None` for a stranger. Rows do not affect each other.
    pub fn recognise(&self, views: &[Rows]) -> Result<Vec<Option<(usize, f32)>>> {
        let Lens { layout, view_weights, projection, blur, space } = &self.lens;
        let rows = Vec::from_iter(0..views.first().map_or(0, |view| view.len()));
        let mut vectors = Tracks::laid_out(*layout, views, &rows, None)?.take_means(view_weights);
        if let Some(projection) = projection {
            vectors = projection.transform(vectors.view())?;
        }
        if let Some(direction) = blur {
            vectors.iter_mut().for_each(|vector| blur::take_out(direction, vector));
        }
        space.place(&mut vectors);
        let found = neighbours::nearest_to(vectors.view(), self.directions.view(), 4)?;
        let recognise = |row: usize| {
            let weighed = found.of(row).map(|(cluster, distance)| {
                (
                    self.classes[cluster],
                    odds(space.strangers.likeness(1.0 - distance / 2.0) - self.needed[cluster]),
                )
            });
            let class = weighed.clone().max_by(|a, b| a.1.total_cmp(&b.1))?.0?;
            let own: f32 =
                weighed.clone().filter(|choice| choice.0 == Some(class)).map(|choice| choice.1).sum();
            let chance = own / (1.0 + weighed.map(|choice| choice.1).sum::<f32>());
            (chance > 0.5).then_some((class, chance.min(super::decode::MOST_CONFIDENT)))
        };
        Ok(rows.into_iter().map(recognise).collect())
    }
}
