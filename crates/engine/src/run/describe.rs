//! What a run says about itself, without looking at its draws.

use std::path::Path;

use manychain_sampler::ProposalKind;
use manychain_store::{Layout, Shard};

use super::Run;
use crate::checkpoint::Metadata;
use crate::evidence::{self, Evidence};
use crate::sink::Sink;
use crate::{Report, Result, StopReason};

impl Run<'_> {
    pub(super) fn layout(&self) -> Result<Layout> {
        let chains = self.settings.chains();
        Ok(Layout {
            identity: self.settings.identity(self.model)?,
            seed: self.settings.seed(),
            settings: self.settings.stored()?.into(),
            shard: self.settings.shard(),
            chains: chains.start + 1..chains.end + 1,
            total_chains: self.settings.total_chains(),
            columns: self.stored.specs(),
            shapes: self.stored.shapes(),
        })
    }

    pub(super) fn evidence(&self) -> Evidence {
        let thin = self.state.thin.unwrap_or(1);
        evidence::gather(self.model, self.settings, &self.stored, &self.sampler, thin)
    }

    pub(super) fn metadata(&self, sink: &Sink, reason: StopReason) -> Result<Metadata> {
        let tuning = self.sampler.tuned().map(|tuned| &tuned.tuning);
        let built_in = tuning.filter(|_| self.model.proposal().is_none());
        let evidence = self.evidence();
        let is_prior = built_in.is_some_and(|tuning| tuning.proposal == ProposalKind::Prior);
        let is_scaled = self.model.target().dimension() > 0 && !is_prior;

        let report = Report {
            notices: self.notices.clone(),
            proposal: tuning.map(|_| built_in.map_or("custom".into(), |t| t.proposal.to_string())),
            shape: built_in.filter(|_| is_scaled).map(|tuning| tuning.shape),
            scale: tuning.filter(|_| is_scaled).and_then(|tuning| tuning.common_scale()),
            df: built_in.and_then(|tuning| tuning.freedom).filter(|df| df.is_finite()),
            chains: self.settings.chains().len(),
            draws: self.draws() as usize,
            warmup: Some(self.sampler.warmup_steps()),
            thin: self.state.thin,
            seed: Some(self.settings.seed()),
            shard: Some(self.settings.shard()).filter(|&shard| shard != Shard::WHOLE),
            simd: manychain_kernel::level_name().unwrap_or_default().into(),
            acceptance_rate: self.sampler.acceptance_rate(),
            blocks: self.sampler.move_rates(),
            out: sink.folder().map(Path::to_owned),
            rows_used: self.model.rows_used(),
            divergences: self
                .sampler
                .ensemble()
                .filter(|_| evidence.hamiltonian)
                .map(|chains| chains.divergences()),
            stop_reason: Some(reason),
            seconds: self.state.seconds.with_total(),
            ..Report::default()
        };
        let mut settings = self.settings.stored()?;
        if self.state.extended && !reason.is_unfinished() {
            // Its checks fell elsewhere than a new run's would, so only the count repeats it.
            settings.insert("draws".into(), self.draws().into());
        }
        Ok(Metadata { report, settings, evidence })
    }
}
