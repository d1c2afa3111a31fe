//! Source files, places in them, and what the compiler says about those places.

use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// After this many, more would be noise.
const DIAGNOSTICS_MAX: usize = 20;

#[derive(Clone, Debug)]
pub struct Source {
    /// The component's id, which imports are resolved against.
    pub id: Arc<str>,
    /// What messages call the file.
    pub name: Arc<str>,
    pub text: Arc<str>,
}

impl Source {
    pub fn new(id: &str, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        Self { id: id.into(), name: id.into(), text: text.into() }
    }

    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The line and column of an offset, counted from 1.
    pub(crate) fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..offset];
        let line = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line.chars().count() + 1)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, last: Self) -> Self {
        Self { end: last.end.max(self.end), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

/// A diagnostic that has not met its source text yet.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Problem {
    pub severity: Severity,
    pub span: Span,
    pub message: String,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, span, message: message.into(), hint: None }
    }

    pub fn too_deep(span: Span) -> Self {
        Self::new(span, "this is nested too deeply").hint("name a part of it with `let`")
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Adds a hint if one of `known` is close to `written`.
    pub fn suggest<'a>(self, written: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self { hint: did_you_mean(written, known).or(self.hint), ..self }
    }
}

/// "did you mean `x`?", for the closest of `known` that is close enough to be a slip.
pub fn did_you_mean<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(written, known).map(|name| format!("did you mean `{name}`?"))
}

/// The same after a semicolon, to end a message with, or else nothing.
pub fn suggestion<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    did_you_mean(written, known).map(|hint| format!("; {hint}")).unwrap_or_default()
}

pub(crate) fn nearest<'a>(
    written: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LENGTH_MAX: usize = 128;
    let written = Some(written).filter(|written| written.len() <= LENGTH_MAX)?.to_lowercase();
    let slips_max = written.len().div_ceil(3);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(written.len()) <= slips_max)
        .map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name))
        .filter(|&(slips, _)| slips <= slips_max && slips < written.len())
        .min()
        .map(|(_, name)| name)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub file: Arc<str>,
    pub line: usize,
    pub column: usize,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// All of the above with the source line, for a terminal.
    pub rendered: String,
}

impl Diagnostic {
    fn new(Problem { severity, span, message, hint }: Problem, sources: &[Source]) -> Self {
        let source = &sources[span.file];
        let level = match severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let first_line = source.text[span.start..span.end].lines().next().unwrap_or_default();
        let mark = AnnotationKind::Primary.span(span.start..span.start + first_line.len());
        let snippet = Snippet::source(&*source.text).path(&*source.name).annotation(mark);
        let report = level
            .primary_title(&message)
            .element(snippet)
            .elements(hint.iter().map(|hint| Level::HELP.message(hint)));
        let rendered = Renderer::plain().render(&[report]);
        let (line, column) = source.position(span.start);
        Self { severity, file: source.name.clone(), line, column, message, hint, rendered }
    }
}

/// Errors first, each kind in source order.
#[derive(Clone, Debug, Default, Serialize, Deserialize, thiserror::Error)]
#[error("{}", Vec::from_iter(self.0.iter().map(|one| &*one.rendered)).join("\n\n"))]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    pub(crate) fn new(mut problems: Vec<Problem>, sources: &[Source]) -> Self {
        problems.sort();
        problems.dedup_by_key(|problem| problem.span);
        let shown = problems.into_iter().take(DIAGNOSTICS_MAX);
        Self(shown.map(|problem| Diagnostic::new(problem, sources)).collect())
    }

    pub fn has_errors(&self) -> bool {
        self.0.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}
