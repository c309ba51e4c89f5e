//! Choosing which rows to label next.

use std::str::FromStr;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::decode::margin;
use crate::neighbours::kmeans;
use crate::rows::squared_distance;
use crate::{Error, Labels, Matrix, Prepared, Result, Rows, interrupt};

/// The variance of a label's noise, added to `C_jj`.
const LABEL_NOISE: f64 = 0.01;
/// The fewest candidates whose columns of `C` are solved for.
const SHORTLIST: usize = 256;
/// Columns of `C` only rank the candidates, so they need few digits.
const RANKING_TOLERANCE: f64 = 1e-3;
/// The most entries of `C` held at once.
const MAX_CELLS: usize = 200_000_000;
const MAX_LLOYD_ROUNDS: usize = 30;

/// A way of choosing. `C` is the inverse of the method's system, conditioned on the labelled rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Random,
    /// The stereo paper's choice: the row nearest the centre of each k-means cluster.
    Clp,
    /// The smallest gap between the two best classes; unknown rows first.
    Uncertainty,
    /// The largest fall in the trace of `C`.
    VOptimal,
    /// The largest fall in the sum of `C`.
    SigmaOptimal,
    /// Uncertainty times the change that a label would make.
    ModelChange,
    /// The questions of the method `auto`.
    Auto,
}

impl Rule {
    pub const ALL: [Self; 7] = [
        Self::Random,
        Self::Clp,
        Self::Uncertainty,
        Self::VOptimal,
        Self::SigmaOptimal,
        Self::ModelChange,
        Self::Auto,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "random",
            Self::Clp => "clp",
            Self::Uncertainty => "uncertainty",
            Self::VOptimal => "v-optimal",
            Self::SigmaOptimal => "sigma-optimal",
            Self::ModelChange => "model-change",
            Self::Auto => "auto",
        }
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wanted = text.trim().to_lowercase().replace('_', "-");
        let names = || format!("one of {}", Self::ALL.map(Self::name).join(", "));
        let found = Self::ALL.into_iter().find(|rule| rule.name() == wanted);
        found.ok_or_else(|| Error::parameter("rule", names(), format!("{text:?}")))
    }
}

impl Prepared {
    /// Up to `count` unlabelled rows to ask about, best first.
    pub fn choose(&self, rule: Rule, labels: &Labels, count: usize, seed: u64) -> Result<Vec<usize>> {
        labels.check(self.constraints.component_of.len())?;
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut open: Vec<usize> =
            (0..labels.given.len()).filter(|&row| labels.given[row].is_none()).collect();
        let count = count.min(open.len());
        let unsuited = |rule: &str| Error::Input(format!("the rule {rule}, which {} lacks", self.method));
        match rule {
            _ if count == 0 => open.clear(),
            Rule::Random => open.shuffle(&mut random),
            Rule::Clp if self.views().is_empty() => return Err(unsuited("clp needs features row by row")),
            Rule::Clp => open = central_rows(self.joined_views().view(), labels.given, count, &mut random)?,
            Rule::Uncertainty => {
                let doubts = self.doubts(labels)?;
                open.sort_by(|&a, &b| doubts[b].total_cmp(&doubts[a]));
            }
            Rule::Auto => {
                let by_track =
                    self.by_track.as_ref().ok_or_else(|| unsuited("auto needs auto's own tracks"))?;
                let questions = by_track.name(labels)?.questions;
                let tracks = questions.iter().map(|question| &by_track.tracks[question.track]);
                open = tracks
                    .map(|rows| rows[rows.len() / 2])
                    .filter(|&row| labels.given[row].is_none())
                    .collect();
            }
            _ if !self.method.takes("solver") => {
                return Err(unsuited(&format!("{} needs the system of LGC or MLPP-CLP", rule.name())));
            }
            _ => open = self.reduce_variance(rule, labels, open, count, &mut random)?,
        }
        open.truncate(count);
        Ok(open)
    }

    /// One less the gap between a row's two best shares of its scores; 2 for an unknown row.
    fn doubts(&self, labels: &Labels) -> Result<Vec<f64>> {
        let result = self.propagate(labels)?;
        let doubt = |row: usize| {
            result.classes[row]?;
            if result.scores.is_empty() {
                return Some(1.0 - result.confidences[row]);
            }
            let scores = result.scores.row(row);
            let sum: f32 = scores.iter().map(|score| score.abs()).sum();
            (sum > 0.0).then(|| 1.0 - margin(scores.iter().copied()) / sum)
        };
        Ok((0..labels.given.len()).map(|row| doubt(row).map_or(2.0, f64::from)).collect())
    }

