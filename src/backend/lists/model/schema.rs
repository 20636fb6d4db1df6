//! Holds a file to its tool's keys and types. One wrong type costs the whole file. The tool ignores
//! a key that it does not have, but another version may have it, so its effect is unknown.

use serde_json::Value;

use self::Shape::{
    Anything, Block, Checked, Flag, List, Number, Object, Text, TextOr, Unmodelled, Word,
};
use super::file::File;
use crate::backend::Scope;
use crate::backend::keys::{Names, UNKNOWN, UNMODELLED};
use crate::diagnostic::{closest, one_of};

pub type Keys = &'static [(&'static str, Shape)];

pub enum Shape {
    Anything,
    Flag,
    Number,
    Text,
    Word(&'static [&'static str]),
    /// What passes a test, and the words for it.
    Checked(fn(&Value) -> bool, &'static str),
    List(&'static Shape),
    TextOr(&'static Shape),
    /// With any keys, none of which bears on access.
    Object,
    /// It bears on access in a way that no list can show, unless it is false, empty, or the first
    /// of its words.
    Unmodelled(&'static Shape),
    /// An object whose keys are known.
    Block {
        keys: Keys,
        required: &'static [&'static str],
    },
}

pub const fn block(keys: Keys) -> Shape {
    block_requiring(keys, &[])
}

pub const fn block_requiring(keys: Keys, required: &'static [&'static str]) -> Shape {
    Block { keys, required }
}

pub const TEXTS: Shape = List(&Text);
pub const VARIABLE: Shape = Checked(
    |name| name.as_str().is_some_and(is_variable),
    "the exact name of one variable",
);

pub struct Schema {
    pub top: Shape,
    /// Where a key that stands in the wrong block may belong.
    pub blocks: &'static [(&'static str, Keys)],
    /// Further keys at the top, which have no bearing on access.
    pub harmless: &'static [(Names, Shape)],
}

impl Schema {
    pub fn check(&self, file: &File) -> Result<(), String> {
        if !file.settings.is_object() {
            return Err("it must hold one object".to_owned());
        }
        self.check_value(file, "", file.settings, &self.top)
    }

    fn check_value(
        &self,
        file: &File,
        key: &str,
        value: &Value,
        shape: &Shape,
    ) -> Result<(), String> {
        match (shape, value) {
            (Anything, _) | (Flag, Value::Bool(_)) | (Number, Value::Number(_)) => Ok(()),
            (Text, Value::String(_)) | (Object, Value::Object(_)) => Ok(()),
            (Checked(passes, _), _) if passes(value) => Ok(()),
            (Word(words), Value::String(word)) if words.contains(&word.as_str()) => Ok(()),
            (List(Text), Value::Array(items)) if items.iter().all(Value::is_string) => Ok(()),
            (List(Checked(passes, _)), Value::Array(items)) if items.iter().all(passes) => Ok(()),
            (TextOr(_), Value::String(_)) => Ok(()),
            (TextOr(shape), _) => self.check_value(file, key, value, shape),
            (Unmodelled(shape), _) => {
                if !file.ignores(key) && !changes_nothing(shape, value) {
                    file.unknown(key, UNMODELLED);
                }
                self.check_value(file, key, value, shape)
            }
            (List(shape), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.check_value(file, &format!("{key}[{index}]"), item, shape)?;
                }
                Ok(())
            }
            (Block { keys, required }, Value::Object(object)) => {
                match required.iter().find(|name| !object.contains_key(**name)) {
                    Some(name) if key.is_empty() => return Err(format!("it needs a `{name}`")),
                    Some(name) => return Err(format!("`{key}` needs a `{name}`")),
                    None => {}
                }
                for (name, value) in object {
                    self.check_key(file, key, name, value, keys)?;
                }
                Ok(())
            }
            _ => Err(format!("`{key}` must be {}", describe(shape))),
        }
    }

    fn check_key(
        &self,
        file: &File,
        block: &str,
        name: &str,
        value: &Value,
        keys: Keys,
    ) -> Result<(), String> {
        let key = if block.is_empty() {
            name.to_owned()
        } else {
            format!("{block}.{name}")
        };
        match self.shape_of(name, keys, block.is_empty()) {
            Some(shape) => self.check_value(file, &key, value, shape)?,
            None if is_comment(name) => {}
            None => self.report_unknown(file, &key, name, keys),
        }
        if file.ignores(&key) {
            let scope = if file.scope == Scope::Project {
                "a project's"
            } else {
                "any but managed"
            };
            file.remark(&key, format!("this key is ignored in {scope} settings"));
        }
        Ok(())
    }

    fn shape_of(&self, name: &str, keys: Keys, is_at_the_top: bool) -> Option<&'static Shape> {
        if let Some((_, shape)) = keys.iter().find(|(known, _)| *known == name) {
            return Some(shape);
        }
        let mut harmless = self.harmless.iter().filter(|_| is_at_the_top);
        harmless.find_map(|(names, shape)| names.has(name).then_some(shape))
    }

    fn report_unknown(&self, file: &File, key: &str, name: &str, keys: Keys) {
        let right_block = self
            .blocks
            .iter()
            .find(|(_, keys)| keys.iter().any(|(own, _)| *own == name));
        let meant = closest(name, &Vec::from_iter(keys.iter().map(|(name, _)| *name)));
        let hint = match (right_block, meant) {
            (Some((right_block, _)), _) => format!(" here; it belongs in `{right_block}`"),
            (None, Some(meant)) => format!("; did you mean `{meant}`?"),
            (None, None) => String::new(),
        };
        file.unknown(key, format!("{UNKNOWN}{hint}"));
    }

    /// Whether a dotted key is accounted for. The items of a list have no name of their own.
    #[cfg(test)]
    pub fn knows(&self, key: &str) -> bool {
        let mut shape = &self.top;
        for (depth, name) in key.split('.').enumerate() {
            while let List(inner) | TextOr(inner) = shape {
                shape = inner;
            }
            let Block { keys, .. } = shape else {
                return matches!(shape, Anything | Object | Checked(..) | Unmodelled(_));
            };
            match self.shape_of(name, keys, depth == 0) {
                Some(inner) => shape = inner,
                None => return false,
            }
        }
        true
    }
}

/// JSON has no comments, so people write keys such as `_note` and `//`.
fn is_comment(name: &str) -> bool {
    name.starts_with(['_', '/', '#']) || name == "$comment"
}

fn changes_nothing(shape: &Shape, value: &Value) -> bool {
    match (shape, value) {
        (Word([usual, ..]), _) => value == usual,
        (_, Value::Array(items)) => items.is_empty(),
        _ => value == false,
    }
}

fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn describe(shape: &Shape) -> String {
    match shape {
        Anything => "anything".to_owned(),
        Flag => "true or false".to_owned(),
        Number => "a number".to_owned(),
        Text => "a string".to_owned(),
        Checked(_, words) => (*words).to_owned(),
        Word(words) => one_of(words.iter().map(|word| format!("`{word}`"))),
        List(_) => "a list".to_owned(),
        TextOr(shape) => format!("a string, or {}", describe(shape)),
        Unmodelled(shape) => describe(shape),
        Object | Block { .. } => "an object".to_owned(),
    }
}
