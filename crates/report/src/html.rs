//! The parts that all pages share. Text becomes [`Html`] only by being escaped.

use horrorshow::{Raw, RenderOnce, TemplateBuffer};
use manychain_diagnostics::{Criteria, MAX_RHAT};

use crate::number;

/// Markup that is safe to put in a page.
#[derive(Clone, Default)]
pub struct Html(pub String);

impl RenderOnce for &Html {
    fn render_once(self, template: &mut TemplateBuffer<'_>) {
        template.write_raw(&self.0);
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}

/// Renders a `horrorshow` template, which escapes every string in it.
macro_rules! html {
    ($($template:tt)*) => {
        $crate::html::Html(
            horrorshow::Template::into_string(horrorshow::html! { $($template)* })
                .expect("writing to a string cannot fail"),
        )
    };
}
pub(crate) use html;

/// Even if some text did escape, it could neither run nor fetch anything.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub fn document(kind: &str, title: &str, sections: impl IntoIterator<Item = Html>) -> String {
    let body: Html = sections.into_iter().collect();
    let page = html! {
        : Raw("<!DOCTYPE html>");
        html(lang = "en") {
            head {
                meta(charset = "utf-8");
                meta(name = "viewport", content = "width=device-width, initial-scale=1");
                meta(http-equiv = "Content-Security-Policy", content = POLICY);
                title : format!("{title} · manychain");
                style : Raw(include_str!("style.css"));
            }
            body {
                header { p : format!("manychain {kind}"); h1 : title; }
                main : &body;
                footer : concat!("Written by manychain ", env!("CARGO_PKG_VERSION"));
            }
        }
    };
    page.0
}

/// How good the news is.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Good,
    Doubtful,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Doubtful => "doubtful",
            Self::Bad => "bad",
        }
    }
}

/// The box at the top of a page.
pub fn banner(tone: Tone, headline: &str, advice: &str, remarks: &[String]) -> Html {
    html! {
        section(class = format!("banner {}", tone.class())) {
            p { strong : headline; : " "; : &prose(advice); }
            : &list(remarks);
        }
    }
}

/// A message, with what it has between back-quotes set as code.
pub fn prose(text: &str) -> Html {
    let is_paired = text.matches('`').count().is_multiple_of(2);
    html! {
        @ for (index, part) in text.split(|c| is_paired && c == '`').enumerate() {
            @ if index % 2 == 1 { code : part; } else { : part; }
        }
    }
}

pub fn list(remarks: &[String]) -> Html {
    html! { @ if !remarks.is_empty() { ul { @ for remark in remarks { li : &prose(remark); } } } }
}

pub fn section(title: &str, note: &str, body: &Html) -> Html {
    html! {
        section {
            h2 : title;
            @ if !note.is_empty() { p(class = "note") : &prose(note); }
            : body;
        }
    }
}

/// Labelled figures, side by side.
pub fn facts(facts: &[(&str, Option<String>)]) -> Html {
    html! {
        dl {
            @ for (label, value) in facts {
                @ if let Some(value) = value { div { dt : label; dd : value; } }
            }
        }
    }
}

/// Each row is a run of cells.
pub fn table(titles: &[&str], rows: impl Iterator<Item = Html>) -> Html {
    html! {
        div(class = "scroll") {
            table {
                thead { tr { @ for title in titles { th : title; } } }
                tbody { @ for row in rows { tr : &row; } }
            }
        }
    }
}

/// A figure, marked if it fails its check.
pub fn cell(text: String, fails: bool) -> Html {
    html! { @ if fails { td(class = "fails") : text; } else { td : text; } }
}

pub fn rhat_cell(rhat: Option<f64>) -> Html {
    cell(number::or_missing(rhat, |rhat| number::significant(rhat, 4)), rhat > Some(MAX_RHAT))
}

pub fn is_low_ess(ess: f64) -> bool {
    ess < Criteria::default().min_ess
}

pub fn ess_cell(ess: Option<f64>) -> Html {
    let text = number::or_missing(ess, |ess| number::count(ess.round() as usize));
    cell(text, ess.is_some_and(is_low_ess))
}
