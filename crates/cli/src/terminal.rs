//! The progress bar, and Ctrl-C.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use manychain_engine::{Activity, Observer, Progress};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::output::{self, Output};

/// Shows a command's progress on stderr, if that is a terminal, and stops it on a signal.
pub struct Terminal {
    bar: ProgressBar,
    quiet: bool,
    activity: std::sync::Mutex<Option<(Activity, bool)>>,
    /// 128 plus the signal received, or 0.
    signal_status: Arc<AtomicUsize>,
    /// Whether a signal ends the process at once, as it does while there is nothing to save.
    exits_at_once: Arc<AtomicBool>,
}

impl Terminal {
    pub fn new(output: &Output) -> Self {
        let (signal_status, exits_at_once) = (Arc::default(), Arc::new(AtomicBool::new(true)));
        for signal in [SIGINT, SIGTERM] {
            // Handlers run in this order. Without them a signal only kills, which loses little.
            let status = 128 + signal;
            drop(flag::register_conditional_shutdown(signal, status, Arc::clone(&exits_at_once)));
            drop(flag::register_usize(signal, Arc::clone(&signal_status), status as usize));
        }
        // With a handler, passing a limit on file size is a failed write rather than a crash.
        #[cfg(unix)]
        drop(flag::register(signal_hook::consts::SIGXFSZ, Arc::default()));
        let target =
            if output.quiet { ProgressDrawTarget::hidden() } else { ProgressDrawTarget::stderr() };
        let bar = ProgressBar::with_draw_target(None, target);
        Self { bar, quiet: output.quiet, activity: None.into(), signal_status, exits_at_once }
    }

    /// From now on, a signal asks the command to save its state and return.
    pub fn stop_cleanly(&self) {
        self.exits_at_once.store(false, Ordering::SeqCst);
    }

    /// Clears the bar, and returns the exit status of the signal received, if any.
    pub fn close(self) -> Option<u8> {
        Some(self.signal_status.load(Ordering::SeqCst) as u8).filter(|&status| status > 0)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

impl Observer for Terminal {
    fn is_cancelled(&self) -> bool {
        self.signal_status.load(Ordering::SeqCst) > 0
    }

    fn notice(&self, text: &str) {
        self.bar.suspend(|| output::notice(text));
    }

    fn started(&self, folder: Option<&Path>, seed: u64) {
        self.stop_cleanly();
        if !self.quiet {
            let place =
                folder.map_or(String::new(), |folder| format!(" into {}", folder.display()));
            self.bar.suspend(|| output::message(&format!("Sampling{place} with seed {seed}")));
        }
    }

    fn progress(&self, progress: Progress) {
        let Progress { activity, done, total, acceptance_rate } = progress;
        let look = Some((activity, total.is_some()));
        if self.activity.lock().is_ok_and(|mut last| std::mem::replace(&mut *last, look) != look) {
            let template = match total {
                Some(_) => "{prefix:8} {wide_bar} {human_pos}/{human_len}{msg}, {eta} left",
                None => "{prefix:8} {human_pos} steps{msg}",
            };
            self.bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
            self.bar.set_prefix(activity.to_string());
            self.bar.reset_eta();
        }
        let accepted = acceptance_rate.map(|rate| format!(", {:.0}% accepted", 100.0 * rate));
        self.bar.set_length(total.unwrap_or(done));
        self.bar.set_message(accepted.unwrap_or_default());
        self.bar.set_position(done);
    }
}
