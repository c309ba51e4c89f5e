//! Results with their spread, as a table.

use castlist_tables::safe_cell;

/// The repeats of one series at one place. A series without places is a level line, or a row of a ranking.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    pub series: String,
    pub x: Option<f64>,
    /// Never empty.
    pub samples: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub mean: f64,
    /// The sample standard deviation; 0 of a single repeat.
    pub deviation: f64,
    pub least: f64,
    pub most: f64,
}

impl Point {
    pub fn spread(&self) -> Spread {
        let (samples, count) = (self.samples.iter().copied(), self.samples.len() as f64);
        let mean = samples.clone().sum::<f64>() / count;
        let squares: f64 = samples.clone().map(|sample| (sample - mean).powi(2)).sum();
        Spread {
            mean,
            deviation: (squares / (count - 1.0).max(1.0)).sqrt(),
            least: samples.clone().fold(f64::INFINITY, f64::min),
            most: samples.fold(f64::NEG_INFINITY, f64::max),
        }
    }
}

/// A column's heading, and the words on its axis.
pub(crate) type Axis = (&'static str, &'static str);

pub(crate) const ACCURACY: Axis = ("accuracy", "Unlabelled rows named rightly (%)");

/// One table and its plot.
#[derive(Clone, Debug, PartialEq)]
pub struct Figure {
    /// The files' name, without its extension.
    pub name: String,
    pub title: String,
    /// `None` for a ranking.
    pub(crate) x: Option<Axis>,
    pub(crate) y: Axis,
    pub(crate) logarithmic: bool,
    pub points: Vec<Point>,
}

impl Figure {
    pub(crate) fn new(name: impl Into<String>, title: impl Into<String>, x: Option<Axis>, y: Axis) -> Self {
        Self { name: name.into(), title: title.into(), x, y, logarithmic: false, points: Vec::new() }
    }

    pub(crate) fn logarithmic(self) -> Self {
        Self { logarithmic: true, ..self }
    }

    /// Adds repeats to a point, which is made if it is new.
    pub(crate) fn add(&mut self, series: &str, x: Option<f64>, samples: impl IntoIterator<Item = f64>) {
        for sample in samples {
            match self.points.iter_mut().find(|point| point.series == series && point.x == x) {
                Some(point) => point.samples.push(sample),
                None => self.points.push(Point { series: series.into(), x, samples: vec![sample] }),
            }
        }
    }

    /// The points of each series by rising `x`, with the series in the order they were added.
    pub fn series(&self) -> Vec<Vec<&Point>> {
        let mut all: Vec<Vec<&Point>> = Vec::new();
        for point in &self.points {
            match all.iter_mut().find(|series| series[0].series == point.series) {
                Some(series) => series.push(point),
                None => all.push(vec![point]),
            }
        }
        all.iter_mut()
            .for_each(|series| series.sort_by(|a, b| a.x.unwrap_or(0.0).total_cmp(&b.x.unwrap_or(0.0))));
        all
    }

    /// Whether this is a ranking, with one value for each series.
    pub fn is_ranking(&self) -> bool {
        self.x.is_none()
    }

    pub(crate) fn table(&self) -> Vec<Vec<String>> {
        let headings = ["series"]
            .into_iter()
            .chain(self.x.map(|x| x.0))
            .chain([self.y.0, "std", "min", "max", "repeats"]);
        let mut table = vec![headings.map(String::from).collect()];
        for point in self.series().into_iter().flatten() {
            let Spread { mean, deviation, least, most } = point.spread();
            let mut row = vec![safe_cell(&point.series).into_owned()];
            row.extend(self.x.map(|_| point.x.map_or(String::new(), |x| x.to_string())));
            row.extend([mean, deviation, least, most].map(|value| format!("{value:.5}")));
            row.push(point.samples.len().to_string());
            table.push(row);
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_gives_the_mean_and_spread_of_each_point() {
        let mut figure = Figure::new("name", "Title", Some(("band", "Band")), ACCURACY);
        figure.add("b", Some(0.2), [1.0, 3.0]);
        figure.add("b", Some(0.1), [4.0]);
        figure.add("b", Some(0.2), [5.0]);
        let rows: Vec<String> = figure.table().iter().map(|row| row.join(",")).collect();
        assert_eq!(rows[0], "series,band,accuracy,std,min,max,repeats");
        assert_eq!(
            rows[1..],
            ["b,0.1,4.00000,0.00000,4.00000,4.00000,1", "b,0.2,3.00000,2.00000,1.00000,5.00000,3"]
        );
    }
}
