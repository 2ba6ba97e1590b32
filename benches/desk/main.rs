//! Times the real executable over HTTP, on a generated desk: `cargo bench -- [CONVERSATIONS]`.

mod history;
mod installation;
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
    pages::time(&desk, &mut dice).await
}
