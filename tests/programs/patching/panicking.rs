// Panics through patched functions on several threads.
use std::{panic, ptr, thread};

#[inline(never)]
#[no_mangle]
fn descend(depth: u32) -> u32 {
    if depth == 0 {
        panic::resume_unwind(Box::new(depth));
    }
    let below = descend(depth - 1);
    unsafe { ptr::read_volatile(&below) + 1 }
}

fn main() {
    let count_panics = || (0..500).filter(|_| panic::catch_unwind(|| descend(4)).is_err()).count();
    let threads: Vec<_> = (0..2).map(|_| thread::spawn(count_panics)).collect();
    for thread in threads {
        println!("{}", thread.join().unwrap());
    }
}
