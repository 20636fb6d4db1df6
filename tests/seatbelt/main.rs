//! Judges emitted Seatbelt profiles by a model of the system, so it needs no Mac and proves nothing
//! about one. The model reads the text alone, and shares no code with the backend.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[path = "../common/mod.rs"]
mod common;

mod filter;
mod judge;
mod operations;
mod profile;
mod reader;
mod regex;
mod request;

mod calibration;
mod doors;
mod examples;
mod generated;
mod proxy;
mod script;
mod workloads;
