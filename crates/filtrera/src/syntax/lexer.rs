//! From text to tokens, each knowing where on its line it stands.

use std::sync::Arc;

use logos::Logos;
use regex::{RegexBuilder, regex};
use rust_decimal::Decimal;

use super::{Afford, TOO_HEAVY};
use crate::diagnostic::Span;
use crate::value::{Regex, Scalar, ScalarType, Text, parse_number};

const TAB_COLUMNS: usize = 4;
const REGEX_BYTES_MIN: usize = 4 << 10;
const REGEX_BYTES_MAX: usize = 1 << 20;
/// Compiling one can take milliseconds, and a megabyte.
const REGEXES_MAX: usize = 200;

const RESERVED: &[&str] = &[
    "and", "as", "export", "false", "from", "import", "is", "join", "let", "match", "not",
    "nothing", "on", "or", "param", "reduce", "select", "true", "using", "when", "where", "with",
];

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"[\s\u{feff}]+")]
#[logos(skip(r"//[^\n]*", allow_greedy = true))]
enum Raw {
    #[regex(r"[\p{L}_][\p{L}\p{N}_]*")]
    Word,
    #[regex(r"`[^`\n]+`")]
    Backticked,
    #[regex(r"[0-9]+(\.[0-9]+)?%?")]
    Number,
    #[regex(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", |_| ScalarType::Uuid)]
    #[regex(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", |_| ScalarType::Date)]
    #[regex(
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:]{5,8}(\.[0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2})?",
        |_| ScalarType::Instant
    )]
    Literal(ScalarType),
    #[regex(r#"\$*['"]"#)]
    Quote,
    #[token("/*")]
    Comment,
    #[regex(r"==|!=|<=|>=|::|->|=>|\|>|[-=<>+*/|&?:.,()\[\]{}]")]
    Symbol,
}

#[derive(Clone)]
pub enum Lexeme<'s> {
    Name(&'s str),
    /// A reserved word or a symbol.
    Fixed(&'s str),
    Literal(Scalar),
    Regex(Arc<Regex>),
    /// A template is `TemplateStart`, then pieces and holes in `{` and `}`, then `TemplateEnd`.
    TemplateStart,
    TemplatePiece(Text),
    TemplateEnd,
    Mistake(String),
    End,
}

pub struct Token<'s> {
    pub lexeme: Lexeme<'s>,
    pub span: Span,
    pub starts_line: bool,
    /// Of the line that the token is on.
    pub indent: usize,
    pub column: usize,
    pub follows_space: bool,
}

/// A template whose hole is being read.
struct Template {
    quote: char,
    dollars: usize,
    open_braces: usize,
}

struct Lexer<'s, 'a> {
    afford: Afford<'a>,
    raw: logos::Lexer<'s, Raw>,
    file: usize,
    tokens: Vec<Token<'s>>,
    templates: Vec<Template>,
    regexes: usize,
}

/// Never fails: a mistake becomes a token, which the parser reports when it gets there.
pub fn tokenize<'s>(text: &'s str, file: usize, afford: Afford) -> Vec<Token<'s>> {
    let raw = Raw::lexer(text);
    let mut lexer =
        Lexer { raw, file, afford, tokens: Vec::new(), templates: Vec::new(), regexes: 0 };
    while let Some(raw) = lexer.raw.next() {
        lexer.read(raw);
    }
    let end = text.trim_end().len().max(lexer.tokens.last().map_or(0, |last| last.span.end));
    lexer.push_at(end..end, Lexeme::End);
    lexer.tokens
}

fn width(text: &str) -> usize {
    text.chars().map(|c| if c == '\t' { TAB_COLUMNS } else { 1 }).sum()
}

