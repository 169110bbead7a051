//! Runs a pattern's automata a byte at a time, and looks at the interrupt after each byte.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, NFA, State, WhichCaptures};
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::primitives::StateID;
use regex_automata::{Anchored, Input, Match, MatchKind, Span};
use regex_syntax::hir::Hir;

use crate::interrupt::Interrupt;

pub(super) struct Stepper {
    /// Finds where the first match ends.
    forward: (DFA, Cache),
    /// Finds where it starts.
    reverse: (DFA, Cache),
    /// Finds the literals that every match starts with.
    prefilter: Option<Prefilter>,
}

/// A DFA cannot decide a Unicode `\b` beside a byte that is not ASCII.
struct Undecided;

impl Stepper {
    pub(super) fn new(hir: &Hir) -> Self {
        let automaton = |reverse, kind| {
            let config = thompson::Config::new().utf8(false).which_captures(WhichCaptures::None);
            let nfa = NFA::compiler().configure(config.reverse(reverse)).build_from_hir(hir);
            let config = DFA::config()
                .match_kind(kind)
                .unicode_word_boundary(true)
                .specialize_start_states(!reverse)
                .skip_cache_capacity_check(true);
            let nfa = nfa.expect("the pattern has compiled under a stricter limit");
            let dfa = DFA::builder().configure(config).build_from_nfa(nfa);
            let dfa = dfa.expect("the config rules out both of the builder's errors");
            let cache = dfa.create_cache();
            (dfa, cache)
        };
        let forward = automaton(false, MatchKind::LeftmostFirst);
        let prefilter = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, hir)
            .filter(|it| it.is_fast() && !forward.0.get_nfa().is_always_start_anchored());
        Self { forward, reverse: automaton(true, MatchKind::All), prefilter }
    }

    /// The leftmost match. What an interrupted search returns has no meaning.
    pub(super) fn find(&mut self, input: &Input<'_>, interrupt: &Interrupt) -> Option<Match> {
        let found = self.match_end(input, interrupt).and_then(|end| {
            let Some(end) = end else { return Ok(None) };
            let before = input.clone().range(input.start()..end).anchored(Anchored::Yes);
            Ok(self.match_start(&before, interrupt)?.map(|start| Match::must(0, start..end)))
        });
        found.unwrap_or_else(|Undecided| self.simulate(input, interrupt))
    }

    /// A DFA enters a matching state one byte after the match.
    fn match_end(
        &mut self,
        input: &Input<'_>,
        interrupt: &Interrupt,
    ) -> Result<Option<usize>, Undecided> {
        let (dfa, cache) = &mut self.forward;
        let (mut at, mut end) = (input.start(), None);
        let mut state = dfa.start_state_forward(cache, input).or(Err(Undecided))?;
        while at <= input.end() && !state.is_dead() && !interrupt.is_set() {
            if state.is_start() && self.prefilter.is_some() {
                let Some(next) = candidate(self.prefilter.as_ref(), input, at) else { break };
                if next > at {
                    at = next;
                    let rest = input.clone().range(at..input.end());
                    state = dfa.start_state_forward(cache, &rest).or(Err(Undecided))?;
                }
            }
            let next = match input.haystack().get(at) {
                Some(&byte) => dfa.next_state(cache, state, byte),
                None => dfa.next_eoi_state(cache, state),
            };
            state = next.ok().filter(|state| !state.is_quit()).ok_or(Undecided)?;
            if state.is_match() {
                end = Some(at);
                if input.get_earliest() {
                    break;
                }
            }
            at += 1;
        }
        Ok(end)
    }

    fn match_start(
        &mut self,
        input: &Input<'_>,
        interrupt: &Interrupt,
    ) -> Result<Option<usize>, Undecided> {
        let (dfa, cache) = &mut self.reverse;
        let mut state = dfa.start_state_reverse(cache, input).or(Err(Undecided))?;
        let mut start = None;
        for at in (input.start()..=input.end()).rev() {
            if state.is_dead() || interrupt.is_set() {
                break;
            }
            let next = match input.haystack()[..at].last() {
                Some(&byte) => dfa.next_state(cache, state, byte),
                None => dfa.next_eoi_state(cache, state),
            };
            state = next.ok().filter(|state| !state.is_quit()).ok_or(Undecided)?;
            start = if state.is_match() { Some(at) } else { start };
        }
        Ok(start)
    }

    /// Follows every path through the NFA at once, in the order that the pattern prefers them.
    fn simulate(&self, input: &Input<'_>, interrupt: &Interrupt) -> Option<Match> {
        let (nfa, text) = (self.forward.0.get_nfa(), input.haystack());
        let reached = vec![usize::MAX; nfa.states().len()];
        let mut paths = Paths { nfa, text, live: Vec::new(), reached, stack: Vec::new() };
        let (mut at, mut found, mut current) = (input.start(), None, Vec::new());
        while at <= input.end() && !interrupt.is_set() {
            if found.is_none() {
                if paths.live.is_empty() {
                    at = candidate(self.prefilter.as_ref(), input, at)?;
                }
                paths.enter(nfa.start_anchored(), at, at);
            } else if paths.live.is_empty() {
                break;
            }
            std::mem::swap(&mut current, &mut paths.live);
            for (id, start) in current.drain(..) {
                let next = match nfa.state(id) {
                    State::Match { .. } => {
                        found = Some(Match::must(0, start..at));
                        break;
                    }
                    State::ByteRange { trans } => trans.matches(text, at).then_some(trans.next),
                    State::Sparse(transitions) => transitions.matches(text, at),
                    State::Dense(transitions) => transitions.matches(text, at),
                    _ => None,
                };
                if let Some(next) = next {
                    paths.enter(next, start, at + 1);
                }
            }
            at += 1;
        }
        found
    }
}

/// The first offset from `at` on where a match may start.
fn candidate(prefilter: Option<&Prefilter>, input: &Input<'_>, at: usize) -> Option<usize> {
    let rest = Span::from(at..input.end());
    prefilter.map_or(Some(at), |it| Some(it.find(input.haystack(), rest)?.start))
}

struct Paths<'a> {
    nfa: &'a NFA,
    text: &'a [u8],
    /// The state of each path and the offset that it started at, the preferred path first.
    live: Vec<(StateID, usize)>,
    /// For each state, the offset at which a path last reached it.
    reached: Vec<usize>,
    stack: Vec<StateID>,
}

impl Paths<'_> {
    /// Adds a path for each state that `id` leads to at the offset `at`, without reading a byte.
    fn enter(&mut self, id: StateID, start: usize, at: usize) {
        self.stack.push(id);
        while let Some(id) = self.stack.pop() {
            if std::mem::replace(&mut self.reached[id.as_usize()], at) == at {
                continue;
            }
            match *self.nfa.state(id) {
                State::Look { look, next } => {
                    let holds = self.nfa.look_matcher().matches(look, self.text, at);
                    self.stack.extend(holds.then_some(next));
                }
                State::Union { ref alternates } => self.stack.extend(alternates.iter().rev()),
                State::BinaryUnion { alt1, alt2 } => self.stack.extend([alt2, alt1]),
                State::Capture { next, .. } => self.stack.push(next),
                _ => self.live.push((id, start)),
            }
        }
    }
}
