//! Times the real executable over HTTP, on a generated desk: `cargo bench -- [pages] [knowledge] [CONVERSATIONS]`.

mod history;
mod installation;
mod knowledge;
mod pages;
mod timing;

use self::history::Dice;
use self::installation::Installation;

const USUAL_SIZE: usize = 100_000;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let size = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(USUAL_SIZE);
    let mut dice = Dice::default();
    let desk = Installation::with_history(&mut dice, size).await?;
    println!("{size} conversations");
    timing::heading();
    let parts: Vec<_> =
        std::env::args().filter(|argument| ["pages", "knowledge"].contains(&&**argument)).collect();
    let is_chosen = |part: &str| parts.is_empty() || parts.iter().any(|chosen| chosen == part);
    if is_chosen("pages") {
        pages::time(&desk, &mut dice).await?;
    }
    if is_chosen("knowledge") {
        knowledge::time(&desk, &mut dice).await?;
    }
    Ok(())
}
