//! The Portal's pages.

use admin::portal::{PortalContent, PortalPage, title, view, views};
use askama::Template;

use super::{Screen, Shown, Visit, words};

#[derive(Template)]
#[template(path = "console/portal.html")]
struct Portal<'a> {
    v: &'a Visit,
    /// Path and title.
    views: Vec<(String, String)>,
    path: String,
    page: Option<PortalPage>,
}

impl Portal<'_> {
    /// The query that sorts by `field`, the other way round if it does already.
    fn sorting_by(&self, field: &str) -> String {
        let order =
            if self.v.query.has("orderBy", field) { format!("{field} desc") } else { field.into() };
        self.v.query.without("after").with("orderBy", order)
    }
}

pub async fn list(v: Visit) -> Shown {
    let (views, path) = (views(v.session()), String::new());
    Ok(Screen::new("Portal", Portal { v: &v, views, path, page: None }))
}

pub async fn show(v: Visit) -> Shown {
    let path = format!("/{}", v.path.id.trim_end_matches('/'));
    let page = view(v.session(), &path, &v.query.0).await?;
    let views = views(v.session());
    Ok(Screen::new(page.title.clone(), Portal { v: &v, views, path, page: Some(page) }))
}
