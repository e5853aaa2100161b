//! A kernel bound to its data, and the loop that times it.

use anyhow::Result;

use super::clock::Stopwatch;
use super::loader::{Function, Loader};
use super::mapping::{Addresses, Mapping};
use crate::arch::{Arguments, Returned, Word, empty_function};
use crate::suite::Access;
use crate::worker::Sample;
use crate::worker::native::protocol::{self, Binding, Called, Slot};

pub struct Kernel {
    arrays: Vec<Array>,
    slots: Vec<Slot>,
    copies: usize,
    /// One for each link offset.
    images: Vec<Functions>,
    /// One for each link offset, empty before its first use.
    batches: Vec<Batch>,
}

struct Array {
    layout: protocol::Array,
    initial: Option<Mapping>,
    writable: Option<Mapping>,
}

#[derive(Clone, Copy)]
struct Functions {
    kernel: Function,
    repeat: Option<Function>,
    empty: Option<Function>,
    setup: Option<Function>,
    reset: Option<Function>,
    answer: Option<Function>,
    teardown: Option<Function>,
}

/// The arguments for each copy of the data.
#[derive(Default)]
struct Batch {
    states: Vec<u64>,
    for_kernel: Vec<Arguments>,
    /// The state, then the kernel's other arguments.
    for_hooks: Vec<Arguments>,
}

impl Kernel {
    pub fn bind(Binding { code, data }: Binding, loader: &mut Loader) -> Result<Self> {
        let mut images = Vec::new();
        for path in &code.images {
            let image = loader.load(path)?;
            let optional = |symbol: &Option<String>| image.find(symbol.as_ref()?, &[]);
            let hook = |symbol: &Option<String>| {
                symbol.as_ref().map(|symbol| image.require(symbol, &code.providers)).transpose()
            };
            images.push(Functions {
                kernel: image.require(&code.symbol, &code.providers)?,
                repeat: optional(&code.repeat),
                empty: optional(&code.empty),
                setup: hook(&code.setup)?,
                reset: hook(&code.reset)?,
                answer: hook(&code.answer)?,
                teardown: hook(&code.teardown)?,
            });
        }
        let mut addresses = Addresses::default();
        let mut arrays = Vec::new();
        for layout in data.arrays {
            let mut map = |region: &Option<_>, is_writable| {
                region
                    .as_ref()
                    .map(|region| Mapping::new(region, is_writable, &mut addresses))
                    .transpose()
            };
            arrays.push(Array {
                initial: map(&layout.initial, false)?,
                writable: map(&layout.writable, true)?,
                layout,
            });
        }
        let batches = images.iter().map(|_| Batch::default()).collect();
        let kernel = Self { arrays, slots: data.arguments, copies: data.copies, images, batches };
        kernel.restore(Access::Scratch, 0);
        Ok(kernel)
    }

    pub fn sample(&mut self, offset: usize, calls: u64) -> Sample {
        self.set_up(offset);
        self.run(offset, self.images[offset], calls).0
    }

    /// Also says whether the empty function was the build's own.
    pub fn sample_empty(&mut self, calls: u64) -> (Sample, bool) {
        self.set_up(0);
        let image = self.images[0];
        let own = image.empty.filter(|_| image.repeat.is_none() || self.is_restored());
        let empty =
            Functions { kernel: own.unwrap_or(empty_function as Function), repeat: None, ..image };
        (self.run(0, empty, calls).0, own.is_some())
    }

    pub fn answer(&mut self, offset: usize) -> Called {
        self.set_up(offset);
        let (sample, returned) = self.run(offset, self.images[offset], 1);
        self.batches[offset].call_hook(0, self.images[offset].answer);
        Called { sample, integer: returned.integer, float: returned.float.to_bits() }
    }

    pub fn tear_down(self) {
        for (image, batch) in self.images.iter().zip(&self.batches) {
            (0..batch.states.len()).for_each(|copy| batch.call_hook(copy, image.teardown));
        }
    }

