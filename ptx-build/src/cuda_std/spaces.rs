//! Moving each `#[address_space]` static to its space.

use crate::error::{Error, Result};
use crate::llvm::{Linkage, Module, Space, Type, Value};

/// The attribute's sections start with this.
const SECTION: &str = ".cuda_std.";

/// The name under which cuda_std declares the dynamic shared memory, and its alignment.
const DYNAMIC: (&str, u64) = ("_Zcuda_std_dyn_shared", 16);

pub(super) fn place_statics(module: &Module) -> Result<()> {
    for variable in module.variables() {
        let (name, linkage) = (variable.name(), variable.linkage());
        let refuse = |advice: &str| Err(Error::new(format!("the static `{}` {advice}", variable.rust_name())));
        match variable.section().strip_prefix(SECTION) {
            None | Some("1" | "global") => {}
            Some("3" | "shared") if variable.initialiser().is_some_and(Value::is_undefined) => {
                module.move_variable(variable, &name, Space::SHARED).set_linkage(Linkage::INTERNAL);
            }
            Some("3" | "shared") => {
                return refuse("is in shared memory, which can't have a first value; make it `MaybeUninit::uninit()`");
            }
            Some("4" | "constant") => {
                let moved = module.move_variable(variable, &name, Space::CONSTANT);
                moved.set_linkage(linkage);
                moved.let_only_host_write();
            }
            Some(_) => {
                return refuse("must be in the space `global`, `shared` or `constant`; for `local`, use a `let`");
            }
        }
    }
    if let Some(declared) = module.symbol(DYNAMIC.0) {
        let dynamic = module.add_variable("dynamic_shared", Type::bytes(0), Space::SHARED);
        dynamic.set_alignment(DYNAMIC.1);
        declared.replace_uses(dynamic.cast_constant(declared.ty()));
    }
    Ok(())
}
