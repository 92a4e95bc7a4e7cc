//! Python's values.

use std::fmt;
use std::rc::Rc;

use super::template::Node;

#[derive(Clone)]
pub enum Value {
    None,
    Bool(bool),
    Int(i64),
    Text(Rc<str>),
    /// Also a tuple or a set. The number is its [`Value::weight`].
    List(Rc<[Value]>, usize),
    /// Its `[key, value]` lists.
    Dict(Rc<[Value]>, usize),
    Macro(Rc<Macro>),
}

pub struct Macro {
    /// Each name, with its `*` or `**`, and its default.
    pub parameters: Vec<(String, Option<Value>)>,
    pub body: Rc<Vec<Node>>,
}

impl Value {
    pub fn text(text: impl Into<Rc<str>>) -> Self {
        Self::Text(text.into())
    }

    pub fn list(items: impl IntoIterator<Item = Value>) -> Self {
        let items: Rc<[Value]> = items.into_iter().collect();
        let weight = items.iter().map(Value::weight).sum::<usize>() + 64;
        Self::List(items, weight)
    }

    pub fn dict(entries: impl IntoIterator<Item = (Value, Value)>) -> Self {
        match Self::list(entries.into_iter().map(|(key, value)| Self::list([key, value]))) {
            Self::List(entries, weight) => Self::Dict(entries, weight),
            other => other,
        }
    }

    /// About how many bytes it takes written out, which bounds the work of any use of it.
    pub fn weight(&self) -> usize {
        match self {
            Self::Text(text) => text.len() + 1,
            Self::List(_, weight) | Self::Dict(_, weight) => *weight,
            _ => 1,
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Self::None => false,
            Self::Bool(value) => *value,
            Self::Int(value) => *value != 0,
            Self::Text(text) => !text.is_empty(),
            Self::List(items, _) | Self::Dict(items, _) => !items.is_empty(),
            Self::Macro(_) => true,
        }
    }

    pub fn int(&self) -> Option<i64> {
        match self {
            Self::Bool(value) => Some(i64::from(*value)),
            Self::Int(value) => Some(*value),
            _ => None,
        }
    }

    /// What a `for` runs over.
    pub fn items(&self) -> Option<Vec<Value>> {
        match self {
            Self::Text(text) => Some(text.chars().map(|letter| Self::text(letter.to_string())).collect()),
            Self::List(items, _) => Some(items.to_vec()),
            Self::Dict(entries, _) => entries.iter().map(|entry| entry.at(&Self::Int(0))).collect(),
            _ => None,
        }
    }

    /// `self[key]`
    pub fn at(&self, key: &Value) -> Option<Value> {
        if let Self::Dict(entries, _) = self {
            return entries.iter().find(|entry| entry.at(&Self::Int(0)).as_ref() == Some(key))?.at(&Self::Int(1));
        }
        let (items, index) = (self.items()?, key.int()?);
        items.get(usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).ok()?).cloned()
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) => true,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a, _), Self::List(b, _)) | (Self::Dict(a, _), Self::Dict(b, _)) => a == b,
            _ => self.int().is_some() && self.int() == other.int(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None | Self::Macro(_) => out.write_str("None"),
            Self::Bool(value) => out.write_str(if *value { "True" } else { "False" }),
            Self::Int(value) => write!(out, "{value}"),
            Self::Text(text) => out.write_str(text),
            Self::List(items, _) | Self::Dict(items, _) => {
                write!(out, "[{}]", items.iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
