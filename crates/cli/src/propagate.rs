//! `castlist propagate`: any method on the user's own features or graph.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use castlist_graph::active::Rule;
use castlist_graph::{Algorithm, Data, Labels, Matrix, Method, Propagation, Sparse};
use castlist_tables::{Table, safe_cell, write_whole};
use clap::Args;

use crate::feature_files::{Classes, FeatureArgs, pair_table, row_number};
use crate::output::remark;

/// The most rows of a graph, so that a mistyped number cannot exhaust the memory.
const MAX_GRAPH_ROWS: usize = 20_000_000;

#[derive(Args)]
pub struct Propagate {
    #[command(flatten)]
    input: FeatureArgs,
    /// A ready graph in place of features: a, b [, weight], with rows counted from 0
    #[arg(long, value_name = "CSV", conflicts_with = "features", required_unless_present_any = ["features", "list"])]
    graph: Option<PathBuf>,
    /// The graph's number of rows [default: the lines of --rows, or up to the highest row used]
    #[arg(long, value_name = "N", requires = "graph", conflicts_with = "rows")]
    nodes: Option<usize>,
    /// The known names: row, name, with rows counted from 0
    #[arg(long, value_name = "CSV", required_unless_present_any = ["questions", "list"])]
    labels: Option<PathBuf>,
    /// More pairs of rows that are one person: a, b
    #[arg(long, value_name = "CSV")]
    must_links: Option<PathBuf>,
    /// More pairs of rows that are two people: a, b
    #[arg(long, value_name = "CSV")]
    cannot_links: Option<PathBuf>,
    /// NAME or NAME:PARAMETER=VALUE,... [default: auto, or lgc on a graph]
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// Set one of the method's parameters; repeat it for more
    #[arg(long = "set", value_name = "PARAMETER=VALUE")]
    settings: Vec<String>,
    /// `paper` keeps to the stereo paper's text wherever it speaks
    #[arg(long, value_name = "NAME")]
    preset: Option<String>,
    /// For a row per frame: use the first of a track under 20 rows, else every tenth, as the paper does
    #[arg(long, requires = "rows", conflicts_with_all = ["graph", "questions"])]
    sample_tracks: bool,
    /// List the methods or, with --method, that method's parameters
    #[arg(long)]
    list: bool,
    /// Where to write row, name, confidence [default: standard output]
    #[arg(long, short, value_name = "CSV")]
    output: Option<PathBuf>,
    /// Also write every row's score for every name
    #[arg(long, value_name = "CSV", requires = "labels")]
    scores: Option<PathBuf>,
    /// Also write the rows that are best labelled next
    #[arg(long, value_name = "CSV")]
    questions: Option<PathBuf>,
    /// How many questions [default: 5% of the rows]
    #[arg(long, value_name = "N", requires = "questions")]
    count: Option<usize>,
    /// clp, uncertainty, v-optimal, sigma-optimal, model-change, random or auto [default: suits the method]
    #[arg(long, value_name = "NAME", requires = "questions")]
    rule: Option<String>,
    /// Seeds the choice of questions
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Replace a file that is no earlier result
    #[arg(long)]
    force: bool,
}

