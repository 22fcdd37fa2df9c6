//! The inputs that have been generalised, with an index of their tokens.

use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;
use slalom_model::Outcome;

/// The token that marks where text could be removed, and so where other text may fit.
pub(super) const GAP: &[u8] = b"";

/// The tokens of an input that its outcomes need, with gaps in the place of the others.
pub(super) struct Template {
    pub tokens: Vec<Box<[u8]>>,
    /// What lets the program go on to a second copy of it, if anything does. It is then a whole
    /// statement or item.
    pub separator: Option<&'static [u8]>,
    /// The input that has it in one of its spans, and the length of its run.
    pub input: Vec<u8>,
    pub span: usize,
    pub length: usize,
    /// One of the outcomes that it was the first template to have.
    pub outcome: Outcome,
    pub turns: u32,
}

impl Template {
    pub fn tokens(&self) -> Vec<&[u8]> {
        self.tokens.iter().map(|token| &**token).collect()
    }
}

#[derive(Default)]
pub(super) struct Templates {
    pub all: Vec<Template>,
    /// The indices of those that have a separator.
    whole: Vec<usize>,
    /// For each distinct token, the templates that have it and its indices there.
    uses: Vec<Vec<(usize, usize)>>,
    /// The index in `uses` of each token, in lower case.
    distinct: FxHashMap<Vec<u8>, usize>,
}

impl Templates {
    pub fn add(&mut self, template: Template) {
        for (at, token) in template.tokens.iter().enumerate() {
            let index = *self.distinct.entry(token.to_ascii_lowercase()).or_insert(self.uses.len());
            self.uses.resize_with(self.distinct.len(), Vec::new);
            self.uses[index].push((self.all.len(), at));
        }
        self.whole.extend(template.separator.map(|_| self.all.len()));
        self.all.push(template);
    }

    /// Some template. Half of the time it is a whole one.
    pub fn any(&self, rng: &mut SmallRng) -> Option<&Template> {
        if rng.random() { self.whole(rng) } else { None }.or_else(|| self.all.choose(rng))
    }

    /// Some template that has a separator.
    pub fn whole(&self, rng: &mut SmallRng) -> Option<&Template> {
        self.whole.choose(rng).map(|&index| &self.all[index])
    }

    /// Some template that has a token, and its index there.
    pub fn use_of(&self, token: &[u8], rng: &mut SmallRng) -> Option<(&Template, usize)> {
        let uses = &self.uses[*self.distinct.get(&token.to_ascii_lowercase())?];
        uses.choose(rng).map(|&(index, at)| (&self.all[index], at))
    }

    /// The same for some token, of which the rare ones are as likely as the common ones.
    pub fn any_use(&self, rng: &mut SmallRng) -> Option<(&Template, usize)> {
        self.uses.choose(rng)?.choose(rng).map(|&(index, at)| (&self.all[index], at))
    }
}
