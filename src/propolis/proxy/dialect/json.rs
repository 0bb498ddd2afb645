//! Looks into JSON of any shape, since a bee can send what it likes.
//! Nothing here panics on a missing field or a wrong type.

use serde_json::Value;

use crate::base::json::TOO_DEEP;

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// True for no list at all, and false for anything else that is not a list.
pub(super) fn all_of(list: &Value, holds: impl Fn(&Value) -> bool) -> bool {
    list.is_null() || list.as_array().is_some_and(|list| list.iter().all(holds))
}

/// Whether any field, at any depth, is `suspect`. Fields named in `opaque` are a tool's own data.
/// What is too deep to have been read is suspect.
pub(super) fn any_field(value: &Value, opaque: &[&str], suspect: &dyn Fn(&str, &Value) -> bool) -> bool {
    match value {
        Value::Array(list) => list.iter().any(|item| any_field(item, opaque, suspect)),
        Value::Object(fields) => fields.iter().any(|(name, value)| {
            name == TOO_DEEP
                || suspect(name, value)
                || (!opaque.contains(&name.as_str()) && any_field(value, opaque, suspect))
        }),
        _ => false,
    }
}

pub(super) fn has_any(body: &Value, names: &[&str]) -> bool {
    names.iter().any(|name| !body[name].is_null())
}
