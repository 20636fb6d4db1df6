//! The proof passes what is right, and catches what is not.
//!
//! `FENCEC_PROOF_CASES` sets how many policies are generated, and `FENCEC_PROOF_TARGET` picks a
//! target.

mod forms;
mod honesty;
mod mutation;
mod planted_bwrap;
mod planted_claude;
mod planted_codex;
mod planted_copilot;
mod planted_seatbelt;
mod planted_srt;
mod policies;
mod realistic;
mod seatbelt_names;
