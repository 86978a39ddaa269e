//! Running the binary in a scratch folder, and reading what it wrote.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use manychain_store::RunFolder;
use serde_json::Value;

/// A correct sampler strays this many standard errors once in 150,000 comparisons.
pub const TOLERANCE: f64 = 4.5;

/// A small regression, for tests of everything but the model.
pub const SMALL: &str = "--data small.csv --formula y~x --family poisson";
pub const SMALL_CSV: &str = "y,x\n2,0.1\n0,-1.2\n3,0.4\n1,-0.3\n4,0.9\n6,1.3\n3,0.2\n7,1.6\n";

/// A scratch folder that holds `small.csv`. In a command, `@name` is the file `data/name`.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        sandbox.write("small.csv", SMALL_CSV);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn command(&self, line: &str) -> Command {
        let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("data");
        let expand = |word: String| {
            word.strip_prefix('@').map_or(word.clone().into(), |name| shipped.join(name))
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_manychain"));
        command
            .current_dir(self.0.path())
            .args(shell_words::split(line).unwrap().into_iter().map(expand));
        command
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.command(line).output().unwrap().into()
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// The JSON of a command that must exit with `status`.
    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        let outcome = self.run(&format!("{line} --json"));
        assert_eq!(outcome.status, Some(status), "{line}: {outcome:?}");
        outcome.json()
    }

    /// The JSON of a command that must leave draws, converged or not.
    #[track_caller]
    pub fn sampled(&self, line: &str) -> Value {
        let outcome = self.run(&format!("{line} --json"));
        assert!(matches!(outcome.status, Some(0 | 3)), "{line}: {outcome:?}");
        outcome.json()
    }

    /// The command must be refused, in words that include all of `words`.
    #[track_caller]
    pub fn refused(&self, line: &str, words: &[&str]) {
        assert_mentions(&self.json(line, 1)["error"], words);
    }

    /// The bits of every stored column.
    pub fn draws(&self, run: &str) -> Vec<Vec<u64>> {
        let draws = RunFolder::open(&self.path(run)).unwrap().draw_set();
        assert!(draws.draws() > 0);
        let bits =
            |index| draws.read_column(index, 1).unwrap().into_iter().map(f64::to_bits).collect();
        (0..draws.columns().len()).map(bits).collect()
    }

    /// Waits until a run in progress has stored some draws.
    pub fn await_draws(&self, run: &str) {
        let began = Instant::now();
        while !RunFolder::open(&self.path(run)).is_ok_and(|run| run.draw_set().draws() > 0) {
            assert!(began.elapsed() < Duration::from_secs(120), "{run} stored nothing");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Outcome {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

#[track_caller]
pub fn assert_mentions(text: &impl ToString, words: &[&str]) {
    let text = text.to_string();
    words.iter().for_each(|word| assert!(text.contains(word), "no `{word}` in {text}"));
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

pub fn parameter<'a>(report: &'a Value, name: &str) -> &'a Value {
    let rows = report["parameters"].as_array().unwrap();
    rows.iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name} in {report}"))
}

/// A converged run's ESS bounds its MCSE, so that agreement means something.
#[track_caller]
pub fn assert_moments(report: &Value, name: &str, mean: f64, sd: f64) {
    assert_eq!(report["verdict"], "converged");
    let row = parameter(report, name);
    for (figure, error, exact) in [("mean", "mcse_mean", mean), ("sd", "mcse_sd", sd)] {
        let z = (number(&row[figure]) - exact) / number(&row[error]);
        assert!(z.abs() < TOLERANCE, "the {figure} of {name} is {z:.1} errors from {exact}: {row}");
    }
}

/// Two independent estimates of each of `figures` agree within their joint error.
#[track_caller]
pub fn assert_agree(ours: &Value, theirs: &Value, figures: &[&str]) {
    for &figure in figures {
        let error = |row: &Value| number(&row[format!("mcse_{figure}")]);
        let z =
            (number(&ours[figure]) - number(&theirs[figure])) / error(ours).hypot(error(theirs));
        assert!(z.abs() < TOLERANCE, "the {figure} differs by {z:.1} errors: {ours} and {theirs}");
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// The name of every built-in proposal.
pub fn proposals() -> &'static [&'static str] {
    <manychain::ProposalKind as strum::VariantNames>::VARIANTS
}
