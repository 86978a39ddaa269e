//! What a job still needs, given what its folder holds.

use std::path::Path;

use manychain_store::{RunFolder, StoreError};
use serde::Deserialize;

use crate::checkpoint::Metadata;
use crate::error::refuse;
use crate::settings::DEFAULT_ESS;
use crate::{
    Model, Observer, Options, Parcel, Questions, Report, Result, Resume, Settings, resume, sample,
};

enum Need {
    Start,
    Resume(Box<Resume>),
    Nothing(Box<Report>),
}

pub fn is_done(report: &Report) -> bool {
    report.stop_reason.is_some_and(|reason| !reason.is_unfinished())
}

/// Runs the job, resumes it or skips it.
pub fn advance(parcel: &Parcel, folder: &Path, observer: &dyn Observer) -> Result<Report> {
    let (settings, model) = load(parcel, folder)?;
    Ok(match need(&settings, &model, folder)? {
        Need::Start => sample(&model, &settings, observer)?.report,
        Need::Resume(request) => resume(folder, &request, Some(&model), observer)?.report,
        Need::Nothing(report) => *report,
    })
}

/// The job's report, if it needs no more work.
pub fn finished_report(parcel: &Parcel, folder: &Path) -> Result<Option<Report>> {
    if !folder.exists() {
        return Ok(None);
    }
    let (settings, model) = load(parcel, folder)?;
    Ok(match need(&settings, &model, folder)? {
        Need::Nothing(report) => Some(*report),
        _ => None,
    })
}

fn load(parcel: &Parcel, folder: &Path) -> Result<(Settings, Model<'static>)> {
    let settings = Settings::new(Options { out: Some(folder.into()), ..parcel.options.clone() })?;
    Model::load_from(&settings, &parcel.inputs).map(|model| (settings, model))
}

fn need(settings: &Settings, model: &Model, folder: &Path) -> Result<Need> {
    let run = match RunFolder::open(folder) {
        Err(StoreError::NoRun { .. }) => return Ok(Need::Start),
        opened => opened?,
    };
    let shard = &run.shards()[0];
    if shard.layout.identity != settings.for_model(model)?.identity(model)? {
        refuse!(
            "{} holds this job with other settings or data; delete that folder to run it afresh, \
             or rename the job",
            folder.display()
        );
    }
    let Options { draws, ess, model, data, max_time, .. } = settings.options().clone();
    // Only a length that the batch file has changed is an extension.
    let stored = shard.metadata.as_ref().map_or(&shard.layout.settings, |json| &json["settings"]);
    let has_same_length = stored["draws"].as_u64() == draws && stored["ess"].as_u64() == ess;
    let questions = settings.options().questions.in_full();
    let has_same_summary = (stored["no-summary"] == true) != settings.wants_summary()
        && Questions::deserialize(stored).is_ok_and(|asked| asked.in_full() == questions);
    let no_summary = Some(!settings.wants_summary());
    let mut request = Resume { model, data, max_time, no_summary, questions, ..Resume::default() };
    if !has_same_length {
        (request.draws, request.ess) = (draws, ess.or(draws.is_none().then_some(DEFAULT_ESS)));
    }
    let metadata = shard.metadata.as_ref().and_then(|json| Metadata::deserialize(json).ok());
    Ok(match metadata.map(|metadata| metadata.report).filter(is_done) {
        Some(report) if has_same_length && has_same_summary => Need::Nothing(report.into()),
        _ => Need::Resume(request.into()),
    })
}
