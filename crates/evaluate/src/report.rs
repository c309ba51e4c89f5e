//! What an experiment found, and the files that hold it.

use std::path::Path;

use castlist_tables::write_whole;

use crate::{Figure, Result, plot};

/// What one experiment found.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub figures: Vec<Figure>,
    /// The name and SVG text of each picture that has no table.
    pub pictures: Vec<(String, String)>,
    /// What was left out or went amiss.
    pub notes: Vec<String>,
}

impl Findings {
    pub(crate) fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// `None`, with a note, where a method's row limit is what stopped it.
    pub(crate) fn unless_too_large<T>(&mut self, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(crate::Error::Graph(limit @ castlist_graph::Error::TooManyRows { .. })) => {
                self.note(format!("left out: {limit}"));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Writes `NAME.csv` and `NAME.svg` of each figure into a folder that exists. Returns the files' names.
    pub fn write(&self, folder: &Path) -> Result<Vec<String>> {
        let (mut written, mut pictures) = (Vec::new(), self.pictures.clone());
        for figure in &self.figures {
            let name = format!("{}.csv", figure.name);
            write_whole(&folder.join(&name), |out| {
                let mut table = csv::Writer::from_writer(out);
                figure.table().iter().try_for_each(|row| table.write_record(row))?;
                table.flush()
            })?;
            written.push(name);
            pictures.push((figure.name.clone(), plot::figure(figure)?));
        }
        for (name, svg) in pictures {
            let name = format!("{name}.svg");
            write_whole(&folder.join(&name), |out| out.write_all(svg.as_bytes()))?;
            written.push(name);
        }
        Ok(written)
    }
}
