fn f() -> u32 {
    ptx_runtime::thread::sync_threads_count(1)
}

fn main() {}
