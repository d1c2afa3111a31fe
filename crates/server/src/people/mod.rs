//! Signing in, and the OAuth server.

mod browser;
mod device;
mod oauth;
mod once;
mod visitor;

pub use browser::pages;
pub use oauth::challenge;
pub use once::{Submissions, form_id, proof};
pub use visitor::{Visitor, check_form};

pub fn routes() -> [crate::table::Table; 2] {
    [oauth::routes(), device::routes()]
}