impl Propagate {
    pub fn run(self) -> Result<()> {
        let method = self.method()?;
        if self.list {
            return Ok(list(self.method.is_some().then_some(&method))?);
        }
        self.spare_inputs()?;
        let rule = match &self.rule {
            Some(rule) => rule.parse()?,
            None if method.is_auto() => Rule::Auto,
            None if self.graph.is_some() => Rule::Uncertainty,
            None => Rule::Clp,
        };
        let features = self.input.views()?;
        let feature_rows = features.matrices.first().map(Matrix::len);
        let timing = self.input.timing(feature_rows)?;
        let known_rows = feature_rows.or(timing.count).or(self.nodes);
        ensure!(
            self.nodes.is_none_or(|nodes| nodes <= MAX_GRAPH_ROWS),
            "--nodes must be at most {MAX_GRAPH_ROWS}"
        );
        let limit = known_rows.unwrap_or(MAX_GRAPH_ROWS);

        let edges = read_edges(self.graph.as_deref(), limit)?;
        ensure!(self.graph.is_none() || !edges.is_empty(), "the graph has no edges");
        let ends = |path: &Option<PathBuf>| -> Result<Vec<_>> {
            Ok(read_edges(path.as_deref(), limit)?.into_iter().map(|(a, b, _)| (a, b)).collect())
        };
        let (must_links, cannot_links) = (ends(&self.must_links)?, ends(&self.cannot_links)?);
        let (mut given, names) = read_labels(self.labels.as_deref(), limit)?;
        ensure!(self.questions.is_some() || !names.is_empty(), "the labels name no row");
        let pairs =
            edges.iter().map(|&(a, b, _)| (a, b)).chain(must_links.iter().chain(&cannot_links).copied());
        let rows =
            known_rows.unwrap_or_else(|| pairs.map(|(a, b)| a.max(b) + 1).fold(given.len(), usize::max));
        given.resize(rows, None);
        if let Some((a, b)) = cannot_links.iter().find(|&&(a, b)| given[a].is_some() && given[a] == given[b])
        {
            bail!("rows {a} and {b} have the same label, but are cannot-linked");
        }

        let graph =
            self.graph.as_ref().map(|_| Sparse::from_edges(rows, edges.iter().copied())).transpose()?;
        let views: Vec<_> = features.matrices.iter().map(Matrix::view).collect();
        let data = Data {
            views: &views,
            kind: features.kind,
            graph: graph.as_ref(),
            tracks: timing.tracks.as_deref(),
            frames: timing.frames.as_deref(),
            spans: timing.spans.as_deref(),
            must_links: &must_links,
            cannot_links: &cannot_links,
        };
        let labels = Labels { classes: names.len(), given: &given, denied: &[] };
        if self.sample_tracks {
            return self.write(&method, &method.propagate_sampled(&data, &labels)?, &names);
        }
        let prepared = method.prepare(&data)?;
        let wanted = self.labels.is_some() || self.output.is_some();
        let result = wanted.then(|| prepared.propagate(&labels)).transpose()?;
        if let Some(path) = &self.questions {
            let chosen =
                prepared.choose(rule, &labels, self.count.unwrap_or(rows.div_ceil(20)), self.seed)?;
            write_whole(path, |out| {
                writeln!(out, "row,name")?;
                chosen.iter().try_for_each(|row| writeln!(out, "{row},"))
            })?;
        }
        result.map_or(Ok(()), |result| self.write(&method, &result, &names))
    }

    fn write(&self, method: &Method, result: &Propagation, names: &[String]) -> Result<()> {
        if let Some(path) = &self.scores {
            write_whole(path, |out| write_scores(out, result, names))?;
        }
        match self.output.as_deref().filter(|&path| path != Path::new("-")) {
            Some(path) => write_whole(path, |out| write_names(out, result, names))?,
            None => write_names(&mut io::stdout().lock(), result, names)?,
        }
        if (self.must_links.is_some() || self.cannot_links.is_some()) && !method.uses_links() {
            remark(format!("warning: {method} ignores links; add --set decode=true, or use cmlpp-clp"));
        }
        report(method, result);
        Ok(())
    }

    fn method(&self) -> Result<Method> {
        let default = if self.graph.is_some() { "lgc" } else { "auto" };
        let mut method: Method = self.method.as_deref().unwrap_or(default).parse()?;
        if let Some(preset) = &self.preset {
            method.set("preset", preset)?;
        }
        self.settings.iter().try_for_each(|settings| method.set_all(settings))?;
        Ok(method)
    }

    fn spare_inputs(&self) -> Result<()> {
        let tables = [&self.input.rows, &self.graph, &self.labels, &self.must_links, &self.cannot_links];
        let inputs = self.input.features.iter().chain(tables.into_iter().flatten());
        let mut used: Vec<PathBuf> = inputs.filter_map(|path| path.canonicalize().ok()).collect();
        for output in [&self.output, &self.scores, &self.questions].into_iter().flatten() {
            let place = output.canonicalize().or_else(|_| std::path::absolute(output))?;
            ensure!(
                !used.contains(&place),
                "{} would be overwritten: this command also uses it",
                output.display()
            );
            if output != Path::new("-") {
                castlist_export::check_output(output, self.force)?;
            }
            used.push(place);
        }
        Ok(())
    }
}

