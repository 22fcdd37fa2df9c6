//! A search as one of several, which share their tests and divide the targets.

use serde::{Deserialize, Serialize};
use slalom_model::search::{HostError, StopReason};
use slalom_model::{SiteId, Test};

/// The other searches of a run.
pub trait Team {
    /// Something that has come in. It is asked between turns, and must not wait.
    fn next(&mut self) -> Result<Option<Arrival>, HostError>;

    /// The targets that this search should work on first.
    fn share(&self) -> Share;

    /// Ends the others' work. What they still had on its way then comes from [`Team::next`].
    fn close(&mut self, reason: StopReason);
}

/// What a search gets from its team.
#[derive(Debug)]
pub enum Arrival {
    /// A test that is in the suite. Of its goals, it needs only those that it added.
    Test(Test),
    /// An input that is said to show a bug.
    Suspect(Vec<u8>),
}

/// One search's part of the sites.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// Its number, from 0.
    pub index: u32,
    /// How many other searches there are.
    pub others: u32,
}

impl Share {
    /// Whether a site is in it. Neighbours go to different searches, in no fixed rhythm.
    pub fn has(self, site: SiteId) -> bool {
        let spread = u64::from(site.wrapping_mul(0x9e37_79b9));
        (spread * (u64::from(self.others) + 1)) >> 32 == u64::from(self.index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_site_is_in_one_share_and_the_shares_are_even() {
        for others in [0, 1, 2, 6, 63] {
            let shares = || (0..=others).map(|index| Share { index, others });
            // Sites often come in pairs or triples, of which only one is a target.
            let sites = || (0..6_400).map(|site| 6 * site);
            assert!(sites().all(|site| shares().filter(|share| share.has(site)).count() == 1));
            for share in shares() {
                let size = sites().filter(|&site| share.has(site)).count() as u32 * (others + 1);
                assert!((5_800..7_000).contains(&size), "{share:?} has {size}");
            }
        }
    }
}
