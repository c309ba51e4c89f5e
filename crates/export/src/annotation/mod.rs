//! Annotation tools, which take a box for each person in each frame.

mod boxes;
mod coco;
mod cvat;
mod label_studio;
mod mot;

pub(crate) use coco::write as coco;
pub(crate) use cvat::write as cvat;
pub(crate) use label_studio::write as label_studio;
pub(crate) use mot::{names as mot_names, write as mot};
