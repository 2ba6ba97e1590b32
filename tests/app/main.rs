//! Every Rust test, in one binary. Each has its own data folder, server and clock.

mod support;

mod catalogue;
mod commands;
mod config;
mod conversations;
mod dispatcher;
mod durability;
mod layers;
mod mail_parsing;
mod mail_threading;
mod mcp;
mod oauth;
mod pages;
mod platform;
mod result_size;
mod sign_in;
mod tags;
mod tokens;