    fn reduce_variance(
        &self,
        rule: Rule,
        labels: &Labels,
        mut open: Vec<usize>,
        count: usize,
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<usize>> {
        let system = self.with_graph(labels, |graph| self.system(graph))?;
        let rows = system.size();
        let labelled: Vec<usize> = labels.labelled().map(|(row, _)| row).collect();
        let listed = SHORTLIST.max(4 * count).min(open.len());
        if rows * (labelled.len() + listed) > MAX_CELLS {
            let limit = MAX_CELLS / (labelled.len() + listed);
            return Err(Error::TooManyRows {
                what: "this rule, with so many labels and questions,",
                limit,
                rows,
            });
        }
        let mut stopping = self.method.values.stopping();
        if !self.method.is_set("tolerance") {
            stopping.tolerance = RANKING_TOLERANCE;
        }
        let inverse_times = |mut columns: Matrix| -> Result<Mat<f64>> {
            if !system.solve(&mut columns, stopping)?.converged {
                return Err(Error::Numerical(
                    "the solve behind the choice of questions did not converge".into(),
                ));
            }
            Ok(Mat::from_fn(rows, columns.width(), |row, at| columns.row(row)[at].into()))
        };
        let columns_of =
            |of: &[usize]| inverse_times(Matrix::from_fn(rows, of.len(), |row, at| f32::from(row == of[at])));
        let mut known = if labelled.is_empty() { Mat::zeros(rows, 0) } else { columns_of(&labelled)? };
        // The rank-one updates of all the labelled rows at once: C becomes C - known known'.
        let among = Mat::from_fn(labelled.len(), labelled.len(), |a, b| known[(labelled[a], b)]);
        let factor = crate::eigen::cholesky(crate::eigen::with_ridge(among, LABEL_NOISE).as_ref())?;
        factor.solve_lower_triangular_in_place(known.as_mut().transpose_mut());

        let doubts = if rule == Rule::ModelChange { self.doubts(labels)? } else { Vec::new() };
        if listed < open.len() {
            let promise = if rule == Rule::ModelChange {
                doubts.clone()
            } else {
                let sums = inverse_times(Matrix::from_fn(rows, 1, |_, _| 1.0))?;
                (sums - &known * (known.transpose() * Mat::<f64>::ones(rows, 1))).col_as_slice(0).to_vec()
            };
            // The most promising rows lie close together, so half of the list is drawn from the rest.
            open.sort_by(|&a, &b| promise[b].total_cmp(&promise[a]));
            open[listed / 2..].shuffle(random);
            open.truncate(listed);
            open.sort_unstable();
        }
        let at_open = Mat::from_fn(listed, known.ncols(), |at, label| known[(open[at], label)]);
        let mut columns = columns_of(&open)? - &known * at_open.transpose();
        let mut chosen = Vec::new();
        while chosen.len() < count {
            interrupt::check()?;
            let gain = |at: usize| gain(rule, columns.as_ref(), at, open[at], &doubts);
            let gains = (0..listed).filter(|&at| !chosen.contains(&open[at])).map(|at| (at, gain(at)));
            let Some((best, _)) = gains.reduce(|best, next| if next.1 > best.1 { next } else { best }) else {
                break;
            };
            let (column, variance) =
                (columns.col(best).to_owned(), LABEL_NOISE + columns[(open[best], best)]);
            let at_open = Mat::from_fn(1, listed, |_, at| column[open[at]]);
            matmul(&mut columns, Accum::Add, column.as_mat(), &at_open, -variance.recip(), Par::rayon(0));
            chosen.push(open[best]);
        }
        Ok(chosen)
    }
}

/// What labelling `row`, whose column of `C` is `columns.col(at)`, is worth.
fn gain(rule: Rule, columns: MatRef<f64>, at: usize, row: usize, doubts: &[f64]) -> f64 {
    let column = columns.col(at);
    let worth = match rule {
        Rule::SigmaOptimal => column.sum().powi(2),
        Rule::ModelChange => doubts[row] * column.norm_l2(),
        _ => column.squared_norm_l2(),
    };
    worth / (LABEL_NOISE + column[row])
}

/// One cluster per label, given or wanted. Gives the central rows of those without a label, largest first.
fn central_rows(
    rows: Rows,
    given: &[Option<usize>],
    count: usize,
    random: &mut ChaCha8Rng,
) -> Result<Vec<usize>> {
    let mut centres = seed_centres(rows, count + given.iter().flatten().count(), random)?;
    let clusters = kmeans(rows, &mut centres, MAX_LLOYD_ROUNDS, |_| None)?;
    let mut open: Vec<_> = clusters.iter().zip(centres.view().iter()).collect();
    open.retain(|(members, _)| members.iter().all(|&row| given[row as usize].is_none()));
    open.sort_by_key(|(members, _)| std::cmp::Reverse(members.len()));
    let central = |(members, centre): (&Vec<u32>, &[f32])| {
        let away = |row: usize| squared_distance(rows.row(row), centre);
        members.iter().map(|&row| row as usize).min_by(|&a, &b| away(a).total_cmp(&away(b)))
    };
    Ok(open.into_iter().filter_map(central).collect())
}

/// k-means++. Gives fewer centres if there are fewer distinct rows.
fn seed_centres(rows: Rows, count: usize, random: &mut ChaCha8Rng) -> Result<Matrix> {
    let mut centres = rows.select([random.random_range(0..rows.len())]);
    let mut gaps = vec![f32::MAX; rows.len()];
    while centres.len() < count {
        interrupt::check()?;
        let newest = centres.row(centres.len() - 1);
        let pairs = gaps.par_iter_mut().zip(rows.par_iter()).with_min_len(4096);
        pairs.for_each(|(gap, row)| *gap = gap.min(squared_distance(row, newest)));
        let mut left = random.random::<f64>() * gaps.iter().map(|&gap| f64::from(gap)).sum::<f64>();
        let drawn = gaps.iter().position(|&gap| {
            left -= f64::from(gap);
            left < 0.0
        });
        let Some(row) = drawn else { break };
        centres.push(rows.row(row));
    }
    Ok(centres)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::*;
    use crate::{Data, FeatureKind, Method};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn variance_rules_match_rank_one_updates_of_the_dense_inverse(seed: u64) {
            let film = Footage::new(seed, 1);
            let prepared = film.prepare("mlpp-clp:tolerance=1e-10");
            let doubts = prepared.doubts(&film.labels())?;
            let update = |c: Mat<f64>, row: usize| &c - c.col(row) * c.row(row) / (0.01 + c[(row, row)]);
            for rule in [Rule::VOptimal, Rule::SigmaOptimal, Rule::ModelChange] {
                let mut asked: Vec<usize> = film.labels().labelled().map(|label| label.0).collect();
                let start = inverse(1.05 * identity(ROWS) - dense(prepared.graph().unwrap()));
                let mut c = asked.iter().copied().fold(start, update);
                for row in prepared.choose(rule, &film.labels(), 4, 0)? {
                    let gain = |row: usize| gain(rule, c.as_ref(), row, row, &doubts);
                    let best = (0..ROWS).filter(|row| !asked.contains(row)).map(gain).fold(0.0, f64::max);
                    prop_assert!(!asked.contains(&row) && gain(row) > best * (1.0 - 1e-4));
                    c = update(c, row);
                    asked.push(row);
                }
                prop_assert_eq!(asked.len(), PEOPLE + 4);
            }
        }

        #[test]
        fn clp_asks_for_the_middle_of_each_cluster_that_has_no_label(seed: u64) {
            let features = Matrix::from_fn(15, 1, |row, _| (row / 5 * 1000 + row % 5) as f32);
            let data = Data { views: &[features.view()], kind: FeatureKind::Raw, ..Data::default() };
            let mut given = [None; 15];
            given[5] = Some(0);
            let labels = Labels { classes: 1, given: &given, denied: &[] };
            let mut chosen = "lgc".parse::<Method>()?.prepare(&data)?.choose(Rule::Clp, &labels, 2, seed)?;
            chosen.sort_unstable();
            prop_assert_eq!(chosen, [2, 12]);
        }
    }

    #[test]
    fn uncertainty_asks_first_about_unreached_rows_and_then_the_border() {
        let graph = crate::Sparse::from_edges(6, (1..5).map(|row| (row - 1, row, 1.0))).unwrap();
        let prepared =
            "gfhf".parse::<Method>().unwrap().prepare(&Data { graph: Some(&graph), ..Data::default() });
        let labels = Labels { classes: 2, given: &[Some(0), None, None, None, Some(1), None], denied: &[] };
        assert_eq!(prepared.unwrap().choose(Rule::Uncertainty, &labels, 2, 0), Ok(vec![5, 2]));
    }
}
