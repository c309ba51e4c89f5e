//! `castlist evaluate`: the papers' experiments on the user's own data.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use castlist_evaluate::{Crop, Dataset, Design, Experiment, Study};
use castlist_graph::active::Rule;
use castlist_graph::{FeatureKind, Method};
use castlist_project::{FaceRows, Project, Spot, counted};
use castlist_tables::Table;
use clap::Args;

use crate::feature_files::{Classes, FRAMES_PER_VIDEO, FeatureArgs, row_number};
use crate::output::{remark, say};

const PERSON: &str = "person|name|label";

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    input: FeatureArgs,
    /// A scanned project, in place of features
    #[arg(long, short, value_name = "FILE", conflicts_with_all = ["features", "rows"], required_unless_present = "features")]
    project: Option<PathBuf>,
    /// The true names. For features: [row,] person. For a project: [video,] time, [x, y, [width, height,]] person
    #[arg(long, value_name = "CSV", visible_alias = "labels")]
    truth: PathBuf,
    /// The folder for the tables and plots
    #[arg(long, short, value_name = "DIR", default_value = "evaluation")]
    output: PathBuf,
    /// methods, matrices, band, constraints, stereo, questions or discriminant, with commas [default: all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',', visible_alias = "experiments")]
    experiment: Vec<Experiment>,
    /// A method to compare, as NAME or NAME:PARAMETER=VALUE,...; repeat it for more [default: all]
    #[arg(long, value_name = "NAME")]
    method: Vec<Method>,
    /// Set a parameter of every method that takes it; repeat it for more
    #[arg(long = "set", value_name = "PARAMETER=VALUE", value_delimiter = ',')]
    settings: Vec<String>,
    /// `paper` keeps to the stereo paper's text wherever it speaks
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// Label sets, or splits, behind each figure
    #[arg(long, value_name = "N", default_value_t = Design::default().repeats)]
    repeats: usize,
    /// Seeds every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The share of the rows that is labelled
    #[arg(long, default_value_t = Design::default().share)]
    share: f64,
    /// How the labelled rows are chosen: clp (k-means, as in the paper) or random
    #[arg(long, value_name = "RULE", default_value = "clp")]
    choice: Rule,
    /// The band widths to try, with commas
    #[arg(long, value_name = "SHARES", value_delimiter = ',', default_values_t = Design::default().bands)]
    bands: Vec<f64>,
    /// Training rows per person in the experiment `discriminant` [default: half]
    #[arg(long, value_name = "N")]
    training_rows: Option<usize>,
    /// Rows are crops of this shape, line by line [default: the array's shape; 41x31 for 1,271 pixels]
    #[arg(long, value_name = "HEIGHTxWIDTH")]
    crop: Option<Crop>,
    /// For a row per frame: keep the first of a track under 20 rows, else every tenth, as the paper does
    #[arg(long, requires = "rows")]
    sample_tracks: bool,
    /// Replace a file that is no earlier result
    #[arg(long)]
    force: bool,
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let settings = self.settings()?;
        settings.check()?;
        let mut dataset = match &self.project {
            Some(path) => from_project(&Project::open(path)?, &self.truth)?,
            None => self.read_features()?,
        };
        dataset.crop = self.crop.or(dataset.crop);
        if self.sample_tracks {
            dataset = dataset.sampled();
        }
        let (rows, people) = (dataset.rows(), dataset.rows_by_person().len());
        let study = Study::new(dataset, settings)?;
        std::fs::create_dir_all(&self.output)
            .with_context(|| format!("cannot make the folder {}", self.output.display()))?;
        remark(format!(
            "{rows} rows of {people} people, {} labelled, {} repeats",
            study.budget(),
            self.repeats
        ));

        for experiment in Experiment::ALL {
            if !self.experiment.is_empty() && !self.experiment.contains(&experiment) {
                continue;
            }
            let name = experiment.name();
            let report = experiment.run(&study).with_context(|| format!("in the experiment {name}"))?;
            let figures =
                report.figures.iter().flat_map(|it| ["csv", "svg"].map(|end| format!("{}.{end}", it.name)));
            for file in figures.chain(report.pictures.iter().map(|(name, _)| format!("{name}.svg"))) {
                castlist_export::check_output(&self.output.join(file), self.force)?;
            }
            let files = report.write(&self.output)?;
            report.notes.iter().for_each(|note| remark(format!("{name}: {note}")));
            if !files.is_empty() {
                remark(format!(
                    "{name}: wrote {} in {}",
                    counted(files.len(), "file"),
                    self.output.display()
                ));
            }
            for figure in report.figures.iter().filter(|figure| figure.is_ranking()) {
                say(&figure.title)?;
                for point in &figure.points {
                    let spread = point.spread();
                    say(format!("  {:<26} {:5.1} ± {:.1}", point.series, spread.mean, spread.deviation))?;
                }
            }
        }
        Ok(())
    }

    fn settings(&self) -> Result<Design> {
        let mut parameters: Vec<_> =
            self.preset.iter().map(|preset| ("preset".into(), preset.clone())).collect();
        for setting in &self.settings {
            let (name, value) = setting
                .split_once('=')
                .with_context(|| format!("--set takes PARAMETER=VALUE, not {setting:?}"))?;
            parameters.push((name.trim().to_lowercase().replace('-', "_"), value.into()));
        }
        Ok(Design {
            repeats: self.repeats,
            seed: self.seed,
            share: self.share,
            choice: self.choice,
            methods: if self.method.is_empty() { Design::default().methods } else { self.method.clone() },
            parameters,
            bands: self.bands.clone(),
            training_rows: self.training_rows,
        })
    }

    fn read_features(&self) -> Result<Dataset> {
        let features = self.input.views()?;
        let rows = features.matrices[0].len();
        let timing = self.input.timing(Some(rows))?;
        let table = Table::read(&self.truth, &[PERSON])?;
        let (person, numbers) = (table.column(PERSON)?, table.optional_column("row")?);
        ensure!(
            numbers.is_some() || table.len() == rows,
            "{} names {} rows, but the features have {rows}: to leave some out, add a column `row`",
            self.truth.display(),
            table.len()
        );
        let (mut people, mut classes) = (vec![None; rows], Classes::default());
        for (place, line) in table.rows().enumerate() {
            let row = numbers.map_or(Ok(place), |column| row_number(line, column, rows))?;
            let class = classes.of(line.text(person));
            ensure!(
                people[row].is_none() || people[row] == class,
                line.error(format!("row {row} has two names"))
            );
            people[row] = class;
        }
        let (kind, tracks, frames, spans) = (features.kind, timing.tracks, timing.frames, timing.spans);
        let crop = Crop::from_shape(&features.row_shape).filter(|_| kind == FeatureKind::Pixels);
        Ok(Dataset { views: features.matrices, kind, crop, tracks, frames, spans, people })
    }
}

