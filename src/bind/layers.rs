//! What a profile's layers come to for one setting.

use std::sync::Arc;

use crate::policy::{Origin, Pick, Profile, Section, Setting, Word};

/// A setting's value. Where it is not stated, writing its section makes the default the policy's
/// own.
pub fn setting<T: Word + Default>(
    profile: &Profile,
    pick: Pick<T>,
    section: Option<Section>,
) -> Setting<T> {
    if let Some(stated) = profile.stated(pick) {
        return stated.clone();
    }
    let opened = profile
        .all(|block| &block.sections)
        .find(|(own, origin)| Some(*own) == section && origin.is_written);
    let mut origin = match opened {
        Some((_, origin)) => Origin::clone(origin),
        None => Origin::default(),
    };
    let value = T::default();
    let section = section.map_or("", Word::word);
    origin.text = format!("{section} mode {}, the default", value.word());
    Setting {
        value,
        origin: Arc::new(origin),
    }
}
