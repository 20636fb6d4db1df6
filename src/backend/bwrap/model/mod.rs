//! What bubblewrap does with a script, with arguments or with a launch plan, read back as rules.

mod arguments;
mod json;
mod launch_plan;
mod parse;
mod script;
mod searches;
mod stack;
mod supervisor;

pub use self::json::of_json;
pub use self::launch_plan::of_launch_plan;
pub use self::script::of_script;
