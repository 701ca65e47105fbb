//! A value that outlasts failed attempts to make it anew. This is why a typo never costs the picture.

use hotset_format::diagnostic::Diagnostic;

/// Why an attempt gave no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absent {
    Loading,
    Failed,
}

#[derive(Clone, Debug)]
pub struct LastGood<T> {
    value: Option<T>,
    /// `None` if the last attempt gave `value`.
    absent: Option<Absent>,
    /// Of the last attempt, good or not.
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Default for LastGood<T> {
    fn default() -> Self {
        Self { value: None, absent: Some(Absent::Loading), diagnostics: Vec::new() }
    }
}

impl<T> LastGood<T> {
    /// For a value whose past is kept elsewhere, as a texture's is in its model.
    pub fn after(earlier: Option<T>, attempt: Result<T, Absent>) -> Self {
        let mut kept = Self { value: earlier, ..Self::default() };
        kept.record(attempt, Vec::new());
        kept
    }

    pub fn record(&mut self, attempt: Result<T, Absent>, diagnostics: Vec<Diagnostic>) {
        self.diagnostics = diagnostics;
        self.absent = attempt.as_ref().err().copied();
        if let Ok(value) = attempt {
            self.value = Some(value);
        }
    }

    /// For work that fails with one error, and is never under way.
    pub fn record_result(&mut self, attempt: Result<T, Diagnostic>) {
        match attempt {
            Ok(value) => self.record(Ok(value), Vec::new()),
            Err(error) => self.record(Err(Absent::Failed), vec![error]),
        }
    }

    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// The value, however old, or why there has never been one.
    pub fn get(&self) -> Result<T, Absent>
    where
        T: Clone,
    {
        self.value.clone().ok_or(self.absent.unwrap_or(Absent::Failed))
    }

    /// The same, with a placeholder for what failed and was never good.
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
