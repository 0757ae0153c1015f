//! Values to text. Each subject builds one [`Page`] (in `pages`), and each format only draws it.

pub mod annotations;
pub mod chat;
pub mod html;
pub mod markdown;
mod metrics;
mod page;
mod pages;
pub mod progress;
pub mod reassignment;
pub mod terminal;
mod words;

pub use metrics::Metrics;
pub use page::*;
pub use pages::findings::Problems;
