//! The user's own feature files and the tables beside them, for `propagate` and `evaluate`.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use castlist_graph::{FeatureKind, Matrix};
use castlist_tables::{Column, Row, Table, name_key, read_features, tidy_name};
use clap::{Args, ValueEnum};

/// Frames of different videos lie this far apart, so that they never meet.
pub const FRAMES_PER_VIDEO: i64 = 1 << 32;

#[derive(Clone, Copy, ValueEnum)]
enum Interpretation {
    /// Each row loses its mean and gets unit length; principal components follow
    Pixels,
    /// Each row gets unit length
    Embeddings,
    /// Used as they are
    Raw,
}

#[derive(Args)]
pub struct FeatureArgs {
    /// A .npy or CSV file with one row per face; repeat it for each view
    #[arg(long, value_name = "FILE")]
    pub features: Vec<PathBuf>,
    /// What the features are [default: pixels for 8-bit files, else embeddings]
    #[arg(long, value_enum, requires = "features")]
    kind: Option<Interpretation>,
    /// One line per feature row: track, frame [, first, last] [, video]
    #[arg(long, value_name = "CSV")]
    pub rows: Option<PathBuf>,
}

pub struct ViewFiles {
    pub matrices: Vec<Matrix>,
    pub kind: FeatureKind,
    /// The shape of one row in the first file, such as the height and width of a crop.
    pub row_shape: Vec<usize>,
}

/// What `--rows` says. Each column may be absent.
#[derive(Default)]
pub struct Timing {
    pub count: Option<usize>,
    pub tracks: Option<Vec<usize>>,
    pub frames: Option<Vec<i64>>,
    pub spans: Option<Vec<(i64, i64)>>,
}

impl FeatureArgs {
    pub fn views(&self) -> Result<ViewFiles> {
        let files = self.features.iter().map(|path| read_features(path)).collect::<Result<Vec<_>, _>>()?;
        for (file, path) in files.iter().zip(&self.features) {
            let (first, name, other) = (&files[0], self.features[0].display(), path.display());
            ensure!(file.rows == first.rows, "{name} has {} rows, but {other} has {}", first.rows, file.rows);
            ensure!(
                self.kind.is_some() || file.eight_bit == first.eight_bit,
                "only one of {name} and {other} holds 8-bit values: say with --kind what they both are"
            );
        }
        let kind = match self.kind {
            Some(Interpretation::Pixels) => FeatureKind::Pixels,
            Some(Interpretation::Raw) => FeatureKind::Raw,
            None if files.iter().any(|file| file.eight_bit) => FeatureKind::Pixels,
            None | Some(Interpretation::Embeddings) => FeatureKind::Embeddings,
        };
        if self.kind.is_none() {
            // Unit length would leave a point on a line only its sign, and one on a plane only its angle.
            ensure!(
                files.iter().all(|file| file.columns > 3),
                "features of up to 3 columns are hardly embeddings or pixels: give --kind raw, or say which"
            );
        }
        let row_shape = files.first().map(|file| file.row_shape.clone()).unwrap_or_default();
        let matrices = files.into_iter().map(|file| Matrix::new(file.values, file.columns));
        Ok(ViewFiles { matrices: matrices.collect::<Result<_, _>>()?, kind, row_shape })
    }

    /// Reads `--rows`, which must have `expected` lines if that is known.
    pub fn timing(&self, expected: Option<usize>) -> Result<Timing> {
        let Some(path) = &self.rows else { return Ok(Timing::default()) };
        let table = Table::read(path, &["track|frame"])?;
        ensure!(!table.is_empty(), "{} has no rows", path.display());
        if let Some(rows) = expected {
            ensure!(
                table.len() == rows,
                "{} has {} rows, but the features have {rows}",
                path.display(),
                table.len()
            );
        }
        let [track, frame, first, last, video] =
            ["track", "frame", "first", "last", "video"].map(|name| table.optional_column(name));
        let (track, frame, first, last, video) = (track?, frame?, first?, last?, video?);
        ensure!(
            first.is_some() == last.is_some(),
            "{} needs both first and last, or neither",
            path.display()
        );

        let (mut videos, mut track_numbers) = (HashMap::new(), HashMap::new());
        let (mut tracks, mut frames, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        for row in table.rows() {
            let film = number(&mut videos, video.map(|video| row.text(video)));
            let moment = |column| {
                Ok::<_, anyhow::Error>(
                    film as i64 * FRAMES_PER_VIDEO + i64::from(row.integer::<u32>(column)?),
                )
            };
            // A blank, or the -1 of MOT files, is a face without a track.
            let name = row.filled(track).map(|track| row.text(track)).filter(|&name| name != "-1");
            tracks.push(number(&mut track_numbers, (film, name.ok_or(row.line()))));
            frames.extend(frame.map(moment).transpose()?);
            if let Some((first, last)) = first.zip(last) {
                let span = (moment(first)?, moment(last)?);
                let inside = frames.last().copied().unwrap_or(span.0);
                ensure!(
                    (span.0..=span.1).contains(&inside),
                    row.error("first to last must span the row's frame")
                );
                spans.push(span);
            }
        }
        let (tracks, frames, spans) = (track.map(|_| tracks), frame.map(|_| frames), first.map(|_| spans));
        Ok(Timing { count: Some(table.len()), tracks, frames, spans })
    }
}

/// Numbers keys from 0 in order of first appearance.
fn number<Key: Eq + Hash>(numbers: &mut HashMap<Key, usize>, key: Key) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

/// Names as classes. Spellings that differ by case or spacing are one name, shown as first written.
#[derive(Default)]
pub struct Classes {
    pub names: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Classes {
    /// `None` for a blank.
    pub fn of(&mut self, name: &str) -> Option<usize> {
        let class = number(&mut self.numbers, Some(name_key(name)).filter(|key| !key.is_empty())?);
        if class == self.names.len() {
            self.names.push(tidy_name(name));
        }
        Some(class)
    }
}

/// A cell that holds a row's number, below `rows`.
pub fn row_number(row: Row, column: Column, rows: usize) -> Result<usize> {
    let number: usize = row.integer(column)?;
    ensure!(number < rows, row.error(format!("there is no row {number}: the {rows} rows count from 0")));
    Ok(number)
}

/// A table of pairs of rows, with its two columns. Without a header, its columns are a, b and weight.
pub fn pair_table(path: &Path) -> Result<(Table, [Column; 2])> {
    const ENDS: [&str; 2] = ["a|source|from|row1|i", "b|target|to|row2|j"];
    let bare = || Table::read_numbers(path, &["a", "b", "weight"]).ok().filter(|table| !table.is_empty());
    let table = Table::read(path, &ENDS).or_else(|no_header| bare().ok_or(no_header))?;
    let columns = [table.column(ENDS[0])?, table.column(ENDS[1])?];
    Ok((table, columns))
}
