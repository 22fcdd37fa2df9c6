//! The messages between a hub and its members.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::net::Terms;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use slalom_compile::script::Script;
use slalom_engine::{Account, Config, Part, Share};
use slalom_exec::Mode;
use slalom_model::{Batch, Domains, Goal, Limits, Program, Tail, Termination, Test};

/// Raise this with any change to the types that messages hold, or to a target's shared memory.
const VERSION: u32 = 2;
/// The largest message to a server has room for the largest input.
pub(crate) const TO_SERVER: usize = 40 << 20;
/// The largest to a client has room for the builds of a very large program.
const TO_CLIENT: usize = 1 << 30;

/// What both ends of a link must agree on.
pub fn terms() -> Terms {
    let version = format!("{} (protocol {VERSION})", env!("CARGO_PKG_VERSION"));
    Terms { version, to_server: TO_SERVER, to_client: TO_CLIENT }
}

/// A message's bytes.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    // Only a sequence of unknown length could fail, and no message has one.
    postcard::to_stdvec(message).unwrap_or_default()
}

/// The message that these bytes are, if any.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    postcard::take_from_bytes(bytes).ok().filter(|(_, rest)| rest.is_empty()).map(|(one, _)| one)
}

/// What a member does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It runs a whole search.
    Search,
    /// It runs the lead's batches.
    Execute,
}

/// From a member to the hub, which believes none of it.
#[derive(Debug, Serialize, Deserialize)]
pub enum Up {
    /// The first message.
    Hello(Role),
    /// An input that adds goals.
    Find(Find),
    /// An input that shows a bug on the sanitizer build.
    Suspect(ByteBuf),
    /// The inputs of the oldest unanswered [`Order`] that show something new.
    Sifted(Vec<u32>),
    /// Asks for [`Down::Tracer`], once.
    NeedsTracer,
    /// The work since the last report.
    Report(Report),
    /// Why the member cannot go on.
    Failed(String),
}

/// From the hub to a member.
#[derive(Debug, Serialize, Deserialize)]
pub enum Down {
    /// The first message.
    Kit(Box<Kit>),
    /// The second.
    Start(Start),
    /// A test of the suite, with the goals that it added.
    Test(Test),
    /// The targets that are now the member's own.
    Share(Share),
    /// Inputs to run.
    Order(Order),
    /// The tracing build, if the program has one.
    Tracer(Option<(ByteBuf, Arc<Script>)>),
    /// The oldest unanswered find or suspect is safe with the hub.
    Heard,
    /// The member is of no use to this run, for this reason.
    Dismissed(String),
    /// The run is over.
    End {
        /// Whether a signal ended it, so that it may well be resumed.
        is_interrupted: bool,
    },
}

/// The built program, and how to search it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Kit {
    /// The site table.
    pub program: Program,
    /// The lead's settings.
    pub config: Config,
    /// How the fast build is run.
    pub mode: Mode,
    /// The fast build.
    #[serde(with = "serde_bytes")]
    pub fast: Vec<u8>,
    /// The replay build.
    #[serde(with = "serde_bytes")]
    pub replay: Vec<u8>,
    /// Its binaries with sanitizers.
    pub sanitized: Vec<ByteBuf>,
    /// What the tracing build costs, in steps. `None` if the run wants no solver.
    pub tracer_steps: Option<u64>,
}

/// What is one member's own.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Start {
    /// The seed of its random choices.
    pub seed: u64,
    /// Its budget.
    pub max_executions: Option<u64>,
    /// The time until the search is to wrap up.
    pub wrap_up: Option<Duration>,
}

/// An input, and what its member says about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Find {
    /// The bytes of its values.
    pub input: ByteBuf,
    /// The events of its run.
    pub steps: u64,
    /// The goals that the member knows no other test of.
    pub goals: Vec<Goal>,
    /// How its run ends.
    pub termination: Termination,
}

/// Some work, for the progress display and the summary.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// The inputs that were run.
    pub executions: u64,
    /// What each part did.
    pub accounts: BTreeMap<Part, Account>,
}

