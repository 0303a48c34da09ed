//! Reading PTX, and the machine code that ptxas makes of it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use ptx_build::Build;
use ptx_build::internal::{Instruction, Resources, assemble, disassemble, functions, parse_listing};

/// A PTX module.
#[derive(Debug)]
pub struct Module {
    /// Its text.
    pub ptx: String,
    /// The build's warnings about spills and the like.
    pub warnings: Vec<String>,
    sass: OnceLock<BTreeMap<String, Sass>>,
}

impl Module {
    /// A module from its text.
    pub fn new(ptx: impl Into<String>) -> Self {
        Self { ptx: ptx.into(), warnings: Vec::new(), sass: OnceLock::new() }
    }

    /// The result of `build`, which must succeed.
    #[track_caller]
    pub fn build(build: &Build) -> Self {
        let output = build.run().unwrap();
        Self { warnings: output.warnings().to_vec(), ..Self::new(output.ptx()) }
    }

    /// The names of the kernels.
    pub fn kernels(&self) -> Vec<&str> {
        functions(&self.ptx).iter().filter(|function| function.is_kernel).map(|function| function.name).collect()
    }

    /// The PTX between the braces of the kernel or function `name`.
    #[track_caller]
    pub fn entry(&self, name: &str) -> &str {
        match functions(&self.ptx).iter().find(|function| function.name == name) {
            Some(function) => function.body,
            None => panic!("there is no `{name}` among {:?}", self.kernels()),
        }
    }

    /// The machine code of the kernel `name`. The module is assembled once.
    #[track_caller]
    pub fn sass(&self, name: &str) -> &Sass {
        let kernels = self.sass.get_or_init(|| {
            let assembly = assemble(&self.ptx).unwrap();
            let resources = assembly.resources();
            let kernels = parse_listing(&disassemble(&assembly.cubin).unwrap()).into_iter().filter_map(|kernel| {
                let sass = Sass { resources: *resources.get(&kernel.name)?, instructions: kernel.instructions };
                Some((kernel.name, sass))
            });
            kernels.collect()
        });
        match kernels.get(name) {
            Some(sass) => sass,
            None => panic!("there is no `{name}` among {:?}", kernels.keys()),
        }
    }
}

/// A kernel's machine code. It displays as a listing, for the messages of assertions.
#[derive(Debug)]
pub struct Sass {
    /// Its instructions, without the padding at the end.
    pub instructions: Vec<Instruction>,
    /// Its registers, shared memory, stack and spills.
    pub resources: Resources,
}

impl Sass {
    /// How many instructions have the opcode of `pattern` and all of its modifiers, such as `IMAD.WIDE`.
    pub fn count(&self, pattern: &str) -> usize {
        self.instructions.iter().filter(|instruction| instruction.is(pattern)).count()
    }

    /// The mnemonics, in order.
    pub fn mnemonics(&self) -> Vec<&str> {
        self.instructions.iter().map(|instruction| instruction.mnemonic.as_str()).collect()
    }
}

impl fmt::Display for Sass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instructions.iter().try_for_each(|instruction| writeln!(f, "{instruction}"))
    }
}
