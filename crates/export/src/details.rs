//! What is known of a person besides the name, as the formats hold it.

use castlist_project::Person;
use castlist_tables::tidy_name;
use serde_json::{Value, json};

/// A person's identifier, note and attributes, for formats that have a field for each.
pub(crate) fn fields(person: &Person) -> impl Iterator<Item = (&str, String)> {
    let attributes = person.attributes.iter().map(|(name, value)| (name.as_str(), value));
    let all = [("identifier", &person.identifier), ("note", &person.note)].into_iter().chain(attributes);
    all.map(|(name, value)| (name, tidy_name(value))).filter(|(_, value)| !value.is_empty())
}

/// The same on one line, for formats that have one free field.
pub(crate) fn details(person: &Person) -> String {
    let phrase = |(name, value): (&str, String)| match name {
        "identifier" | "note" => value,
        _ => format!("{name}: {value}"),
    };
    fields(person).map(phrase).collect::<Vec<_>>().join("; ")
}

/// The same as JSON, added to an object.
pub(crate) fn with_details(mut object: Value, person: &Person) -> Value {
    object["identifier"] = json!(person.identifier);
    object["note"] = json!(person.note);
    object["attributes"] = json!(person.attributes);
    object
}
