//! Settings in a file.

use manychain_store::DrawSet;

use crate::support::{SMALL, Sandbox};

const FLAGS: &str = "--proposal laplace --df inf --prior 'normal(0, 5)' --prior 'x=cauchy(0, 1)' \
    --init x=0.5 --chains 8 --draws 1000 --seed 7 --save-warmup";

const CONFIG: &str = r#"
data = "../small.csv"   # from this file's folder
formula = "y~x"
family = "poisson"
prior = ["normal(0, 5)", "x=cauchy(0, 1)"]
proposal = "laplace"
df = inf
init = { x = 0.5 }
chains = "8"
draws = 1e3
seed = 7
save_warmup = true
max-time = "2h"
"#;

#[test]
fn a_file_says_what_the_flags_say_however_it_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.sampled(&format!("sample {SMALL} {FLAGS} --out flags"));
    let windows = format!("\u{feff}{}", CONFIG.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (index, bytes) in [CONFIG.into(), windows.into_bytes(), utf16].into_iter().enumerate() {
        sandbox.write("settings/run.toml", bytes);
        sandbox.sampled(&format!("sample --config settings/run.toml --out file{index}"));
        assert!(sandbox.draws(&format!("file{index}")) == sandbox.draws("flags"));
    }
    sandbox.sampled("sample --config flags --out repeated");
    assert!(sandbox.draws("repeated") == sandbox.draws("flags"));

    let overridden = sandbox
        .sampled("sample --config settings/run.toml --draws 20 --save-warmup=false --out short");
    assert_eq!((&overridden["draws"], &overridden["chains"]), (&20.into(), &8.into()));
    assert!(sandbox.path("flags/warmup").exists() && !sandbox.path("short/warmup").exists());
}

#[test]
fn mistakes_name_the_file_and_the_key() {
    let sandbox = Sandbox::new();
    let cases: [(&str, &[&str]); 6] = [
        ("chians = 8", &["`chians`", "`chains`"]),
        ("[sampler]\nchains = 8", &["`sampler`"]),
        ("draws = 2.5", &["draws", "whole number"]),
        ("draws = [1, 2]", &["`draws`", "one value"]),
        ("family = poisson", &["line 1"]),
        ("family = 'poison'", &["poison", "poisson"]),
    ];
    for (text, words) in cases {
        sandbox.write("bad.toml", text);
        sandbox.refused("sample --config bad.toml", &[words, &["bad.toml"]].concat());
    }
}

#[test]
fn starting_values_come_from_flags_or_json() {
    let sandbox = Sandbox::new();
    sandbox.write("start.json", r#"{"(Intercept)": -3, "x": 2.5}"#);
    for (out, init) in [("a", "start.json"), ("b", "'(Intercept)=-3, x=2.5'")] {
        sandbox.sampled(&format!("sample {SMALL} --init {init} --scale 1e-9 --warmup 3 --save-warmup --draws 1 --out {out}"));
        let warmup = DrawSet::from_file(&sandbox.path(out).join("warmup")).unwrap();
        assert_eq!(warmup.draws(), 3);
        assert!(warmup.read_column(3, 1).unwrap().iter().all(|x| (x - 2.5).abs() < 1e-7));
    }
}
