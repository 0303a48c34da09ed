//! Runs a `case!`, and compares each thread's result with the reference.

use super::{Device, Sample, Value, samples};

/// What a reference gives: the result itself, or [`accept`].
pub trait Expected<R> {
    /// What is wrong with `got`, if anything.
    fn fault(self, got: R) -> Option<String>;
}

impl<R: Value> Expected<R> for R {
    fn fault(self, got: R) -> Option<String> {
        (!self.same(got)).then(|| format!("not {self:x?}"))
    }
}

/// See [`accept`].
pub struct Accept<F>(F);

/// A reference that takes any result for which `test` holds.
pub fn accept<R, F: FnOnce(R) -> bool>(test: F) -> Accept<F> {
    Accept(test)
}

impl<R, F: FnOnce(R) -> bool> Expected<R> for Accept<F> {
    fn fault(self, got: R) -> Option<String> {
        (!self.0(got)).then(|| "which the reference refuses".into())
    }
}

const BLOCK: usize = 64;

/// Runs the kernel `name`, or `call` on a CPU, and panics unless every result is as `reference` says.
pub fn compare<A: Sample, R: Value, E: Expected<R>>(
    device: &dyn Device,
    name: &str,
    call: fn(A) -> R,
    reference: fn(A) -> E,
) {
    let threads = if device.is_gpu() { 16_384 } else { 512 };
    let arguments = samples::<A>(threads, 0);
    let mut inputs = Vec::new();
    for argument in &arguments {
        argument.give(&mut |word| inputs.push(word));
    }
    let kernel = |inputs, outputs| unsafe { A::apply(inputs, outputs, call) };
    let mut outputs = run(device, name, threads, &inputs, R::WORDS, &kernel).into_iter();

    let mut faults = Vec::new();
    for argument in arguments {
        let got = R::take(&mut || outputs.next().expect("each thread has a result"));
        faults.extend(reference(argument).fault(got).map(|fault| format!("{argument:x?} gives {got:x?}, {fault}")));
    }
    let first = faults[..faults.len().min(4)].join("\n");
    assert!(faults.is_empty(), "{} of {threads} results are wrong (integers are in hex):\n{first}", faults.len());
}

/// The part that isn't generic, and so is compiled once.
fn run(
    device: &dyn Device,
    name: &str,
    threads: usize,
    inputs: &[u64],
    result_words: usize,
    kernel: &dyn Fn(*const u64, *mut u64),
) -> Vec<u64> {
    let (inputs, outputs) = (device.buffer(inputs), device.buffer(&vec![0xdead_beef_dead_beef; threads * result_words]));
    let pointers = [inputs.ptr(), outputs.ptr()];
    let arguments = pointers.each_ref().map(|pointer| std::ptr::from_ref(pointer).cast());
    let sizes = ((threads / BLOCK) as u32, BLOCK as u32).into();
    device.launch(name, sizes, &arguments, &|| kernel(pointers[0], pointers[1])).unwrap();
    outputs.read()
}
