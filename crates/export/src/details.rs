//! What is known of a person besides the name, as the formats hold it.

use castlist_project::Person;
use castlist_tables::tidy_name;
use serde_json::{Value, json};

use crate::attributes;

/// A person's identifier, note and attributes, for formats that have a field for each.
pub(crate) fn fields(person: &Person) -> Vec<(String, String)> {
    let mut fields =
        vec![("identifier".into(), tidy_name(&person.identifier)), ("note".into(), tidy_name(&person.note))];
    let reserved = ["identifier", "note"].map(String::from);
    fields.extend(
        attributes::of(person).map(|(name, value)| (attributes::heading(name, &reserved), tidy_name(value))),
    );
    fields.retain(|(_, value)| !value.is_empty());
    fields
}

/// The same on one line, for formats that have one free field.
pub(crate) fn details(person: &Person) -> String {
    let own = [&person.identifier, &person.note].map(|text| tidy_name(text));
    let attributes = attributes::of(person).map(|(name, value)| tidy_name(&format!("{name}: {value}")));
    own.into_iter().filter(|text| !text.is_empty()).chain(attributes).collect::<Vec<_>>().join("; ")
}

/// The same as a JSON object.
pub(crate) fn details_json(person: &Person) -> Value {
    json!({"identifier": person.identifier, "note": person.note, "attributes": Value::from_iter(attributes::of(person))})
}

/// One object with the fields of two.
pub(crate) fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}
