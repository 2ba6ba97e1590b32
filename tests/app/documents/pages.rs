use super::*;

async fn text_of(html: &str) -> String {
    read(Format::Html, html).await.unwrap().text
}

#[tokio::test]
async fn a_short_page_keeps_its_content_and_loses_what_surrounds_it() {
    let content = "<h1>Hours<a href='#hours'>¶</a></h1><p>Open 9 to <b>5</b>.<img alt=Shop src=s.png>";
    for content in
        [format!("<main>{content}</main><p>Buy now"), format!("<div class=has-sidebar>{content}</div>")]
    {
        let page = format!(
            "<title>Hours – Shop</title><header><a href=/>Shop</a></header><nav>Products</nav>\
             <ul class=top-menu><li><a href=/a>About</a></ul>{content}<div id=footer>© Shop</div>\
             <div class=cookies>We use cookies.<button>Accept</button></div><footer>Imprint</footer>"
        );
        let document = read(Format::Html, page).await.unwrap();
        assert_eq!(document.title.as_deref(), Some("Hours – Shop"));
        assert_eq!(document.text, "# Hours\n\nOpen 9 to 5.");
    }
}

#[tokio::test]
async fn content_that_is_only_named_like_furniture_stays() {
    let page = "<div class=menu>Soup, 4 euros</div><section id=cookies><h2>Cookies</h2>We set two.</section>\
                <article><aside>Mind the gap.</aside></article>";
    assert_eq!(text_of(page).await, "Soup, 4 euros\n\n## Cookies\n\nWe set two.\n\nMind the gap.");
}

#[tokio::test]
async fn closed_accordions_keep_their_questions_and_answers() {
    let page = "<style>.a { display: none }</style><h1>FAQ</h1><details><summary>Returns?</summary>30 days.</details>\
                <button aria-controls=p2>Shipping</button><div id=p2 hidden>Two days.</div>\
                <h2>Gift wrap?</h2><div class=a>Free.</div><button>Copy</button>";
    assert_eq!(
        text_of(page).await,
        "# FAQ\n\n## Returns?\n\n30 days.\n\n## Shipping\n\nTwo days.\n\n## Gift wrap?\n\nFree."
    );
}

#[tokio::test]
async fn hidden_text_and_scripts_go() {
    let page = "<style>.x{display:none} @media print{.y{display:none}}</style><script>one()</script><!-- two -->\
                <p hidden>three<p style='DISPLAY: none !important'>four<p class=x>five<p class=sr-only>six</p>\
                <template>seven</template><p class=y>Seen<p class='hidden md:block'>Wide";
    assert_eq!(text_of(page).await, "Seen\n\nWide");
}

#[tokio::test]
async fn rows_and_items_have_lines_of_their_own() {
    let page = "<table><tr><th>Plan<th>Seats<th>Price<tr><td><p>Solo<td><td><s>12</s> 9</table>\
                <ol start=3><li><p>Pack<ul><li>well</ul><li>Send</ol><pre>a\n  b</pre>";
    assert_eq!(
        text_of(page).await,
        "Plan | Seats | Price\nSolo | | 9\n\n3. Pack\n  - well\n4. Send\n\n```\na\n  b\n```"
    );
}

#[tokio::test]
async fn links_come_from_the_whole_page_as_its_base_and_robots_say() {
    let page = "<base href=/docs/><nav><a href=a#top>A</a><a href=a>A</a><a href=//other.example>B</a>\
                <a href=c rel='ugc NoFollow'>C</a><a href=mailto:a@shop.example>D</a></nav>";
    let document = fetched(Format::Html, page).await;
    assert_eq!(links(&document), ["https://shop.example/docs/a", "https://other.example/"]);
    assert_eq!((document.text.as_str(), document.forbids_indexing), ("", false));
    let closed = fetched(Format::Html, format!("<meta name=ROBOTS content='noindex,nofollow'>{page}")).await;
    assert!(closed.forbids_indexing && closed.links.is_empty());
    assert_refused(Format::Html, "<div id=app></div><script src=app.js></script>", Problem::NoTextOnPage)
        .await;
}

#[tokio::test]
async fn what_a_reader_takes_for_words_is_kept() {
    let table = "<table><tr><td>Tents<td><img alt=Yes><td><svg aria-label=No></svg></table>";
    assert_eq!(
        text_of(&format!("<p>Click <button>Cancel plan</button> now.</p>{table}")).await,
        "Click Cancel plan now.\n\nTents | Yes | No"
    );
    assert_eq!(
        text_of("<div class=tab hidden>Monthly</div><p x-show=open style='display:none'>Yearly").await,
        "Monthly\n\nYearly"
    );
    assert_eq!(read(Format::Html, b"<meta charset=utf-8><p>Cut \xc3").await.unwrap().text, "Cut \u{fffd}");
    let markdown = "Paste the <script> tag with <your-key>, <b>now</b>.\n\nThen save.";
    assert_eq!(
        read(Format::Markdown, markdown).await.unwrap().text,
        "Paste the <script> tag with <your-key>, now.\n\nThen save."
    );
}
