//! Documents of versioned types, in several languages. What is published of them is the help centre.

pub mod assets;
pub mod coverage;
pub mod delivery;
pub mod documents;
pub mod drafting;
pub mod fields;
pub mod finding;
pub mod publications;
pub mod publishing;
pub mod revisions;
pub mod settings;
pub mod shown;
pub mod translating;
pub mod types;
pub mod typing;
