// Work for the Rust compiler: generics, closures, derived traits and macros.
use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead};
use std::{sync::mpsc, thread};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Word {
    Number(i64),
    Text(String),
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        for line in io::stdin().lock().lines().map_while(Result::ok) {
            for text in line.split_whitespace().collect::<HashSet<_>>() {
                let word = text.parse().map_or_else(|_| Word::Text(text.into()), Word::Number);
                sender.send(word).unwrap();
            }
        }
    });
    let mut counts = BTreeMap::new();
    for word in receiver {
        *counts.entry(word).or_insert(0) += 1;
    }
    println!("{:#?}", counts);
}
