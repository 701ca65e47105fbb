//! A value that outlasts failed attempts to make it anew. This is why a typo never costs the picture.

use hotset_format::diagnostic::Diagnostic;

/// Why an attempt gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absent {
    Loading,
    Failed,
}

/// The result of the last attempt that succeeded, and how the latest attempt went.
#[derive(Clone, Debug)]
pub struct LastGood<T> {
    value: Option<T>,
    /// Why the last attempt gave no value, or `None` if it gave `value`.
    absent: Option<Absent>,
    /// The diagnostics of the last attempt, whether it succeeded or not.
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Default for LastGood<T> {
    fn default() -> Self {
        Self { value: None, absent: Some(Absent::Loading), diagnostics: Vec::new() }
    }
}

impl<T> LastGood<T> {
    /// Records one attempt after a value that was stored elsewhere, as a texture is in the earlier version of its model.
    pub fn after(earlier: Option<T>, attempt: Result<T, Absent>) -> Self {
        let mut last_good = Self { value: earlier, ..Self::default() };
        last_good.record(attempt, Vec::new());
        last_good
    }

    pub fn record(&mut self, attempt: Result<T, Absent>, diagnostics: Vec<Diagnostic>) {
        self.diagnostics = diagnostics;
        self.absent = attempt.as_ref().err().copied();
        if let Ok(value) = attempt {
            self.value = Some(value);
        }
    }

    /// Records an attempt that is over at once, and that has one error if it fails.
    pub fn record_result(&mut self, attempt: Result<T, Diagnostic>) {
        match attempt {
            Ok(value) => self.record(Ok(value), Vec::new()),
            Err(error) => self.record(Err(Absent::Failed), vec![error]),
        }
    }

    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// Returns the value, however old it is, or why there has never been one.
    pub fn get(&self) -> Result<T, Absent>
    where
        T: Clone,
    {
        self.value.clone().ok_or(self.absent.unwrap_or(Absent::Failed))
    }

    /// Does as `get` does, but gives a placeholder if the attempt failed and there has never been a value.
    pub fn or_placeholder(self, placeholder: impl FnOnce() -> T) -> Result<T, Absent> {
        match (self.value, self.absent) {
            (Some(value), _) => Ok(value),
            (None, Some(Absent::Loading)) => Err(Absent::Loading),
            (None, _) => Ok(placeholder()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_failed_and_was_never_good_gets_the_placeholder() {
        let shown = |earlier, attempt| LastGood::after(earlier, attempt).or_placeholder(|| "placeholder");
        assert_eq!(shown(Some("old"), Ok("new")), Ok("new"));
        assert_eq!(shown(Some("old"), Err(Absent::Failed)), Ok("old"));
        assert_eq!(shown(Some("old"), Err(Absent::Loading)), Ok("old"));
        assert_eq!(shown(None, Err(Absent::Failed)), Ok("placeholder"));
        assert_eq!(shown(None, Err(Absent::Loading)), Err(Absent::Loading));
    }
}
