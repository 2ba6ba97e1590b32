use std::time::Instant;

const ROUNDS: usize = 200;

pub fn heading() {
    println!("{:<44}{:>10}{:>10}", "milliseconds", "median", "95th");
}

/// Prints how long `act` takes.
pub async fn report(name: &str, mut act: impl AsyncFnMut() -> anyhow::Result<()>) -> anyhow::Result<()> {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        act().await?;
        times.push(start.elapsed().as_secs_f64() * 1000.0);
    }
    times.sort_by(f64::total_cmp);
    println!("{name:<44}{:>10.2}{:>10.2}", times[ROUNDS / 2], times[ROUNDS * 95 / 100]);
    Ok(())
}
