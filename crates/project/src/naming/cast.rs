//! The cast in figures, for which no track need be loaded.

use std::collections::HashMap;

use castlist_archive::Tally;

use super::observations::PORTRAITS;
use crate::names::tally;
use crate::{PersonId, Project, Result};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cast {
    /// By falling screen time: who it is if they have a name, and how many of their tracks the user has named.
    pub roles: Vec<(Option<PersonId>, Tally, usize)>,
    /// How many more unnamed there are, with the least screen time. None once all films are loaded.
    pub left_out: usize,
    /// The summed lengths of the tracks that have a name, and of all that are not ignored.
    pub named_seconds: f64,
    pub face_seconds: f64,
    /// How many answers meet no face.
    pub lost_answers: usize,
}

impl Project {
    pub fn cast(&self) -> Result<Cast> {
        if self.loaded.is_none() {
            return self.cast_of_tracks();
        }
        self.with_archives(|kept| {
            let mut cast = Cast { lost_answers: kept.lost, ..Cast::default() };
            let mut named: HashMap<usize, (Tally, usize)> = HashMap::new();
            for one in &kept.archives {
                let totals = one.archive.totals();
                (cast.left_out, cast.face_seconds) =
                    (cast.left_out + totals.left_out, cast.face_seconds + totals.seconds);
                for (class, tally) in totals.people {
                    match class {
                        Some(class) => named.entry(class).or_default().0 += tally,
                        None => cast.roles.push((None, tally, 0)),
                    }
                }
                for (_, class) in
                    one.answers.labels.iter().filter(|label| one.archive.locate(label.0).0 != PORTRAITS)
                {
                    named.entry(*class).or_default().1 += 1;
                }
            }
            let named = named
                .into_iter()
                .map(|(class, (tally, confirmed))| (Some(PersonId(class as u32)), tally, confirmed));
            cast.roles.extend(named);
            cast.roles.sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds).then(a.0.cmp(&b.0)));
            cast.named_seconds =
                cast.roles.iter().filter(|role| role.0.is_some()).map(|role| role.1.track_seconds).sum();
            Ok(cast)
        })
    }

    fn cast_of_tracks(&self) -> Result<Cast> {
        let (names, tracks) = (self.names()?, self.tracks());
        let roles = names.cast.iter().map(|role| {
            let confirmed = role.tracks.iter().filter(|&&track| names.verdicts[track].confirmed).count();
            (role.who.person(), tally(role.tracks.iter().map(|&track| &tracks[track])), confirmed)
        });
        let (named_seconds, face_seconds) = (names.named_seconds, names.face_seconds);
        Ok(Cast {
            roles: roles.collect(),
            left_out: 0,
            named_seconds,
            face_seconds,
            lost_answers: self.lost_answers().len(),
        })
    }
}
