//! A JSON or TOML file that can be edited without disturbing the rest of it.

use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde::Serialize;
use serde_json::Value;
use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike};

use crate::backend::Syntax;

const BYTE_ORDER_MARK: &str = "\u{feff}";

enum Tree {
    Json(CstRootNode),
    Toml(DocumentMut),
}

pub struct Document {
    tree: Tree,
    /// What the tree says, kept in step with it.
    pub value: Value,
    has_byte_order_mark: bool,
    has_crlf: bool,
}

impl Document {
    /// The error says what is wrong with the text.
    pub fn parse(text: &str, syntax: Syntax) -> Result<Self, String> {
        let body = text
            .strip_prefix(BYTE_ORDER_MARK)
            .unwrap_or(text)
            .replace("\r\n", "\n");
        let (tree, value) = match syntax {
            Syntax::Json => parse_json(&body)?,
            Syntax::Toml => parse_toml(&body)?,
            Syntax::Lines { .. } => return Err("it is neither JSON nor TOML".to_owned()),
        };
        if !value.is_object() {
            return Err("it holds no object".to_owned());
        }
        Ok(Self {
            tree,
            value,
            has_byte_order_mark: text.starts_with(BYTE_ORDER_MARK),
            has_crlf: text.contains("\r\n"),
        })
    }

    pub fn text(&self) -> String {
        let mut text = match &self.tree {
            Tree::Json(root) => root.to_string(),
            Tree::Toml(root) => root.to_string(),
        };
        if self.has_crlf {
            text = text.replace('\n', "\r\n");
        }
        if self.has_byte_order_mark {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        text
    }

    pub fn get(&self, path: &[String]) -> Option<&Value> {
        path.iter()
            .try_fold(&self.value, |value, key| value.get(key))
    }

    fn get_mut(&mut self, path: &[String]) -> Option<&mut Value> {
        path.iter()
            .try_fold(&mut self.value, |value, key| value.get_mut(key))
    }

    /// Sets a key of an object that exists, or with None removes it.
    pub fn put(&mut self, path: &[String], value: Option<&Value>) -> Option<()> {
        let (key, above) = path.split_last()?;
        match (&mut self.tree, value) {
            (Tree::Json(root), None) => property(&object(root, above)?, key)?.remove(),
            (Tree::Json(root), Some(value)) => set_json(&object(root, above)?, key, json(value)),
            (Tree::Toml(root), None) => remove_toml(table(root, above)?, key)?,
            (Tree::Toml(root), Some(value)) => set_toml(table(root, above)?, key, toml(value)?),
        }
        let object = self.get_mut(above)?.as_object_mut()?;
        match value {
            Some(value) => object.insert(key.clone(), value.clone()),
            None => object.shift_remove(key),
        };
        Some(())
    }

    pub fn add_item(&mut self, path: &[String], item: &Value) -> Option<()> {
        let (key, above) = path.split_last()?;
        match &mut self.tree {
            Tree::Json(root) => {
                let list = property(&object(root, above)?, key)?.array_value()?;
                if list.elements().is_empty() {
                    list.ensure_multiline();
                }
                list.append(json(item));
            }
            Tree::Toml(root) => push_toml(
                table(root, above)?.get_mut(key)?.as_array_mut()?,
                toml(item)?,
            ),
        }
        self.get_mut(path)?.as_array_mut()?.push(item.clone());
        Some(())
    }

    /// Takes the last `item` out of a list.
    pub fn remove_item(&mut self, path: &[String], item: &Value) -> Option<()> {
        let (key, above) = path.split_last()?;
        let index = self
            .get(path)?
            .as_array()?
            .iter()
            .rposition(|own| own == item)?;
        match &mut self.tree {
            Tree::Json(root) => property(&object(root, above)?, key)?
                .array_value()?
                .elements()
                .into_iter()
                .nth(index)?
                .remove(),
            Tree::Toml(root) => {
                let list = table(root, above)?
                    .get_mut(key)?
                    .as_array_mut()
                    .filter(|list| index < list.len())?;
                list.remove(index);
            }
        }
        self.get_mut(path)?.as_array_mut()?.remove(index);
        Some(())
    }
}

fn set_json(object: &CstObject, key: &str, value: CstInputValue) {
    if let Some(known) = property(object, key) {
        known.set_value(value);
    } else {
        object.append(key, value);
    }
}

fn set_toml(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    if let Some(Item::Value(old)) = table.get_mut(key) {
        // The comments and spaces around it stay.
        *value.decor_mut() = old.decor().clone();
        *old = value;
    } else if let toml_edit::Value::InlineTable(inner) = value {
        let mut inner: Table = inner.into_table();
        inner.set_implicit(true);
        table.insert(key, Item::Table(inner));
    } else {
        table.insert(key, Item::Value(value));
    }
}

/// The comments above the key may be about the whole file, so a neighbour takes them over.
fn remove_toml(table: &mut dyn TableLike, key: &str) -> Option<()> {
    let comments = above(table.key(key)?.leaf_decor()).to_owned();
    let place = table.iter().position(|(name, _)| name == key)?;
    table.remove(key)?;
    let mut values = table
        .iter_mut()
        .skip(place)
        .filter(|(_, item)| item.is_value());
    if let Some((mut next, _)) = values.next().filter(|_| comments.contains('#')) {
        let all = comments + above(next.leaf_decor());
        next.leaf_decor_mut().set_prefix(all);
    }
    Some(())
}

fn above(decor: &Decor) -> &str {
    decor.prefix().and_then(RawString::as_str).unwrap_or("")
}

/// On a line of its own, unless the list has all its items on one.
fn push_toml(list: &mut Array, item: toml_edit::Value) {
    if list
        .iter()
        .next()
        .is_some_and(|first| !above(first.decor()).contains('\n'))
    {
        return list.push(item);
    }
    // A comment after the last item stays beside it.
    let comment = list.trailing().as_str().unwrap_or("").trim_end().to_owned();
    list.push_formatted(item.decorated(comment + "\n    ", ""));
    list.set_trailing_comma(true);
    list.set_trailing("\n");
}

fn parse_json(text: &str) -> Result<(Tree, Value), String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    // Some tools take comments. Whether this one does is for its model to say.
    let value = serde_json::from_str(text).or_else(|error| {
        jsonc_parser::parse_to_serde_value(text, &Default::default())
            .map_err(|_| format!("it is not JSON: {error}"))
    })?;
    let tree = CstRootNode::parse(text, &Default::default()).map_err(|error| error.to_string())?;
    Ok((Tree::Json(tree), value))
}

