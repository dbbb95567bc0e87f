//! Gives line feeds to a log that ends its lines with carriage returns alone, so that they are numbered.
//! In a log with line feeds, a carriage return only redraws a progress bar.

/// How far to look for a line feed.
const HOLD_LIMIT: usize = 4 << 20;

pub(super) enum LineEnds {
    /// No line feed yet, in this text.
    Unknown(String),
    LineFeeds,
    CarriageReturns,
}

impl Default for LineEnds {
    fn default() -> Self {
        Self::Unknown(String::new())
    }
}

impl LineEnds {
    pub fn push(&mut self, text: &str, out: &mut dyn FnMut(&str)) {
        if !matches!(self, Self::LineFeeds) && text.contains('\n') {
            self.decide(Self::LineFeeds, out);
        }
        match self {
            Self::LineFeeds => out(text),
            Self::CarriageReturns => out(&text.replace('\r', "\n")),
            Self::Unknown(held) => {
                held.push_str(text);
                // A progress bar writes its carriage return first, and can run for hours.
                match (held.len() > HOLD_LIMIT, held.starts_with('\r')) {
                    (true, true) => self.decide(Self::LineFeeds, out),
                    (true, false) => self.decide(Self::CarriageReturns, out),
                    (false, _) => {}
                }
            }
        }
    }

    pub fn finish(mut self, out: &mut dyn FnMut(&str)) {
        self.decide(Self::CarriageReturns, out);
    }

    fn decide(&mut self, ends: Self, out: &mut dyn FnMut(&str)) {
        if let Self::Unknown(held) = std::mem::replace(self, ends) {
            self.push(&held, out);
        }
    }
}
