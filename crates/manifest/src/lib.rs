//! Text to desired state, and back.
//!
//! `yaml` turns text into a tree that remembers places. The tables in `fields` say what each place may hold, and
//! serve reading, suggestions and the JSON Schema alike. `load` joins the files of one run into one manifest.
//! `export` and `import` go the other way, through `write`.

#![allow(clippy::result_large_err, reason = "a finding is returned once per file, not in a hot loop")]

mod export;
mod fields;
mod grants;
mod import;
mod load;
mod reader;
mod record;
mod schema;
mod shape;
mod source;
mod write;
mod yaml;

pub use export::export;
pub use import::import;
pub use load::{Loaded, from_text, load};
pub use schema::schema;
pub use source::read_text;
pub use write::Written;
