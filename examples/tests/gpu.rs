//! The examples on a GPU, or on the simulator.

use ptx_examples::{EXAMPLES, Machine};

#[test]
fn examples_agree_with_plain_rust() {
    let machine = Machine::gpu().unwrap();
    let count = if machine.is_hardware() { 1_100_000 } else { 20_000 };
    for example in EXAMPLES {
        let sample = (example.run)(&machine, count).unwrap_or_else(|error| panic!("{}: {error}", example.name));
        println!("{} on {}: {sample}", example.name, machine.name());
    }
}
