//! Every Rust test, in one binary. Each has its own data folder, server and clock.

#![recursion_limit = "256"]

mod support;

mod api;
mod automation;
mod backups;
mod bulk;
mod campaigns;
mod catalogue;
mod commands;
mod config;
mod contacts;
mod content;
mod conversations;
mod dispatcher;
mod documents;
mod durability;
mod erasure;
mod import;
mod knowledge;
mod layers;
mod mail;
mod mcp;
mod merging;
mod metrics;
mod notifications;
mod oauth;
mod oversight;
mod pages;
mod platform;
mod portal;
mod result_size;
mod search;
mod sign_in;
mod specialists;
mod spreadsheets;
mod tags;
mod tasks;
mod team;
mod texting;
mod tokens;
mod webhooks;
