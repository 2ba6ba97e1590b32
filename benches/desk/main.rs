//! Times the real executable over HTTP, on a generated desk: `cargo bench -- [pages] [chat] [knowledge] [oversight] [automation] [campaigns] [CONVERSATIONS]`.

mod automation;
mod campaigns;
mod chat;
mod history;
mod installation;
mod knowledge;
mod oversight;
mod pages;
mod timing;

use self::history::Dice;
use self::installation::Installation;

const PARTS: [&str; 6] = ["pages", "chat", "knowledge", "oversight", "automation", "campaigns"];
const USUAL_SIZE: usize = 100_000;

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let size = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(USUAL_SIZE);
    let parts: Vec<_> = std::env::args().filter(|argument| PARTS.contains(&&**argument)).collect();
    // Each part has a desk of its own, so that none is timed beside what another has left.
    for part in PARTS.into_iter().filter(|part| parts.is_empty() || parts.iter().any(|chosen| chosen == part))
    {
        let mut dice = Dice::default();
        let desk = Installation::with_history(&mut dice, size).await?;
        println!("{part}, with {size} conversations");
        timing::heading();
        match part {
            "pages" => pages::time(&desk, &mut dice).await?,
            "chat" => chat::time(&desk, &mut dice).await?,
            "knowledge" => knowledge::time(&desk, &mut dice).await?,
            "automation" => automation::time(&desk).await?,
            "campaigns" => campaigns::time(&desk).await?,
            _ => oversight::time(&desk).await?,
        }
    }
    Ok(())
}
