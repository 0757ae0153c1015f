//! Values to text. Each subject builds one [`Page`] (in `pages`), and each format only draws it.

mod page;
mod pages;
pub mod progress;
pub mod reassignment;
pub mod terminal;
mod words;

pub use page::*;
pub use pages::findings::Problems;