/// Every described face, with the name that the truth gives its track at the nearest moment.
fn from_project(project: &Project, truth: &Path) -> Result<Dataset> {
    let FaceRows { views, kind, faces } = project.face_rows()?;
    let sightings = true_sightings(project, truth)?;
    let tracks = project.tracks();
    let moment =
        |track: usize, frame: u32| i64::from(tracks[track].film.0) * FRAMES_PER_VIDEO + i64::from(frame);
    let person = |track: usize, frame: u32| {
        sightings[track].iter().min_by_key(|seen| seen.0.abs_diff(frame)).map(|seen| seen.1)
    };
    Ok(Dataset {
        crop: (kind == FeatureKind::Pixels).then_some(Crop::PAPER),
        tracks: Some(faces.iter().map(|&(track, _)| track).collect()),
        frames: Some(faces.iter().map(|&(track, face)| moment(track, face.frame)).collect()),
        spans: Some(
            faces
                .iter()
                .map(|&(at, _)| (moment(at, tracks[at].first), moment(at, tracks[at].last)))
                .collect(),
        ),
        people: faces.iter().map(|&(track, face)| person(track, face.frame)).collect(),
        views,
        kind,
    })
}

/// For each track, the `(frame, class)` of the truth's lines that hit it.
fn true_sightings(project: &Project, truth: &Path) -> Result<Vec<Vec<(u32, usize)>>> {
    let (table, mut finder) = (Table::read(truth, &["time", PERSON])?, project.track_finder());
    let (time, person) = (table.column("time")?, table.column(PERSON)?);
    let [video, x, y, width, height] =
        ["video", "x", "y", "width", "height"].map(|name| table.optional_column(name));
    let (video, x, y, width, height) = (video?, x?, y?, width?, height?);
    let (mut sightings, mut classes, mut missed) =
        (vec![Vec::new(); project.tracks().len()], Classes::default(), 0);
    for line in table.rows() {
        let Some(class) = classes.of(line.text(person)) else { continue };
        let number = |column| line.filled(column).map(|column| line.number(column)).transpose();
        // With a size, x and y are the corner of a box, which may overhang the picture.
        let middle = |start: f64, size: Option<f64>| {
            size.map_or(start, |size| (start + size / 2.0).clamp(0.0, 1.0)) as f32
        };
        let (width, height) = (number(width)?, number(height)?);
        ensure!(
            width.is_none_or(|width| width <= 2.0),
            line.error("boxes are in fractions of the picture, not pixels")
        );
        let point = number(x)?.zip(number(y)?).map(|(x, y)| (middle(x, width), middle(y, height)));
        let video = line.filled(video).map(|video| line.text(video).into());
        match finder.at(&Spot { video, time: line.time(time)?, point }) {
            Ok((track, frame)) => sightings[track].push((frame, class)),
            Err(castlist_project::Error::NoFace(_)) => missed += 1,
            Err(error) => bail!(line.error(error)),
        }
    }
    ensure!(
        sightings.iter().any(|seen| !seen.is_empty()),
        "no line of {} hits a face of the project",
        truth.display()
    );
    if missed > 0 {
        remark(format!(
            "{missed} of the truth's {} lines hit no face of the project, and are left out",
            table.len()
        ));
    }
    Ok(sightings)
}
