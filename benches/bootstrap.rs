//! Prints the seconds that the bootstrap of a mean of N values takes. `benches/run.py` runs it.

use std::{hint::black_box, time::Instant};

use foreword::stats::{Fit, Mulberry32, Requested, Sample, Scale, Settings, Side};

fn main() {
    let n = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(10_000);
    let mut generator = Mulberry32::new(0);
    let values = (0..n).map(|_| f64::from(generator.next_u32())).collect();
    let sample = Sample::mean(values, Scale::Continuous);
    let settings = Settings { method: Requested::Bootstrap, ..Settings::default() };
    let start = Instant::now();
    black_box(Fit::new(sample, settings).bound(Side::Lower, 0.05)).expect("the sample has a bound");
    println!("{}", start.elapsed().as_secs_f64());
}