fn read_edges(path: Option<&Path>, rows: usize) -> Result<Vec<(usize, usize, f64)>> {
    let Some(path) = path else { return Ok(Vec::new()) };
    let (table, [a, b]) = pair_table(path)?;
    let weight = table.optional_column("weight")?;
    let weight = table.rows().find_map(|row| row.filled(weight));
    let edges = table.rows().map(|row| {
        let weight = weight.map_or(Ok(1.0), |weight| row.number(weight))?;
        ensure!(
            weight >= 0.0,
            row.error("a weight must be at least 0; use --cannot-links to keep rows apart")
        );
        Ok((row_number(row, a, rows)?, row_number(row, b, rows)?, weight))
    });
    edges.collect()
}

/// Each row's class, up to the last labelled row, and each class's name.
fn read_labels(path: Option<&Path>, rows: usize) -> Result<(Vec<Option<usize>>, Vec<String>)> {
    const HEADINGS: [&str; 2] = ["row|node", "name|person|label"];
    let (mut given, mut classes) = (Vec::new(), Classes::default());
    if let Some(path) = path {
        let table = Table::read(path, &HEADINGS)?;
        let (number, name) = (table.column(HEADINGS[0])?, table.column(HEADINGS[1])?);
        for line in table.rows() {
            let row = row_number(line, number, rows)?;
            let Some(class) = classes.of(line.text(name)) else { continue };
            given.resize(given.len().max(row + 1), None);
            if let Some(other) = given[row].replace(class).filter(|&other| other != class) {
                let (first, second) = (&classes.names[other], &classes.names[class]);
                bail!(
                    line.error(format!("contradictory labels: row {row} is both {first:?} and {second:?}"))
                );
            }
        }
    }
    Ok((given, classes.names))
}

fn write_names(out: &mut dyn Write, result: &Propagation, names: &[String]) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    table.write_record(["row", "name", "confidence"])?;
    for (row, (class, confidence)) in result.classes.iter().zip(&result.confidences).enumerate() {
        let name = safe_cell(class.map_or("", |class| &names[class]));
        table.write_record([&row.to_string(), name.as_ref(), &format!("{confidence:.4}")])?;
    }
    table.flush()
}

fn write_scores(out: &mut dyn Write, result: &Propagation, names: &[String]) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(out);
    let headings = ["row"].into_iter().chain(names.iter().map(String::as_str));
    table.write_record(
        headings.chain(result.dummy.as_ref().map(|_| "(none)")).map(|text| safe_cell(text).into_owned()),
    )?;
    for row in 0..result.classes.len() {
        let scores = (0..names.len()).map(|class| result.score(row, class));
        let scores = scores.chain(result.dummy.as_ref().map(|dummy| dummy[row]));
        table.write_record([row.to_string()].into_iter().chain(scores.map(|score| format!("{score:e}"))))?;
    }
    table.flush()
}

fn report(method: &Method, result: &Propagation) {
    let (rows, named) = (result.classes.len(), result.classes.iter().flatten().count());
    let mut summary = format!("{method}: {named} of {rows} rows named, {} unknown", rows - named);
    if result.view_weights.len() > 1 && !method.is_auto() {
        let weights: Vec<String> = result.view_weights.iter().map(|weight| format!("{weight:.3}")).collect();
        summary += &format!("; view weights {}", weights.join("/"));
    }
    remark(summary);
    if !result.convergence.converged {
        let (iterations, residual) = (result.convergence.iterations, result.convergence.residual);
        remark(format!(
            "warning: the solver did not converge in {iterations} iterations (residual {residual:.1e}); \
             raise max_iterations or tolerance with --set"
        ));
    }
}

fn list(method: Option<&Method>) -> io::Result<()> {
    let mut out = io::stdout().lock();
    let Some(method) = method else {
        return Algorithm::ALL
            .iter()
            .try_for_each(|each| writeln!(out, "{:<13} {}", each.name(), each.summary()));
    };
    writeln!(out, "{}: {}", method.algorithm().name(), method.algorithm().summary())?;
    for parameter in method.parameters() {
        let setting = format!("{}={}", parameter.name, parameter.value);
        writeln!(out, "  {setting:<24} {}\n  {:<24} ({})", parameter.help, "", parameter.rule)?;
    }
    Ok(())
}
