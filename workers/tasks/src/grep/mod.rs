//! Finds the lines that match a query, in files that arrive in chunks, in bounded memory.

mod cache;
mod glob;
mod pattern;
mod report;
mod scan;

pub use cache::Cache;
pub use glob::Glob;
pub use pattern::Pattern;
pub use report::Report;
pub use scan::Scan;
