//! Holds a file to its tool's keys and types. An unknown key is ignored, and one wrong type costs
//! the whole file.

use serde_json::Value;

use self::Shape::{Anything, Block, Checked, Flag, List, Number, Object, Text, Word};
use super::file::File;
use crate::backend::Scope;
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
    /// With any keys.
    Object,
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
    /// Most keys at the top have nothing to do with confinement.
    pub has_unrelated_keys: bool,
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
        match keys.iter().find(|(known, _)| *known == name) {
            Some((_, shape)) => self.check_value(file, &key, value, shape)?,
            None => self.report_unknown(file, block, &key, name, keys),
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

    fn report_unknown(&self, file: &File, block: &str, key: &str, name: &str, keys: Keys) {
        let right_block = self
            .blocks
            .iter()
            .find(|(_, keys)| keys.iter().any(|(own, _)| *own == name));
        let may_be_unrelated = block.is_empty() && self.has_unrelated_keys;
        let related = keys
            .iter()
            .filter(|(_, shape)| !may_be_unrelated || matches!(shape, Block { .. }));
        let meant = closest(name, &related.map(|(name, _)| *name).collect::<Vec<_>>());
        match (right_block, meant) {
            (Some((right_block, _)), _) => file.passes_over(
                key,
                format!("this key is ignored here; it belongs in `{right_block}`"),
            ),
            (None, Some(meant)) => file.passes_over(
                key,
                format!("this key is unknown, and ignored; did you mean `{meant}`?"),
            ),
            (None, None) if may_be_unrelated => {}
            (None, None) => file.passes_over(key, "this key is unknown, and ignored"),
        }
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
        Object | Block { .. } => "an object".to_owned(),
    }
}
