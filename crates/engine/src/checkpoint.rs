//! What a run saves beside its draws. Later versions must be able to read both kinds of record.

use manychain_sampler::Snapshot;
use serde::{Deserialize, Serialize};

use crate::config::Keys;
use crate::evidence::Evidence;
use crate::stopping::Stopping;
use crate::{Report, Seconds};

/// What a run has decided and counted, beyond its chains.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunState {
    /// Known once warm-up is over.
    pub thin: Option<u64>,
    pub stopping: Option<Stopping>,
    /// Whether `resume` has changed its length.
    pub extended: bool,
    pub seconds: Seconds,
}

/// All that `resume` needs but the model. It is CBOR, which keeps every bit of a float.
#[derive(Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    /// As last extended.
    pub settings: Keys,
    pub state: RunState,
    pub sampler: Snapshot,
}

impl Checkpoint {
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        ciborium::into_writer(self, &mut bytes).expect("writing plain data to memory cannot fail");
        bytes
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, impl std::error::Error + use<>> {
        ciborium::from_reader(bytes)
    }
}

/// The contents of `run.json`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Metadata {
    #[serde(flatten)]
    pub report: Report,
    pub settings: Keys,
    pub evidence: Evidence,
}
