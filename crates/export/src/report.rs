//! One HTML page that needs nothing else: portraits, screen time, timelines and who appears with whom.

use std::collections::BTreeMap;
use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use castlist_project::{Appearance, Person, Project, Role, Who, counted, moment};
use castlist_tables::clock;
use quick_xml::escape::escape;

use crate::details::details;
use crate::error::Result;
use crate::pairs::pairs;
use crate::selection::{FilmView, Selection, colour_of};
use crate::text::{COLOURS, Decimals};

const MAX_UNNAMED: usize = 14;
const MAX_PAIRS: usize = 20;
const GREY: &str = "--colour:#8b93a0";

struct CastMember<'a> {
    person: &'a Person,
    seconds: f64,
    appearances: usize,
    /// The part of `seconds` whose name is not inferred.
    confirmed: f64,
}

pub(crate) fn write(selection: &Selection, out: &mut dyn Write) -> Result<()> {
    let mut members = BTreeMap::new();
    for part in selection.films.iter().flat_map(|film| &film.parts) {
        let member = members.entry(part.person.id).or_insert(CastMember {
            person: part.person,
            seconds: 0.0,
            appearances: 0,
            confirmed: 0.0,
        });
        member.seconds += part.seconds;
        member.appearances += part.appearances.len();
    }
    for film in &selection.films {
        for named in film.tracks.iter().filter(|named| named.verdict.confirmed) {
            if let Some(member) = named.person.and_then(|person| members.get_mut(&person.id)) {
                member.confirmed += film.seconds([named])?;
            }
        }
    }
    let mut cast: Vec<_> = members.into_values().collect();
    cast.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let length = selection.films.iter().map(|film| film.scanned.end).sum::<f64>();

    let title = escape(selection.title());
    writeln!(
        out,
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta name=viewport content='width=device-width, initial-scale=1'>\n\
         <meta http-equiv=Content-Security-Policy \
         content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
         <title>{title}: who is on screen</title>\n<style>\n{}</style>\n<h1>{title}</h1>\n\
         <p>{}, {} long, with {}.</p>",
        include_str!("report.css"),
        counted(selection.films.len(), "film"),
        clock(length),
        counted(cast.len(), "name"),
    )?;
    if !cast.is_empty() {
        portraits(selection.project, &cast, out)?;
        screen_time(&cast, length, out)?;
        audited(selection, out)?;
        writeln!(out, "<h2>Timeline</h2>")?;
        for film in selection.films.iter().filter(|film| !film.parts.is_empty()) {
            if selection.films.len() > 1 {
                writeln!(out, "<h3>{}</h3>", escape(film.title()))?;
            }
            timeline(film, out)?;
        }
        together(selection, out)?;
    }
    unnamed(selection, out)?;
    writeln!(
        out,
        "<footer>Made with castlist. A name is confirmed where an answer gave it, and inferred everywhere else. \
         Screen time counts the frames in which {}; an appearance bridges absences of up to {} s.</footer>\n</html>",
        if selection.options.faces_only { "the face is seen" } else { "the person is seen, from any side" },
        selection.options.bridging.gap
    )?;
    Ok(())
}

fn colour(person: &Person) -> String {
    format!("--colour:#{:06x}", COLOURS[colour_of(person.id, COLOURS.len())])
}

/// `bdi` keeps a right-to-left name from reordering its neighbours.
fn name(person: &Person) -> String {
    format!("<bdi>{}</bdi>", escape(&person.name))
}

fn picture(project: &Project, role: Option<&Role>) -> Result<String> {
    let jpeg = role.map(|role| project.thumbnail(&project.tracks()[role.portrait], 0)).transpose()?.flatten();
    Ok(jpeg.map_or("<div class=blank></div>".into(), |jpeg| {
        format!("<img alt='' src='data:image/jpeg;base64,{}'>", BASE64_STANDARD.encode(jpeg))
    }))
}

fn portraits(project: &Project, cast: &[CastMember], out: &mut dyn Write) -> Result<()> {
    writeln!(out, "<h2>Cast</h2>\n<ul>")?;
    for &CastMember { person, seconds, appearances, confirmed } in cast {
        writeln!(
            out,
            "<li style='{}'>{}<b>{}</b><small>{}, {}</small><small>{}</small><small dir=auto>{}</small></li>",
            colour(person),
            picture(project, project.names()?.role(Who::Person(person.id)))?,
            name(person),
            clock(seconds),
            counted(appearances, "appearance"),
            match (100.0 * confirmed / seconds).round() {
                _ if seconds == 0.0 => "seen only in the audit".into(),
                _ if confirmed == 0.0 => "inferred".into(),
                100.0.. => "confirmed".into(),
                share => format!("{}% confirmed, the rest inferred", share.max(1.0)),
            },
            escape(details(person)),
        )?;
    }
    Ok(writeln!(out, "</ul>")?)
}

fn bar(out: &mut dyn Write, label: &str, colour: &str, share: f64, figures: &[String]) -> Result<()> {
    let width = Decimals(100.0 * share, 2);
    write!(
        out,
        "<tr style='{colour}'><th scope=row>{label}<td><div class=bar style='width:{width}%'></div>"
    )?;
    figures.iter().try_for_each(|figure| write!(out, "<td class=figure>{figure}"))?;
    Ok(writeln!(out)?)
}

