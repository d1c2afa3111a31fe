//! Turning one's own second factor on and off.

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use identity::Enrolment;
use qrcode::QrCode;
use qrcode::render::svg;

use super::frame::Secret;
use super::{Acted, Done, Screen, Shown, Visit};
use crate::problem::Problem;

#[derive(Template)]
#[template(path = "console/second_factor.html")]
struct SecondFactorPage<'a> {
    v: &'a Visit,
    /// `None` while it is off.
    recovery_codes_left: Option<usize>,
    key: String,
    /// An SVG, in base 64.
    picture: String,
}

pub async fn show(v: Visit) -> Shown {
    let recovery_codes_left = v.visitor.people().recovery_codes_left(&v.person.id).await?;
    let Enrolment { key, url } = Enrolment::of(&v.person, v.form.given("key"))?;
    let code = QrCode::new(url).map_err(Problem::invalid)?;
    let picture =
        BASE64_STANDARD.encode(code.render::<svg::Color>().module_dimensions(4, 4).build());
    Ok(Screen::new("Second factor", SecondFactorPage { v: &v, recovery_codes_left, key, picture }))
}

pub async fn change(v: Visit) -> Acted {
    let (people, proof) = (v.visitor.people(), v.form.proof("password"));
    let Some(key) = v.form.given("key") else {
        people.remove_second_factor(&v.person, proof).await?;
        return Ok(Done::Go("setup".into(), "Your second factor is off.".into()));
    };
    let codes = people.add_second_factor(&v.person, key, proof).await?.join("\n");
    let heading = "Your second factor is on".into();
    let advice = "Keep these recovery codes. Each stands in once for a code from your app.".into();
    let page = Secret { heading, advice, secret: &codes, back: "setup" };
    Ok(Done::Show(Screen::new("Recovery codes", page)))
}
