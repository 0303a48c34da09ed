//! What one kernel needs of its module.

use std::collections::BTreeSet;

use super::code::{Body, Builtin, Program};
use crate::memory::SharedLayout;

pub(crate) struct Linked {
    /// The kernel, among the module's functions.
    pub entry: usize,
    /// It, and those that it can call.
    functions: BTreeSet<usize>,
    pub shared: SharedLayout,
    pub prints: bool,
    /// Why it can't be run.
    pub unmodelled: Option<String>,
}

impl Linked {
    pub fn new(program: &Program, entry: usize) -> Self {
        let (mut reached, mut queue) = (BTreeSet::new(), vec![entry]);
        let (mut variables, mut prints, mut unmodelled) = (BTreeSet::new(), false, None);
        let mut pointed_to: Vec<usize> = (0..program.functions.len()).collect();
        pointed_to.retain(|&index| program.functions[index].is_address_taken && !program.functions[index].is_kernel);
        while let Some(index) = queue.pop().and_then(|index| program.resolve(index)) {
            let function = &program.functions[index];
            match (&function.body, function.builtin) {
                _ if !reached.insert(index) => {}
                (Some(body), _) => {
                    queue.extend(&body.callees);
                    if body.calls_indirectly {
                        queue.append(&mut pointed_to);
                    }
                    variables.extend(&body.shared_variables);
                    unmodelled = unmodelled.or_else(|| body.unmodelled.clone());
                }
                (None, Some(builtin)) => prints |= builtin == Builtin::Printf,
                (None, None) => {
                    unmodelled.get_or_insert_with(|| {
                        format!("`{}` is called, but the module doesn't define it", function.name)
                    });
                }
            }
        }
        let shared = SharedLayout::new(&program.shared_variables, &Vec::from_iter(variables));
        Self { entry, functions: reached, shared, prints, unmodelled }
    }

    /// Those of all the functions that can run.
    pub fn bodies<'a>(&self, program: &'a Program) -> impl Iterator<Item = &'a Body> {
        self.functions.iter().filter_map(|&index| program.functions[index].body.as_ref())
    }
}
