//! Figures and matrices as SVG.

use std::collections::BTreeSet;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::ranged1d::{AsRangedCoord, ValueFormatter};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::{Error, Figure, Point, Result};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;

const FONT: &str = "sans-serif";
const GRID: RGBColor = RGBColor(225, 225, 225);
/// Okabe and Ito's colours, which stay distinct to colour-blind readers, with grey for their yellow.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(140, 140, 140),
];
/// Cells along each side of a matrix's picture.
const MATRIX_CELLS: usize = 200;

fn canvas(size: (u32, u32), title: &str, draw: impl FnOnce(&Area) -> Drawn) -> Result<String> {
    let mut svg = String::new();
    let paint = |whole: Area| {
        whole.fill(&WHITE)?;
        draw(&whole.margin(10, 0, 0, 0).titled(title, (FONT, 22))?)?;
        whole.present()
    };
    paint(SVGBackend::with_string(&mut svg, size).into_drawing_area())
        .map_err(|error| Error::Plot(error.to_string()))?;
    Ok(svg)
}

pub(crate) fn figure(figure: &Figure) -> Result<String> {
    if figure.is_ranking() {
        return canvas((860, 110 + 24 * figure.points.len() as u32), &figure.title, |area| {
            ranking(area, figure)
        });
    }
    let ends = figure.points.iter().flat_map(|point| whisker(point, figure.logarithmic));
    canvas((920, 500), &figure.title, |area| match figure.logarithmic {
        true => {
            let span = padded(ends.map(f64::ln));
            lines(area, figure, (span.start.exp()..span.end.exp()).log_scale())
        }
        false => lines(area, figure, padded(ends)),
    })
}

/// One standard deviation either side of the mean, or the whole range where that could fall below 0.
fn whisker(point: &Point, logarithmic: bool) -> [f64; 2] {
    let spread = point.spread();
    match logarithmic {
        true => [spread.least.max(1e-9), spread.most.max(1e-9)],
        false => [spread.mean - spread.deviation, spread.mean + spread.deviation],
    }
}

fn padded(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
    let margin = if high - low > 1e-9 { 0.05 * (high - low) } else { 0.5 };
    low - margin..high + margin
}

fn tick(value: &f64) -> String {
    ((value * 1e6).round() / 1e6 + 0.0).to_string()
}

fn lines<Y>(area: &Area, figure: &Figure, range: Y) -> Drawn
where
    Y: AsRangedCoord<Value = f64>,
    Y::CoordDescType: ValueFormatter<f64>,
{
    let (plot, legend) = area.split_horizontally(660);
    let across = padded(figure.points.iter().filter_map(|point| point.x));
    let mut chart = (ChartBuilder::on(&plot).margin(12).x_label_area_size(45).y_label_area_size(65))
        .build_cartesian_2d(across.clone(), range)?;
    (chart.configure_mesh().light_line_style(TRANSPARENT).bold_line_style(GRID).label_style((FONT, 15)))
        .x_desc(figure.x.map_or("", |x| x.1))
        .y_desc(figure.y.1)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .draw()?;
    let beside = TextStyle::from((FONT, 16)).pos(Pos::new(HPos::Left, VPos::Center));
    for (number, series) in figure.series().into_iter().enumerate() {
        let colour = COLOURS[number % COLOURS.len()];
        let (stroke, height) = (colour.stroke_width(2), 24 + 24 * number as i32);
        let key = [(0, height), (28, height)];
        legend.draw_text(&series[0].series, &beside, (36, height))?;
        if series[0].x.is_none() {
            let level = series[0].spread().mean;
            chart.draw_series(DashedLineSeries::new(
                [(across.start, level), (across.end, level)],
                8,
                5,
                stroke,
            ))?;
            legend.draw(&plotters::element::DashedPathElement::new(key, 8, 5, stroke))?;
            continue;
        }
        let placed = series
            .iter()
            .map(|point| (point.x.unwrap_or(0.0), point.spread().mean, whisker(point, figure.logarithmic)));
        chart.draw_series(LineSeries::new(placed.clone().map(|(x, mean, _)| (x, mean)), stroke))?;
        chart
            .draw_series(placed.map(|(x, mean, [low, high])| {
                ErrorBar::new_vertical(x, low, mean, high, colour.filled(), 6)
            }))?;
        legend.draw(&PathElement::new(key, stroke))?;
    }
    Ok(())
}

/// One row per series: its name, its mean with a whisker, and the figures in words.
fn ranking(area: &Area, figure: &Figure) -> Drawn {
    let across = padded(figure.points.iter().flat_map(|point| whisker(point, false)));
    let plot = area.margin(6, 6, 270, 130);
    let down = figure.points.len() as f64 - 0.5..-0.5;
    let mut chart = ChartBuilder::on(&plot).x_label_area_size(45).build_cartesian_2d(across.clone(), down)?;
    (chart.configure_mesh().disable_y_mesh().light_line_style(TRANSPARENT).bold_line_style(GRID))
        .label_style((FONT, 15))
        .x_desc(figure.y.1)
        .x_label_formatter(&tick)
        .draw()?;
    let style = |side| TextStyle::from((FONT, 16)).pos(Pos::new(side, VPos::Center));
    for (place, point) in figure.points.iter().enumerate() {
        let (y, spread, [low, high]) = (place as f64, point.spread(), whisker(point, false));
        let (left, right) = ((across.start, y), (across.end, y));
        chart.draw_series(LineSeries::new([left, right], GRID))?;
        chart.draw_series([ErrorBar::new_horizontal(y, low, spread.mean, high, COLOURS[0].filled(), 8)])?;
        let figures = format!("{:.1} ± {:.1}", spread.mean, spread.deviation);
        for (text, at, shift, side) in
            [(&point.series, left, -10, HPos::Right), (&figures, right, 10, HPos::Left)]
        {
            let ((x, y), origin) = (chart.backend_coord(&at), area.get_base_pixel());
            area.draw_text(text, &style(side), (x - origin.0 + shift, y - origin.1))?;
        }
    }
    Ok(())
}

/// Square matrices of `size` rows side by side, each a caption and the places of its entries.
pub(crate) fn matrices(title: &str, size: usize, panels: &[(String, Vec<(usize, usize)>)]) -> Result<String> {
    canvas((500 * panels.len() as u32, 540), title, |area| {
        for (panel, (caption, entries)) in area.split_evenly((1, panels.len())).iter().zip(panels) {
            let side = size as f64;
            let mut chart = (ChartBuilder::on(panel).caption(caption, (FONT, 17)).margin(12))
                .x_label_area_size(45)
                .y_label_area_size(65)
                .build_cartesian_2d(0.0..side, side..0.0)?;
            (chart.configure_mesh().disable_mesh().label_style((FONT, 15)).x_labels(6).y_labels(6))
                .x_desc("Rows in time order")
                .x_label_formatter(&tick)
                .y_label_formatter(&tick)
                .draw()?;
            let count = MATRIX_CELLS.min(size);
            let cells: BTreeSet<_> =
                entries.iter().map(|&(a, b)| (a * count / size, b * count / size)).collect();
            let corner =
                |a: usize, b: usize| (b as f64 * side / count as f64, a as f64 * side / count as f64);
            let square = |&(a, b): &(usize, usize)| {
                Rectangle::new([corner(a, b), corner(a + 1, b + 1)], COLOURS[0].filled())
            };
            chart.draw_series(cells.iter().map(square))?;
        }
        Ok(())
    })
}
