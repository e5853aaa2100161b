//! A kernel bound to its data, and the loop that times it.

use std::cell::RefCell;

use anyhow::Result;

use super::arrays::Arrays;
use super::clock::Stopwatch;
use super::loader::{Function, Loader};
use super::near_code::NearCode;
use super::observe;
use crate::arch::{Arguments, CallLoop, FloatMode, Returned, Word, empty_function};
use crate::backend::native::protocol::{Called, NativeBinding};
use crate::backend::worker::{Calls, Sample};
use crate::counters::Counts;
use crate::inputs::Stream;
use crate::suite::Access;

pub(crate) struct BoundKernel {
    arrays: Arrays,
    /// One for each link offset.
    images: Vec<Functions>,
    /// For each link offset, the state of each copy in a batch; none before its first use.
    states: Vec<Vec<u64>>,
    is_checksum: bool,
}

#[derive(Clone, Copy)]
struct Functions {
    near_code: &'static RefCell<NearCode>,
    kernel: Function,
    repeat: Option<Function>,
    empty: Option<Function>,
    setup: Option<Function>,
    reset: Option<Function>,
    answer: Option<Function>,
    teardown: Option<Function>,
}

impl BoundKernel {
    pub fn bind(
        NativeBinding { symbols, data, shift, as_executable }: NativeBinding,
        loader: &mut Loader,
    ) -> Result<Self> {
        let mut images = Vec::new();
        let mut places = shift.map(|shift| Stream::named(shift, "images"));
        for path in &symbols.images {
            let image = loader.load(path, places.as_mut().map(Stream::bits), as_executable)?;
            let optional = |symbol: &Option<String>| image.find(symbol.as_ref()?, &[]);
            let hook = |symbol: &Option<String>| {
                symbol.as_ref().map(|symbol| image.require(symbol, &symbols.providers)).transpose()
            };
            images.push(Functions {
                near_code: image.near_code,
                kernel: image.require(&symbols.symbol, &symbols.providers)?,
                repeat: optional(&symbols.repeat),
                empty: optional(&symbols.empty),
                setup: hook(&symbols.setup)?,
                reset: hook(&symbols.reset)?,
                answer: hook(&symbols.answer)?,
                teardown: hook(&symbols.teardown)?,
            });
        }
        Ok(Self {
            arrays: Arrays::map(data)?,
            states: vec![Vec::new(); images.len()],
            images,
            is_checksum: symbols.is_checksum,
        })
    }

    pub fn sample(&mut self, calls: Calls) -> Sample {
        self.set_up(calls.offset);
        self.run(self.images[calls.offset], calls).0
    }

    /// Counts `calls` calls, or if `is_idle` all that goes with them but the kernel.
    pub fn count(&mut self, calls: u64, is_idle: bool) -> Counts {
        observe::count(is_idle, || match (is_idle, self.uses_repeat()) {
            (false, _) => self.sample(Calls::first(calls)),
            (true, true) => self.sample(Calls::first(0)),
            (true, false) => self.sample_empty(calls).0,
        })
    }

    /// Also says whether the empty function was the build's own.
    pub fn sample_empty(&mut self, calls: u64) -> (Sample, bool) {
        self.set_up(0);
        let image = self.images[0];
        let own = image.empty.filter(|_| !self.uses_repeat());
        let empty =
            Functions { kernel: own.unwrap_or(empty_function as Function), repeat: None, ..image };
        (self.run(empty, Calls::first(calls)).0, own.is_some())
    }

    pub fn answer(&mut self, offset: usize, set: usize) -> Called {
        self.set_up(offset);
        FloatMode::take_range_error();
        let (sample, own) =
            self.run(self.images[offset], Calls { offset, first_set: set, count: 1 });
        let range_error = FloatMode::take_range_error().map(str::to_owned);
        let by_hook = self.call_hook(self.images[offset].answer, offset, 0, set);
        let returned = by_hook.filter(|_| self.is_checksum).unwrap_or(own);
        Called { sample, integer: returned.integer, float: returned.float.to_bits(), range_error }
    }

    pub(crate) fn tear_down(self) {
        for (offset, image) in self.images.iter().enumerate() {
            for copy in 0..self.states[offset].len() {
                self.call_hook(image.teardown, offset, copy, 0);
            }
        }
    }

