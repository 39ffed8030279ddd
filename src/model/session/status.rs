//! Whether something that a set-up declares takes effect, and why not.

use super::FileSpan;
use crate::model::claude::schema::Fault;

#[derive(Debug, Clone)]
pub(crate) enum Status<'a> {
    Active,
    /// The client rejects it, or the file that holds it.
    Dropped(Cause<'a>),
    /// Another item takes its place. The cause points at that one.
    Hidden(Cause<'a>),
    /// A setting or a variable switches it off.
    Disabled(Cause<'a>),
}

#[derive(Debug, Clone)]
pub(crate) struct Cause<'a> {
    /// A clause that can follow "because". It quotes no value, since any value may be a secret.
    pub(crate) reason: String,
    /// `None` for a cause that is written in no file, such as a variable of the shell.
    pub(crate) at: Option<FileSpan<'a>>,
    /// The details, if the cause is a value that the client rejects.
    pub(crate) fault: Option<Box<Fault>>,
}

impl<'a> Status<'a> {
    pub(crate) fn is_active(&self) -> bool {
        matches!(self, Self::Active)
    }

    pub(crate) fn cause(&self) -> Option<&Cause<'a>> {
        match self {
            Self::Active => None,
            Self::Dropped(cause) | Self::Hidden(cause) | Self::Disabled(cause) => Some(cause),
        }
    }

    /// Why the item does not take effect, as a clause that can follow "because".
    pub(crate) fn reason(&self) -> Option<String> {
        self.cause().map(|cause| cause.reason.clone())
    }

    /// Where the item that hides this one is declared.
    pub(crate) fn hidden_by(&self) -> Option<&FileSpan<'a>> {
        if let Self::Hidden(cause) = self { cause.at.as_ref() } else { None }
    }

    /// This status, unless it is active and `other` gives one that is not.
    pub(super) fn or(self, other: impl FnOnce() -> Option<Self>) -> Self {
        if self.is_active() { other().unwrap_or(self) } else { self }
    }
}

impl<'a> Cause<'a> {
    pub(super) fn new(reason: impl Into<String>, at: Option<FileSpan<'a>>) -> Self {
        Self { reason: reason.into(), at, fault: None }
    }

    pub(super) fn of_fault(file: super::LayerFile<'a>, fault: &Fault) -> Self {
        let reason = match fault.place.as_str() {
            "" => fault.message.clone(),
            place => format!("`{place}` is not valid"),
        };
        Self { reason, at: Some(file.at(&fault.span)), fault: Some(Box::new(fault.clone())) }
    }
}
