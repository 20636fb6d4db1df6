//! The backends. Each turns a [`Bound`](crate::bind::Bound) policy into its tool's artifact, says
//! what was lost, and models what the tool does with that artifact. None does any IO.
//!
//! `interface` says what a backend is, and `list` names them all. A backend takes `Bound` apart
//! field by field, so that a new kind of rule does not compile until every target has said what it
//! does with it. The other files beside the backends are what they share.

mod artifact;
mod bwrap;
mod claude;
mod codex;
mod complement;
mod copilot;
mod fitting;
mod gap;
mod gap_kind;
mod import;
mod interface;
mod keys;
mod list;
mod lists;
mod loss;
mod lowered;
mod lowering;
mod network;
mod options;
mod place;
mod places;
mod proxy_address;
mod requests;
mod seatbelt;
mod shared_gaps;
mod shell;
mod srt;
#[cfg(test)]
mod tests;
mod versions;

pub use artifact::{Artifact, Model, Remark, RemarkKind};
#[cfg(target_os = "linux")]
pub use bwrap::launch;
pub use fitting::Fitting;
pub use gap::{Direction, Gap};
pub use gap_kind::GapKind;
pub use import::{Import, MeantDeny};
pub use interface::{Backend, Conversation, SettingsFile, Syntax, Tool, Trial};
pub use keys::{UNKNOWN, other_keys, without_index};
pub use list::{Target, vocabulary};
pub use loss::{Actor, Losable, Loss, Moment, beneath, exactly};
pub use lowered::{Lowered, Stated};
pub use lowering::Input;
pub use options::{Options, Scope};
pub use place::{Access, PlaceCache};
pub use proxy_address::{JAVA_OPTIONS, ProxyAddress};
pub use seatbelt::temp::private_folder_of as private_temp_folder;
pub use seatbelt::{parameters, preparation};
pub use versions::{Flaw, Version, Versions};