/// A batch on its way to an executor.
#[derive(Debug, Serialize, Deserialize)]
pub struct Order {
    /// The stage that made it.
    pub part: Part,
    /// The steps that its runs may cost beside their events.
    pub allowance: u64,
    limits: Limits,
    past_trace: bool,
    /// `None` if they are those of the order before.
    domains: Option<Arc<Domains>>,
    /// Each input shares a start and an end with the one before, as mutants and walks do.
    changes: Vec<Change>,
    #[serde(with = "serde_bytes")]
    middles: Vec<u8>,
}

/// The lengths of an input's shared start, of its own middle and of its shared end, and its tail.
#[derive(Debug, Serialize, Deserialize)]
struct Change(usize, usize, usize, Tail);

impl Order {
    /// `domains` are those that the member has, and become the batch's.
    pub(crate) fn new(
        part: Part,
        batch: &Batch,
        allowance: u64,
        domains: &mut Arc<Domains>,
    ) -> Self {
        let (mut changes, mut middles, mut before) = (Vec::new(), Vec::new(), &[][..]);
        for request in (0..batch.len()).map(|index| batch.get(index)) {
            let (start, end) = shared(before, request.bytes);
            let middle = &request.bytes[start..request.bytes.len() - end];
            middles.extend_from_slice(middle);
            changes.push(Change(start, middle.len(), end, request.tail));
            before = request.bytes;
        }
        let earlier = std::mem::replace(domains, batch.domains.clone());
        Self {
            part,
            allowance,
            limits: batch.limits,
            past_trace: batch.past_trace,
            domains: (!Arc::ptr_eq(&earlier, domains)).then(|| domains.clone()),
            changes,
            middles,
        }
    }

    /// Turns `batch`, which is that of the order before, into this one's. `None` if it is damaged.
    pub fn unpack(&self, batch: &mut Batch) -> Option<()> {
        batch.clear();
        (batch.limits, batch.past_trace) = (self.limits, self.past_trace);
        batch.domains = self.domains.as_ref().unwrap_or(&batch.domains).clone();
        let (mut middles, mut before) = (self.middles.as_slice(), Vec::new());
        for &Change(start, length, end, tail) in &self.changes {
            let middle = middles.split_off(..length)?;
            let parts = [before.get(..start)?, middle, &before[before.len().checked_sub(end)?..]];
            before = parts.concat();
            batch.push(&before, tail);
        }
        Some(())
    }
}

/// The lengths of a start and of an end that two inputs share, in whole words.
fn shared(first: &[u8], second: &[u8]) -> (usize, usize) {
    let words = first.as_chunks::<8>().0.iter().zip(second.as_chunks::<8>().0);
    let start = 8 * words.take_while(|(a, b)| a == b).count();
    let (first, second) = (first[start..].as_rchunks::<8>().1, second[start..].as_rchunks::<8>().1);
    let words = first.iter().rev().zip(second.iter().rev());
    (start, 8 * words.take_while(|(a, b)| a == b).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn orders_arrive_as_the_batches_that_were_sent_and_mutants_take_little_room() {
        let model: Vec<u8> = (0..=250).collect();
        let (mut sent, mut domains, mut got) = (Batch::default(), Arc::default(), Batch::default());
        sent.domains = Arc::new(Domains { ranges: vec![Default::default(); 3] });
        for at in 0..model.len() {
            sent.push(&model, Tail::Fill(7))[at] ^= 1;
            sent.push(&model[..model.len() - at % 9], Tail::Draw(at as u64));
        }
        sent.push(&[], Tail::Stop);
        sent.push(&[0; 40], Tail::Stop);
        sent.push(&[0; 17], Tail::Stop);
        for _ in 0..2 {
            let bytes = encode(&Order::new(Part::Walks, &sent, 5, &mut domains));
            assert!(bytes.len() < sent.size() * 3 / 5);
            decode::<Order>(&bytes).unwrap().unpack(&mut got).unwrap();
            assert_eq!((got.len(), &got.domains), (sent.len(), &sent.domains));
            assert!((0..sent.len()).all(|index| got.get(index) == sent.get(index)));
        }
    }

    #[test]
    fn a_cut_or_padded_message_is_none() {
        let bytes = encode(&Up::Sifted(vec![1, 300, 70_000]));
        assert!(decode::<Up>(&bytes).is_some());
        assert!((0..bytes.len()).all(|length| decode::<Up>(&bytes[..length]).is_none()));
        assert!(decode::<Up>(&[&bytes[..], &[0]].concat()).is_none());
    }
}
