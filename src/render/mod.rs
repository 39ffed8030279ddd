mod artefact;
pub(crate) mod bundle;
pub(crate) mod marketplace;
pub(crate) mod records_index;

pub(crate) use artefact::Artefact;
