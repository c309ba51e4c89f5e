//! From scores to names. The surest tracks choose first, and none takes a name that the rules forbid it.

use rayon::prelude::*;

use super::Naming;
use super::clusters::Clusters;
use super::graph::Graph;
use super::rules::Rules;
use super::scores::{Choice, Choices, Person, probability};

/// Only the user's word has confidence 1.
pub const MOST_CONFIDENT: f32 = 0.99;

struct Decoder<'a> {
    graph: &'a Graph,
    clusters: &'a Clusters,
    rules: &'a Rules<'a>,
    scores: &'a [Choices],
    people: Vec<Option<Person>>,
}

pub fn decode(
    graph: &Graph,
    clusters: &Clusters,
    rules: &Rules,
    scores: &[Choices],
    seconds: &[f32],
) -> Naming {
    let people = rules.labels.iter().map(|label| label.map(Person::Named)).collect();
    let mut decoder = Decoder { graph, clusters, rules, scores, people };
    let given = rules.labels.iter().map(|label| if label.is_some() { 1.0 } else { 0.0 }).collect::<Vec<_>>();
    let mut naming = Naming { confidences: given.clone(), fits: given, ..Naming::default() };
    let anchors = decoder.anchors();

    let open = (0..graph.len()).filter(|&track| rules.labels[track].is_none() && !rules.ignored[track]);
    let mut order: Vec<(f32, usize)> = open.map(|track| (decoder.lead(track), track)).collect();
    order.par_sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let mut alone = clusters.len();
    for (_, track) in order {
        if decoder.people[track].is_some() {
            continue;
        }
        let bundle = rules.bundle(&track);
        let (person, confidence, fit) = match decoder.choose(bundle) {
            Some((choice, chance)) => {
                let cluster = choice.cluster as usize;
                (Person::of(clusters, cluster), chance.min(anchors[cluster]), choice.cosine)
            }
            None if graph.carriers[track] || bundle.len() > 1 => {
                // Others may have joined a track that is alone in its cluster.
                let own = clusters.of(track).filter(|&own| clusters.get(own).members.len() == 1);
                alone += 1;
                let free = own.map(Person::Unnamed).filter(|&person| decoder.allows(bundle, person));
                (free.unwrap_or(Person::Unnamed(alone - 1)), 0.0, 1.0)
            }
            None => continue,
        };
        for &track in bundle {
            decoder.people[track] = Some(person);
            naming.confidences[track] = confidence.min(MOST_CONFIDENT);
            naming.fits[track] = fit.clamp(0.0, 1.0);
        }
    }
    (naming.classes, naming.groups) = number(&decoder.people, alone, seconds);
    naming
}

impl Decoder<'_> {
    /// How far the track's best choice is ahead of the rest.
    fn lead(&self, track: usize) -> f32 {
        let mut odds = self.scores[track].iter().map(|choice| choice.odds);
        odds.next().unwrap_or(0.0) / (1.0 + odds.sum::<f32>())
    }

    /// For each cluster, the chance that its labels belong to it. 0 if it has none.
    fn anchors(&self) -> Vec<f32> {
        let mut anchors = vec![0.0f32; self.clusters.len()];
        for track in (0..self.graph.len()).filter(|&track| self.rules.labels[track].is_some()) {
            let Some(cluster) = self.clusters.of(track) else { continue };
            let compared = self.clusters.compare(self.graph, track, cluster);
            let chance = compared.map_or(1.0, |(cosine, size)| {
                probability(self.graph.strangers.likeness(cosine) - self.graph.likeness_needed(size))
            });
            anchors[cluster] = anchors[cluster].max(chance).max(0.5);
        }
        // The other named clusters owe their names to must-links.
        anchors
            .iter_mut()
            .zip(self.clusters.iter())
            .filter(|(anchor, cluster)| **anchor == 0.0 && cluster.class.is_some())
            .for_each(|(anchor, _)| *anchor = 1.0);
        anchors
    }

    fn allows(&self, bundle: &[usize], person: Person) -> bool {
        bundle.iter().all(|&track| {
            let mut others = self.rules.together(track).chain(self.rules.different(track));
            !matches!(person, Person::Named(class) if self.rules.rejects(track, class))
                && others.all(|other| self.people[other] != Some(person))
        })
    }

    /// The best allowed choice and its chance, if that is better than even.
    fn choose(&self, bundle: &[usize]) -> Option<(Choice, f32)> {
        let person = |choice: &Choice| Person::of(self.clusters, choice.cluster as usize);
        let all = bundle.iter().flat_map(|&track| self.scores[track].iter());
        if bundle.len() > 1 {
            // Must-linked tracks stay together even where none of them resembles anybody.
            let own = bundle.iter().filter_map(|&track| self.clusters.of(track)).map(|own| Choice {
                cluster: own as u32,
                odds: 1.0,
                cosine: 0.0,
            });
            let best = all
                .chain(own)
                .filter(|choice| self.allows(bundle, person(choice)))
                .max_by(|a, b| a.odds.total_cmp(&b.odds))?;
            return (best.odds >= 1.0).then_some((best, best.odds / (1.0 + best.odds)));
        }
        let mut allowed = all.filter(|choice| self.allows(bundle, person(choice)));
        let best = allowed.next()?;
        // Unnamed clusters may be two looks of one person, so only names compete with a track's best group.
        let rivals = allowed
            .filter(|rival| [&best, rival].iter().any(|choice| matches!(person(choice), Person::Named(_))));
        let chance = best.odds / (1.0 + best.odds + rivals.map(|rival| rival.odds).sum::<f32>());
        (chance > 0.5).then_some((best, chance))
    }
}

/// Each track's class, and its group in the order of falling screen time.
fn number(
    people: &[Option<Person>],
    unnamed: usize,
    seconds: &[f32],
) -> (Vec<Option<usize>>, Vec<Option<usize>>) {
    let mut totals: Vec<Option<f64>> = vec![None; unnamed];
    for (person, &seconds) in people.iter().zip(seconds) {
        if let Some(Person::Unnamed(group)) = *person {
            *totals[group].get_or_insert(0.0) += f64::from(seconds);
        }
    }
    let mut order: Vec<(usize, f64)> =
        totals.into_iter().enumerate().filter_map(|(group, total)| Some((group, total?))).collect();
    order.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut ranks = vec![0; unnamed];
    order.iter().enumerate().for_each(|(rank, &(group, _))| ranks[group] = rank);
    let split = |person: &Option<Person>| match *person {
        Some(Person::Named(class)) => (Some(class), None),
        Some(Person::Unnamed(group)) => (None, Some(ranks[group])),
        None => (None, None),
    };
    people.iter().map(split).unzip()
}