    fn run(&self, functions: Functions, calls: Calls) -> (Sample, Returned) {
        let Calls { offset, first_set, count: calls } = calls;
        let states = &self.states[offset];
        let words = |copy: usize, call: usize| {
            self.arrays.words(copy, first_set + call, Some(states[copy]))
        };
        // The first call into an idle runtime wakes its threads, which is not the kernel's work.
        if let Some(empty) = functions.empty {
            call([], empty);
        }
        let mut stopwatch = Stopwatch::new();
        let mut returned = Returned::default();
        let mut time = |turn: &[Arguments], function, calls| {
            let general = CallLoop::for_arguments(turn.first().unwrap_or(&Arguments::default()));
            // A profile tells the harness's code from the kernel's by the file that it is in.
            let direct = (!observe::is_observing())
                .then(|| functions.near_code.borrow_mut().direct_loop(general, function));
            let call_loop = direct.flatten().unwrap_or(general);
            // SAFETY: as for `call`.
            stopwatch.time(|| unsafe { call_loop.run(turn, function, calls) })
        };
        if self.is_restored() {
            // The clock costs as much as a short kernel, so it is read once for a batch of copies.
            for done in (0..calls as usize).step_by(states.len()) {
                let ready = |copy| {
                    self.arrays.restore(Access::Inout, copy, first_set + done + copy);
                    self.call_hook(functions.reset, offset, copy, first_set + done + copy);
                    Arguments::new(words(copy, done + copy))
                };
                let batch: Vec<Arguments> =
                    (0..states.len().min(calls as usize - done)).map(ready).collect();
                returned = time(&batch, functions.kernel, batch.len() as u64);
            }
        } else if let Some(repeat) = functions.repeat.filter(|_| self.arrays.sets <= 1) {
            let arguments = [Arguments::new([Word::Integer(calls)].into_iter().chain(words(0, 0)))];
            returned = time(&arguments, repeat, 1);
        } else {
            let sets = 0..self.arrays.sets.min(calls as usize);
            let turn: Vec<Arguments> = sets.map(|call| Arguments::new(words(0, call))).collect();
            returned = time(&turn, functions.kernel, calls);
        }
        (stopwatch.finish(), returned)
    }

    /// Whether the calls are made by the build's own loop.
    fn uses_repeat(&self) -> bool {
        self.images[0].repeat.is_some() && !self.is_restored() && self.arrays.sets <= 1
    }

    /// Whether something must happen between one call and the next.
    fn is_restored(&self) -> bool {
        self.images[0].reset.is_some() || self.arrays.has_inout()
    }

    /// Each image has globals of its own, so each is set up by itself.
    fn set_up(&mut self, offset: usize) {
        if !self.states[offset].is_empty() {
            return;
        }
        let Functions { setup, reset, .. } = self.images[offset];
        let has_state = self.arrays.has_state();
        let keeps_globals = !has_state && (setup.is_some() || reset.is_some());
        let copies = if self.is_restored() && !keeps_globals { self.arrays.copies } else { 1 };
        let new_state = |copy| {
            self.arrays.restore(Access::Inout, copy, 0);
            setup.map_or(0, |setup| call(self.arrays.words(copy, 0, None), setup).integer)
        };
        let mut states = Vec::new();
        for state in (0..copies).map(new_state) {
            if has_state && states.contains(&state) {
                // One static state cannot be copied. Set it up again for the only copy there is.
                states = vec![new_state(0)];
                break;
            }
            states.push(state);
        }
        self.states[offset] = states;
    }

    /// A hook gets the state, then the kernel's other arguments.
    fn call_hook(
        &self,
        hook: Option<Function>,
        offset: usize,
        copy: usize,
        set: usize,
    ) -> Option<Returned> {
        let hook = hook?;
        let state = self.arrays.has_state().then_some(Word::Integer(self.states[offset][copy]));
        Some(call(state.into_iter().chain(self.arrays.words(copy, set, None)), hook))
    }
}

/// Calls a function once, outside the clock.
fn call(words: impl IntoIterator<Item = Word>, function: Function) -> Returned {
    // SAFETY: the manifest gives the function's signature. If it is wrong, only this worker
    // suffers, and the harness reports its crash or its wrong answer.
    unsafe { Arguments::new(words).call(function) }
}
