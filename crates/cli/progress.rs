//! A progress bar on standard error, shown only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        Self::with_figures("{pos}/{len}")
    }

    pub fn of_bytes() -> Self {
        Self::with_figures("{bytes}/{total_bytes}")
    }

    fn with_figures(figures: &str) -> Self {
        let style =
            ProgressStyle::with_template(&format!("{{msg}} {{wide_bar}} {figures} {{elapsed}}"));
        let bar = ProgressBar::new(0).with_style(style.expect("the template is valid"));
        Self(bar.with_finish(ProgressFinish::AndClear))
    }
}

impl realgap::gap::Progress for Bar {
    fn begin(&self, stage: &str, pieces: usize) {
        self.0.set_position(0);
        self.0.set_length(pieces as u64);
        self.0.set_message(stage.to_owned());
    }

    fn advance(&self, pieces: usize) {
        self.0.inc(pieces as u64);
        self.0.update(|state| state.set_len(state.len().unwrap_or(0).max(state.pos())));
    }
}
