pub(crate) mod records_index;
