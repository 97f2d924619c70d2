// Each thread has a small signal stack. With an argument, the last one overflows its own stack.
extern "C" {
    fn search_for_a_while();
}

#[allow(unconditional_recursion)]
fn descend(depth: u64) -> u64 {
    let local = [depth; 512];
    descend(depth + 1) + unsafe { std::ptr::read_volatile(&local)[511] }
}

fn main() {
    let overflows = std::env::args().len() > 1;
    for round in 0..3 {
        let work = move || {
            unsafe { search_for_a_while() };
            if overflows && round == 2 {
                descend(0);
            }
        };
        std::thread::spawn(work).join().unwrap();
    }
}
