//! What the user has said, as it is stored. The JSON form of these types is part of the file format.

use serde::{Deserialize, Serialize};

use crate::{Anchor, Person, PersonId};

/// Later facts have larger ids.
pub(crate) type FactId = i64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fact {
    Person(Person),
    Answer {
        at: Anchor,
        claim: Claim,
    },
    Portrait {
        sample: i64,
        person: PersonId,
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
    pub(crate) fn person(&self) -> Option<PersonId> {
        match self {
            Self::Person(person) => Some(person.id),
            Self::Answer { claim, .. } => claim.person(),
            Self::Portrait { person, .. } => Some(*person),
            Self::Method(_) => None,
        }
    }

    pub(crate) fn sample(&self) -> Option<i64> {
        match *self {
            Self::Answer { claim: Claim::Drawn(sample), .. } | Self::Portrait { sample, .. } => Some(sample),
            _ => None,
        }
    }
}
