use std::time::{Duration, Instant};

const ROUNDS: usize = 200;

pub fn heading() {
    println!("{:<44}{:>10}{:>10}{:>10}", "milliseconds", "median", "95th", "99th");
}

/// Prints how long `act` takes.
pub async fn report(name: &str, mut act: impl AsyncFnMut() -> anyhow::Result<()>) -> anyhow::Result<()> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        act().await?;
        times.push(start.elapsed());
    }
    show(name, times);
    Ok(())
}

pub fn show(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let percentiles = [50, 95, 99]
        .map(|share| format!("{:>10.2}", times[times.len() * share / 100].as_secs_f64() * 1000.0));
    println!("{name:<44}{}", percentiles.concat());
}
