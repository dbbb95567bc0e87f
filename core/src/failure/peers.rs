//! What an event is compared with. Comparing all with all takes minutes for thousands of ranks' files.

use super::reading::Reading;

pub(crate) struct Peers<'r, 'a> {
    /// In the order of the input.
    events: Vec<&'r Reading<'a>>,
    /// Each sign at each confidence, from two files, so that one of them is always another file.
    samples: Vec<&'r Reading<'a>>,
}

impl<'r, 'a> Peers<'r, 'a> {
    pub fn among(events: &[&'r Reading<'a>]) -> Self {
        let mut samples: Vec<&Reading> = Vec::new();
        for &event in events {
            let mut alike = samples.iter().filter(|sample| {
                sample.found.sign == event.found.sign && sample.confidence == event.confidence
            });
            if alike.next().is_none_or(|first| first.log != event.log) && alike.next().is_none() {
                samples.push(event);
            }
        }
        Self {
            events: events.to_vec(),
            samples,
        }
    }

    pub fn in_file_of(&self, event: &Reading) -> &[&'r Reading<'a>] {
        let start = self.events.partition_point(|other| other.log < event.log);
        let end = self.events.partition_point(|other| other.log <= event.log);
        &self.events[start..end]
    }

    /// Of an event in another file, `test` may look only at its sign and confidence.
    pub fn any(&self, event: &Reading, test: &dyn Fn(&Reading) -> bool) -> bool {
        let mut peers = self.in_file_of(event).iter().chain(&self.samples);
        peers.any(|other| test(other))
    }
}
