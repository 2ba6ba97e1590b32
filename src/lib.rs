//! A support desk in one executable. `docs/architecture.md` explains the layers, listed here from the top.

#![forbid(unsafe_code)]

pub mod cli;
pub mod demo;
pub mod server;

pub mod api;
pub mod mcp;
pub mod oauth;
pub mod portal;
pub mod web;

pub mod catalogue;

pub mod channels;
pub mod routines;
pub mod transfer;

pub mod desk;

pub mod operation;

pub mod access;

pub mod platform;
