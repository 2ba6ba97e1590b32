mod clients;
mod codes;
mod consent;
mod discovery;
mod muse;
mod tokens;