fn parse_toml(text: &str) -> Result<(Tree, Value), String> {
    let tree = text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        let line = 1 + before.filter(|byte| *byte == b'\n').count();
        format!("line {line}: {}", error.message())
    })?;
    let table = toml::from_str::<toml::Table>(text).ok();
    let value = table.and_then(|table| serde_json::to_value(table).ok());
    Ok((Tree::Toml(tree), value.unwrap_or_default()))
}

fn object(root: &CstRootNode, path: &[String]) -> Option<CstObject> {
    path.iter().try_fold(root.object_value()?, |object, key| {
        property(&object, key)?.object_value()
    })
}

/// Of two with one name, the tools read the last.
fn property(object: &CstObject, key: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|property| {
        let name = property.name().and_then(|name| name.decoded_value().ok());
        name.as_deref() == Some(key)
    })
}

fn table<'a>(root: &'a mut DocumentMut, path: &[String]) -> Option<&'a mut dyn TableLike> {
    path.iter()
        .try_fold(root.as_table_mut() as &mut dyn TableLike, |table, key| {
            table.get_mut(key)?.as_table_like_mut()
        })
}

fn json(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(json).collect()),
        Value::Object(keys) => CstInputValue::Object(
            keys.iter()
                .map(|(key, own)| (key.clone(), json(own)))
                .collect(),
        ),
    }
}

fn toml(value: &Value) -> Option<toml_edit::Value> {
    value.serialize(toml_edit::ser::ValueSerializer::new()).ok()
}
