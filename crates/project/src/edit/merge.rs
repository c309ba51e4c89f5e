//! Giving one person's faces to another.

use std::collections::HashSet;

use crate::draft::Draft;
use crate::{Claim, Person, PersonId, Result};
use castlist_store::facts::Fact;

impl Draft<'_> {
    pub(super) fn move_faces(&mut self, from: PersonId, into: PersonId) {
        // "Not the one" on a face that is the other told the two apart, which this takes back.
        let ours = |person| person == from || person == into;
        let mut void = HashSet::new();
        for placed in &self.project.answers.placed {
            let named =
                || self.about(placed.track).any(|other| matches!(other.claim, Claim::Is(id) if ours(id)));
            if matches!(placed.claim, Claim::IsNot(id) if ours(id)) && named() {
                void.insert(placed.fact);
            }
        }
        for (&id, fact) in &self.project.facts {
            if void.contains(&id) {
                self.remove(id);
            } else if fact.person() == Some(from)
                && let Some(moved) = fact.moved_to(into)
            {
                self.remove(id);
                self.add(moved);
            }
        }
    }

    pub(super) fn merge_people(&mut self, from: &Person, into: &Person) -> Result<()> {
        self.move_faces(from.id, into.id);
        for (&id, fact) in self.project.facts.iter().filter(|(_, fact)| fact.person() == Some(from.id)) {
            self.remove(id);
            if let Fact::Person(Person { id: gone, .. }) | Fact::Merged { from: gone, .. } = *fact {
                self.add(Fact::Merged { from: gone, into: into.id });
            }
        }
        self.merge_details(from, into)
    }
}
