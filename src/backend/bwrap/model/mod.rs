//! What bubblewrap does with a script or with arguments, read back as rules.

mod arguments;
mod script;
mod stack;

pub use self::arguments::of_arguments;
pub use self::script::of_script;