impl<'s> Lexer<'s, '_> {
    fn push(&mut self, lexeme: Lexeme<'s>) {
        self.push_at(self.raw.span(), lexeme);
    }

    fn push_at(&mut self, range: std::ops::Range<usize>, lexeme: Lexeme<'s>) {
        let source = self.raw.source();
        let (start, end, column, indent) = self.tokens.last().map_or((0, 0, 0, 0), |last| {
            (last.span.start, last.span.end, last.column, last.indent)
        });
        let gap = &source[end..range.start];
        let starts_line = self.tokens.is_empty() || gap.contains('\n');
        let column = match source[start..range.start].rsplit_once('\n') {
            Some((_, line)) => width(line),
            None => column + width(&source[start..range.start]),
        };
        self.tokens.push(Token {
            lexeme,
            span: Span { file: self.file, start: range.start, end: range.end },
            starts_line,
            indent: if starts_line { column } else { indent },
            column,
            follows_space: !gap.is_empty(),
        });
    }

    fn read(&mut self, raw: Result<Raw, ()>) {
        let text = self.raw.slice();
        let lexeme = match raw {
            Ok(Raw::Word) if RESERVED.contains(&text) => Lexeme::Fixed(text),
            Ok(Raw::Word) => Lexeme::Name(text),
            Ok(Raw::Backticked) => Lexeme::Name(text.trim_matches('`')),
            Ok(Raw::Number) => number(text),
            Ok(Raw::Literal(kind)) => match kind.parse(text) {
                Some(scalar) => Lexeme::Literal(scalar),
                None => Lexeme::Mistake(format!("there is no such {} as {text}", kind.name())),
            },
            Ok(Raw::Quote) => return self.quoted(text),
            Ok(Raw::Comment) => match self.raw.remainder().find("*/") {
                Some(length) => return self.raw.bump(length + 2),
                None => self.unclosed("this comment is never closed with `*/`"),
            },
            Ok(Raw::Symbol) if text == "/" && self.expects_regex() => self.regex(),
            Ok(Raw::Symbol) => match (text, self.templates.last_mut()) {
                ("}", Some(Template { open_braces: 0, .. })) => return self.close_hole(),
                ("{" | "}", Some(Template { open_braces, .. })) => {
                    *open_braces = if text == "{" { *open_braces + 1 } else { *open_braces - 1 };
                    Lexeme::Fixed(text)
                }
                _ => Lexeme::Fixed(text),
            },
            Err(()) => Lexeme::Mistake(match text {
                "!" => "there is no `!`: write `not`".into(),
                "%" => "there is no `%` operator: import 'math' and write `a mod b`".into(),
                _ => format!("`{}` has no meaning here", text.escape_debug()),
            }),
        };
        self.push(lexeme);
    }

    fn unclosed(&mut self, message: &str) -> Lexeme<'s> {
        self.raw.bump(self.raw.remainder().len());
        Lexeme::Mistake(message.into())
    }

    fn quoted(&mut self, opening: &str) {
        let quote = if opening.ends_with('"') { '"' } else { '\'' };
        let template = Template { quote, dollars: opening.len() - 1, open_braces: 0 };
        if template.dollars > 0 {
            self.push(Lexeme::TemplateStart);
            return self.template_piece(template);
        }
        let lexeme = match scan(self.raw.remainder(), &template) {
            Some((text, length, _)) => {
                self.raw.bump(length + 1);
                Lexeme::Literal(Text::literal(&text).into())
            }
            None => self.unclosed("this text is never closed"),
        };
        self.push(lexeme);
    }

    fn template_piece(&mut self, template: Template) {
        let start = self.raw.span().end;
        let Some((text, length, opens_hole)) = scan(self.raw.remainder(), &template) else {
            let mistake = self.unclosed("this template is never closed");
            return self.push_at(start..self.raw.span().end, mistake);
        };
        let end = start + length;
        self.push_at(start..end, Lexeme::TemplatePiece(Text::literal(&text)));
        if opens_hole {
            self.raw.bump(length + template.dollars);
            self.push_at(end..end + template.dollars, Lexeme::Fixed("{"));
            self.templates.push(template);
        } else {
            self.raw.bump(length + 1);
            self.push_at(end..end + 1, Lexeme::TemplateEnd);
        }
    }

    fn close_hole(&mut self) {
        let Some(template) = self.templates.pop() else { return };
        if self.raw.remainder().starts_with(&"}".repeat(template.dollars - 1)) {
            self.raw.bump(template.dollars - 1);
            self.push(Lexeme::Fixed("}"));
        } else {
            let message = format!("this hole closes with {} braces", template.dollars);
            self.push(Lexeme::Mistake(message));
        }
        self.template_piece(template);
    }

    /// Whether the `/` just read opens a regex rather than divides.
    fn expects_regex(&self) -> bool {
        let arm = regex!(r"^(\S|(\\.|[^/\n])*/[a-z]*\s*(\||&|when\b))");
        let Some((last, earlier)) = self.tokens.split_last() else { return true };
        let is_label = matches!(earlier.last(), Some(Token { lexeme: Lexeme::Fixed("."), .. }));
        let ends_operand = match last.lexeme {
            Lexeme::Fixed(")" | "]" | "}" | "true" | "false" | "nothing") => true,
            Lexeme::Fixed(_) => is_label,
            _ => true,
        };
        let starts_line = self.raw.source()[last.span.end..self.raw.span().start].contains('\n');
        !ends_operand || starts_line && arm.is_match(self.raw.remainder())
    }

    fn regex(&mut self) -> Lexeme<'s> {
        let pattern = regex!(r"^((?:\\.|[^/\n\\])*)(?:/([a-zA-Z]*))?");
        let rest = pattern.captures(self.raw.remainder()).expect("the pattern matches any text");
        self.raw.bump(rest[0].len());
        self.regexes += 1;
        let compiled = match rest.get(2) {
            None => Err("this regex is never closed with `/`".into()),
            Some(_) if self.regexes > REGEXES_MAX => {
                Err(format!("a file can hold at most {REGEXES_MAX} regexes"))
            }
            Some(flags) => compile_regex(&rest[1], flags.as_str(), self.afford),
        };
        compiled.map_or_else(Lexeme::Mistake, |regex| Lexeme::Regex(Arc::new(regex)))
    }
}

