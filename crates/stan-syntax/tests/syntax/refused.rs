//! Programs that are refused, and what the user is told.

use crate::{load_with, rendered_error};

#[test]
fn each_fault_is_located_and_explained() {
    let mut faults = Vec::new();
    for case in include_str!("refused.txt").split("\n\n").skip(1) {
        let (marked, words) = case.trim_end().split_once('\n').unwrap();
        let [before, span, _] = marked.split(['«', '»']).collect::<Vec<_>>()[..] else {
            panic!("{marked} marks no span")
        };
        let (sources, loaded) = load_with(&marked.replace(['«', '»'], ""), &[]);
        let Err(error) = loaded else {
            faults.push(format!("{marked}\nis accepted"));
            continue;
        };
        let shown = sources.render(&error);
        let place = format!("model.stan:1:{}\n", before.chars().count() + 1);
        let said = shown.replace(sources.texts().next().unwrap(), "");
        let says_all = words.split(" | ").chain([&*place]).all(|part| said.contains(part));
        if !says_all || sources.text(error.span) != span {
            faults.push(format!("{case}\n{shown}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn an_error_shows_its_line_with_the_span_marked() {
    let text = "parameters { real sigma; }\r\nmodel {\r\n\t/* σ */ 1 ~ normal(0, simga);\r\n}";
    let expected = "\
invalid Stan: `simga` is not declared
 --> dir/model.stan:3:24
3 |  /* σ */ 1 ~ normal(0, simga);
  |                        ^^^^^
hint: did you mean `sigma`?";
    assert_eq!(rendered_error(text, &[]), expected);
}

#[test]
fn a_long_line_is_cut_around_the_span() {
    let terms = "1 + ".repeat(5000);
    let shown = rendered_error(&format!("model {{ target += {terms}oops + {terms}1; }}"), &[]);
    let lines: Vec<_> = shown.lines().collect();
    assert!(shown.len() < 500);
    assert_eq!(lines[2].find("oops"), lines[3].find("^^^^"));
}
