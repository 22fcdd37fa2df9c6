//! Inputs that a fuzzer entry is given before the snapshot.

/// After these, the program has built the tables and static objects that it builds on first use.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WarmUp(Vec<Vec<u8>>);

impl WarmUp {
    /// The room for them in shared memory.
    const MAX_BYTES: usize = 2048;

    /// These and one more, if there is room for it.
    pub fn with(&self, input: &[u8]) -> Option<Self> {
        let longer = Self([&self.0[..], &[input.to_vec()]].concat());
        (longer.0.len() <= u8::MAX.into() && longer.bytes().len() <= Self::MAX_BYTES)
            .then_some(longer)
    }

    /// As the runtime reads them.
    pub fn bytes(&self) -> Vec<u8> {
        let sized = |input: &Vec<u8>| [&(input.len() as u16).to_le_bytes()[..], input].concat();
        std::iter::once(self.0.len() as u8).chain(self.0.iter().flat_map(sized)).collect()
    }
}