    fn run(&self, offset: usize, functions: Functions, calls: u64) -> (Sample, Returned) {
        let batch = &self.batches[offset];
        let mut stopwatch = Stopwatch::new();
        let mut returned = Returned::default();
        if self.is_restored() {
            // The clock costs as much as a short kernel, so it is read once for a batch of copies.
            for done in (0..calls).step_by(batch.states.len()) {
                let copies = batch.states.len().min((calls - done) as usize);
                for copy in 0..copies {
                    self.restore(Access::Inout, copy);
                    batch.call_hook(copy, functions.reset);
                }
                // SAFETY: as in `call`.
                returned = stopwatch.time(|| unsafe {
                    Arguments::call_each(&batch.for_kernel[..copies], functions.kernel)
                });
            }
        } else if let Some(repeat) = functions.repeat {
            let arguments = Arguments::new(
                [Word::Integer(calls)].into_iter().chain(self.words(0, Some(batch.states[0]))),
            );
            returned = stopwatch.time(|| call(&arguments, repeat, 1));
        } else {
            returned = stopwatch.time(|| call(&batch.for_kernel[0], functions.kernel, calls));
        }
        (stopwatch.finish(), returned)
    }

    /// Whether something must happen between one call and the next.
    fn is_restored(&self) -> bool {
        self.images[0].reset.is_some()
            || self.arrays.iter().any(|array| array.layout.access == Access::Inout)
    }

    /// Each image has globals of its own, so each is set up by itself.
    fn set_up(&mut self, offset: usize) {
        if !self.batches[offset].states.is_empty() {
            return;
        }
        let Functions { setup, reset, .. } = self.images[offset];
        let has_state = self.slots.contains(&Slot::State);
        let keeps_globals = !has_state && (setup.is_some() || reset.is_some());
        let copies = if self.is_restored() && !keeps_globals { self.copies } else { 1 };
        let mut states = Vec::new();
        for copy in 0..copies {
            self.restore(Access::Inout, copy);
            let state = setup
                .map_or(0, |setup| call(&Arguments::new(self.words(copy, None)), setup, 1).integer);
            if has_state && states.contains(&state) {
                // One static state cannot be copied. Set it up again for the only copy there is.
                states = vec![setup.map_or(0, |setup| {
                    call(&Arguments::new(self.words(0, None)), setup, 1).integer
                })];
                break;
            }
            states.push(state);
        }
        let arguments = |(copy, &state): (usize, &u64)| {
            let for_hooks =
                has_state.then_some(Word::Integer(state)).into_iter().chain(self.words(copy, None));
            (Arguments::new(self.words(copy, Some(state))), Arguments::new(for_hooks))
        };
        let (for_kernel, for_hooks) = states.iter().enumerate().map(arguments).unzip();
        self.batches[offset] = Batch { states, for_kernel, for_hooks };
    }

    /// The kernel's arguments, without the state if none is given.
    fn words(&self, copy: usize, state: Option<u64>) -> Vec<Word> {
        let word = |slot: &Slot| match *slot {
            Slot::Array(array) => Some(Word::Integer(self.arrays[array].address(copy) as u64)),
            Slot::Integer(bits) => Some(Word::Integer(bits)),
            Slot::Float(bits) => Some(Word::Float(bits)),
            Slot::State => state.map(Word::Integer),
        };
        self.slots.iter().filter_map(word).collect()
    }

    fn restore(&self, access: Access, copy: usize) {
        for array in self.arrays.iter().filter(|array| array.layout.access == access) {
            if let Some(initial) = &array.initial {
                // SAFETY: the harness laid out both mappings to hold this many bytes at these places.
                unsafe {
                    array
                        .address(copy)
                        .copy_from_nonoverlapping(initial.address(), array.layout.bytes)
                };
            }
        }
    }
}

impl Array {
    fn address(&self, copy: usize) -> *mut u8 {
        match (&self.writable, &self.initial) {
            (Some(writable), _) => {
                writable.address().wrapping_add(self.layout.start + copy * self.layout.stride)
            }
            (None, initial) => initial.as_ref().map_or(std::ptr::null_mut(), Mapping::address),
        }
    }
}

impl Batch {
    fn call_hook(&self, copy: usize, hook: Option<Function>) {
        if let Some(hook) = hook {
            call(&self.for_hooks[copy], hook, 1);
        }
    }
}

#[inline(always)]
fn call(arguments: &Arguments, function: Function, calls: u64) -> Returned {
    // SAFETY: the manifest gives the function's signature. If it is wrong, only this worker
    // suffers, and the harness reports its crash or its wrong answer.
    unsafe { arguments.call(function, calls) }
}
