//! What the user has said, as it is stored. The JSON form of these types is part of the file format.

use serde::{Deserialize, Serialize};

use crate::{Anchor, FilmId, Person, PersonId};

/// Later facts have larger ids.
pub type FactId = i64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Person(Person),
    Answer {
        at: Anchor,
        claim: Claim,
    },
    Portrait {
        sample: i64,
        person: PersonId,
    },
    /// A name that is set aside while its face is ignored.
    Suspended {
        at: Anchor,
        person: PersonId,
    },
    /// Who a person that is gone has become.
    Merged {
        from: PersonId,
        into: PersonId,
    },
    /// Another project's answer, which disagreed with one of ours and has no effect.
    Disputed {
        at: Anchor,
        claim: Claim,
    },
    /// A frame of the audit, at the time that it appears.
    Audit {
        film: FilmId,
        time: f64,
        mark: AuditMark,
    },
    /// The naming method and its parameters, spelled as on the command line.
    Method(String),
}

/// What an answer says of the face at its anchor.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Is(PersonId),
    IsNot(PersonId),
    Ignore,
    /// The same person as the other face, even if both are in one frame.
    Same(Anchor),
    Different(Anchor),
    /// From this frame on, the track follows someone else.
    Split,
    /// There is a face here, which the scan missed. The number is that of its stored picture.
    Drawn(i64),
    /// Do not ask about this face again.
    Skipped,
}

/// What is known of an audited frame. Each person has a fact of their own, which goes where they go.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuditMark {
    Drawn,
    /// The user has checked it for everyone up to this id.
    Checked(PersonId),
    /// The user saw this person in it.
    Seen(PersonId),
    /// The project had this person in it when it was checked.
    Predicted(PersonId),
}

impl Claim {
    pub fn person(self) -> Option<PersonId> {
        match self {
            Self::Is(person) | Self::IsNot(person) => Some(person),
            _ => None,
        }
    }

    /// The second face of a pairwise answer.
    pub fn other(self) -> Option<Anchor> {
        match self {
            Self::Same(other) | Self::Different(other) => Some(other),
            _ => None,
        }
    }
}

impl Fact {
    pub fn person(&self) -> Option<PersonId> {
        match self {
            Self::Person(person) => Some(person.id),
            Self::Answer { claim, .. } | Self::Disputed { claim, .. } => claim.person(),
            Self::Audit { mark: AuditMark::Seen(person) | AuditMark::Predicted(person), .. } => Some(*person),
            Self::Portrait { person, .. } | Self::Suspended { person, .. } => Some(*person),
            Self::Merged { into, .. } => Some(*into),
            Self::Audit { .. } | Self::Method(_) => None,
        }
    }

    /// The same, said of `person` in place of its own. `None` for what says who a person is.
    pub fn moved_to(&self, person: PersonId) -> Option<Self> {
        let mut fact = self.clone();
        match &mut fact {
            Self::Answer { claim: Claim::Is(own) | Claim::IsNot(own), .. }
            | Self::Disputed { claim: Claim::Is(own) | Claim::IsNot(own), .. }
            | Self::Audit { mark: AuditMark::Seen(own) | AuditMark::Predicted(own), .. }
            | Self::Portrait { person: own, .. }
            | Self::Suspended { person: own, .. } => *own = person,
            _ => return None,
        }
        Some(fact)
    }

    /// The faces that it speaks of.
    pub fn anchors(&self) -> impl Iterator<Item = Anchor> + use<> {
        let anchors = match *self {
            Self::Answer { at, claim } | Self::Disputed { at, claim } => [Some(at), claim.other()],
            Self::Suspended { at, .. } => [Some(at), None],
            _ => [None; 2],
        };
        anchors.into_iter().flatten()
    }

    /// Whether it speaks of a place in the film.
    pub fn is_in(&self, id: FilmId) -> bool {
        matches!(*self, Self::Audit { film, .. } if film == id) || self.anchors().any(|at| at.film == id)
    }

    pub fn sample(&self) -> Option<i64> {
        match *self {
            Self::Answer { claim: Claim::Drawn(sample), .. } | Self::Portrait { sample, .. } => Some(sample),
            _ => None,
        }
    }
}