fn number(text: &str) -> Lexeme<'static> {
    let number = match text.strip_suffix('%') {
        Some(percent) => parse_number(percent).map(|number| number / Decimal::ONE_HUNDRED),
        None => parse_number(text),
    };
    let too_long = || Lexeme::Mistake("a number can have at most 28 digits".into());
    number.map_or_else(too_long, |number| Lexeme::Literal(number.into()))
}

fn compile_regex(pattern: &str, flags: &str, afford: Afford) -> Result<Regex, String> {
    if let Some(flag) = flags.chars().find(|flag| !"ims".contains(*flag)) {
        return Err(format!("the regex flag `{flag}` is not supported; `i`, `m` and `s` are"));
    }
    let flags = if flags.is_empty() { String::new() } else { format!("(?{flags})") };
    let (mut builder, mut bytes) = (RegexBuilder::new(&(flags + pattern)), REGEX_BYTES_MIN);
    // Nothing says how large it is, but that it does not fit.
    let built = loop {
        match builder.size_limit(bytes).build() {
            Err(regex::Error::CompiledTooBig(_)) if bytes < REGEX_BYTES_MAX => bytes *= 4,
            built => break built,
        }
    };
    afford(2 * bytes).then_some(()).ok_or(TOO_HEAVY)?;
    built.map(Regex::new).map_err(|error| {
        let explanation = error.to_string();
        let cause = explanation.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("this regex cannot be used: {cause}")
    })
}

/// Reads quoted text up to its end or its next hole. Gives the text, the length of its source,
/// and whether a hole follows.
fn scan(source: &str, template: &Template) -> Option<(String, usize, bool)> {
    let mut text = String::new();
    let mut position = 0;
    loop {
        let rest = &source[position..];
        let next = rest.chars().next()?;
        let run = rest.chars().take_while(|&c| c == next).count();
        // How much of the run is text, how much source that takes, and whether the text ends there.
        let (kept, used, ends) = match (next, template.dollars) {
            _ if next == template.quote => (run / 2, run / 2 * 2, run % 2 == 1),
            ('{', 1) => (run / 2, run / 2 * 2, run % 2 == 1),
            ('}', 1) => (run.div_ceil(2), run, false),
            ('{', dollars @ 2..) if run >= dollars => (run - dollars, run - dollars, true),
            _ => (run, run, false),
        };
        text.extend(std::iter::repeat_n(next, kept));
        position += used * next.len_utf8();
        if ends {
            return Some((text, position, next == '{'));
        }
    }
}
