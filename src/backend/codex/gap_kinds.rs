//! The kinds of gap that this target has.

use crate::backend::GapKind;
use crate::backend::gap_kind::EMIT_WHERE_IT_RUNS;

pub const ENV_CASE: GapKind = GapKind::new("env-case")
    .depending_on_the_machine()
    .with_advice(EMIT_WHERE_IT_RUNS);
pub const ENV_EXCEPT: GapKind = GapKind::new("env-except");
pub const FOLDER_REMOVAL: GapKind = GapKind::new("folder-removal");
pub const SYSTEM_PATH: GapKind = GapKind::new("system-path");

pub const ALL: &[GapKind] = &[
    GapKind::DEVICES,
    ENV_CASE,
    ENV_EXCEPT,
    GapKind::ENV_FILTER,
    FOLDER_REMOVAL,
    GapKind::GLOB,
    GapKind::GLOB_EXCEPT,
    GapKind::GUARD_RAIL,
    GapKind::HOST_EXCEPT,
    GapKind::HOST_PORT,
    GapKind::LINK,
    GapKind::LISTEN,
    GapKind::MASK,
    GapKind::MISSING_PATH,
    GapKind::PATH_TEXT,
    GapKind::PLACEHOLDER,
    GapKind::READ_IN_DENY,
    GapKind::REQUESTS,
    GapKind::SERVICE,
    GapKind::SHARED_PATH,
    GapKind::SOCKET,
    SYSTEM_PATH,
];
