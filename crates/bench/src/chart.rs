//! The comparison as a bar chart.

use std::fmt::Write as _;

const LINE: usize = 22;
const LONGEST_BAR: f64 = 380.0;

/// An operation, and each subject's CPU time for it as a multiple of nginx's.
pub type Group = (&'static str, Vec<(String, f64)>);

/// Each group has a scale of its own.
pub fn draw(groups: &[Group]) -> Result<String, std::fmt::Error> {
    let (mut body, mut y) = (String::new(), 0);
    for (title, bars) in groups {
        y += LINE * 3 / 2;
        writeln!(body, r#"<text x="16" y="{y}" font-weight="bold">{title}</text>"#)?;
        let most = bars.iter().map(|(_, ratio)| *ratio).fold(1.0, f64::max);
        for (name, ratio) in bars {
            y += LINE;
            let (width, top) = (ratio / most * LONGEST_BAR, y - 13);
            let fill = if name == "Counterfoil" { "#0f766e" } else { "#a8b0b8" };
            writeln!(body, r#"<text x="16" y="{y}">{name}</text>"#)?;
            writeln!(
                body,
                r#"<rect x="190" y="{top}" width="{width:.0}" height="16" fill="{fill}"/>"#
            )?;
            writeln!(body, r#"<text x="{:.0}" y="{y}">{ratio:.1}×</text>"#, width + 198.0)?;
        }
    }
    let height = y + LINE;
    Ok(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{height}"
 font-family="sans-serif" font-size="14">
<title>CPU per operation, as a multiple of nginx's</title>
<rect width="100%" height="100%" fill="white"/>
{body}</svg>
"#
    ))
}
