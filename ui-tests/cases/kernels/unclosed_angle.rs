ptx_runtime::kernels! {
    fn f() {
        ptx!< trap;
    }
}

fn main() {}