fn screen_time(cast: &[CastMember], length: f64, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "<h2>Screen time</h2>\n<table>")?;
    for &CastMember { person, seconds, .. } in cast {
        let figures = [clock(seconds), format!("{:.1}%", 100.0 * seconds / length)];
        bar(out, &name(person), &colour(person), seconds / cast[0].seconds.max(f64::MIN_POSITIVE), &figures)?;
    }
    Ok(writeln!(out, "</table>")?)
}

/// The audit's estimates, film by film, each with its interval drawn across the film's length.
fn audited(selection: &Selection, out: &mut dyn Write) -> Result<()> {
    let Some(audit) = &selection.audit else { return Ok(()) };
    for film in &selection.films {
        let estimates = film
            .parts
            .iter()
            .filter_map(|part| Some((part.person, audit.estimate(film.scanned.id, &[part.person.id])?)));
        let estimates = Vec::from_iter(estimates);
        let Some(frames) = estimates.iter().map(|(_, estimate)| estimate.frames).max() else { continue };
        writeln!(
            out,
            "<h3>{}, corrected by an audit of {}</h3>\n<table class=audit>\n<tr><th><td>\
             <td class=figure>Measured<td class=figure>Estimate<td class=figure colspan=2>95% interval",
            escape(film.title()),
            counted(frames as usize, "frame"),
        )?;
        for (person, it) in estimates {
            let [left, width] =
                [it.low, it.high - it.low].map(|seconds| Decimals(100.0 * seconds / film.scanned.end, 2));
            let [measured, seconds, low, high] = [it.measured, it.seconds, it.low, it.high].map(moment);
            writeln!(
                out,
                "<tr style='{}'><th scope=row>{}<td><div class=bar style='margin-left:{left}%;width:{width}%'></div>\
                 <td class=figure>{measured}<td class=figure>{seconds}<td class=figure colspan=2>{low} to {high}",
                colour(person),
                name(person),
            )?;
        }
        writeln!(out, "</table>")?;
    }
    Ok(())
}

fn timeline(film: &FilmView, out: &mut dyn Write) -> Result<()> {
    let length = film.scanned.end;
    writeln!(out, "<table>")?;
    for part in &film.parts {
        write!(
            out,
            "<tr style='{}'><th scope=row>{}<td><svg viewBox='0 0 {} 1' preserveAspectRatio=none role=img \
             aria-label='{}'>",
            colour(part.person),
            name(part.person),
            Decimals(length, 3),
            counted(part.appearances.len(), "appearance"),
        )?;
        for &Appearance { start, end, .. } in &part.appearances {
            let (x, width, start, end) =
                (Decimals(start, 3), Decimals(end - start, 3), clock(start), clock(end));
            write!(out, "<rect x='{x}' width='{width}' height='1'><title>{start} to {end}</title></rect>")?;
        }
        writeln!(out, "</svg>")?;
    }
    let steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600].map(f64::from);
    let step =
        steps.into_iter().find(|step| length / step <= 8.0).unwrap_or((length / 28_800.0).ceil() * 3600.0);
    write!(out, "<tr><th><td><div class=axis>")?;
    for time in (0..).map(|tick| f64::from(tick) * step).take_while(|&time| time < 0.95 * length) {
        write!(out, "<span style='left:{}%'>{}</span>", Decimals(100.0 * time / length, 2), clock(time))?;
    }
    writeln!(out, "</div>\n</table>")?;
    for span in &film.scanned.missing {
        writeln!(out, "<p>{} to {} could not be decoded.</p>", clock(span.start), clock(span.end))?;
    }
    if !film.scanned.complete {
        writeln!(out, "<p>The scan stopped at {}.</p>", clock(length))?;
    }
    Ok(())
}

fn together(selection: &Selection, out: &mut dyn Write) -> Result<()> {
    let mut shared = BTreeMap::new();
    for pair in selection.films.iter().flat_map(pairs).filter(|pair| pair.seconds > 0.0) {
        let [one, other] = pair.parts.map(|part| part.person);
        shared.entry((one.id.min(other.id), one.id.max(other.id))).or_insert((one, other, 0.0)).2 +=
            pair.seconds;
    }
    let mut pairs: Vec<(&Person, &Person, f64)> = shared.into_values().collect();
    pairs.sort_by(|a, b| b.2.total_cmp(&a.2));
    if let Some(&(.., longest)) = pairs.first() {
        writeln!(out, "<h2>In the same frame</h2>\n<table>")?;
        for &(one, other, seconds) in pairs.iter().take(MAX_PAIRS) {
            bar(
                out,
                &format!("{} and {}", name(one), name(other)),
                GREY,
                seconds / longest,
                &[clock(seconds)],
            )?;
        }
        writeln!(out, "</table>")?;
    }
    Ok(())
}

fn unnamed(selection: &Selection, out: &mut dyn Write) -> Result<()> {
    let mut groups = BTreeMap::<Who, f64>::new();
    for film in &selection.films {
        for named in film.tracks.iter().filter(|named| matches!(named.verdict.who, Who::Group(_))) {
            *groups.entry(named.verdict.who).or_default() += film.seconds([named])?;
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by(|a, b| b.1.total_cmp(&a.1));
    if !groups.is_empty() {
        writeln!(out, "<h2>Seen most without a name</h2>\n<ul style='{GREY}'>")?;
        for &(who, seconds) in groups.iter().take(MAX_UNNAMED) {
            let picture = picture(selection.project, selection.project.names()?.role(who))?;
            writeln!(out, "<li>{picture}<small>{}</small></li>", clock(seconds))?;
        }
        writeln!(out, "</ul>")?;
    }
    Ok(())
}
