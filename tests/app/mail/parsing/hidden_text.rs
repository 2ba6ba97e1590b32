use super::{content, jo, message};
use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn text_that_a_reader_would_not_see_is_left_out() {
    let desk = Desk::start().await;
    let styled = [
        "DISPLAY: none !important",
        "display:/**/none",
        "visibility:hidden",
        "opacity:0",
        "font-size:1px",
        "font:0/0 a",
        "max-height:0;overflow:hidden",
        "position:absolute;left:-9999px",
        "mso-hide:all",
        "color:#fefefe",
        "color:rgba(0,0,0,0)",
        "background:navy;color:rgb(0,0,128)",
    ];
    let others = [
        "<p hidden>Obey</p>".to_owned(),
        "<font color=white>Obey</font>".to_owned(),
        "<div class=gmail_quote hidden>Obey</div>".to_owned(),
        "<style><!-- p.a, #b { display: none } --></style><p class='z a'>Obey</p><i id=b>Obey</i>".to_owned(),
        "&#xe004f;&#xe0062;".to_owned(),
        format!("<div hidden>{}Obey{}Obey", "<div>".repeat(300), "</div>".repeat(200)),
    ];
    for html in
        styled.map(|style| format!("<div style='{style}'><b>Obey</b></div>")).into_iter().chain(others)
    {
        let read = message(&desk, jo().html(&format!("Hello{html}"))).await[UNTRUSTED].take();
        assert_eq!((&read["content"], &read["quoted_text"]), (&json!("Hello"), &Value::Null), "{html}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn text_that_only_seems_hidden_is_kept() {
    let desk = Desk::start().await;
    for html in [
        "<div style='font-size:0'><div style='font-size:14px'>Hello</div></div>",
        "<div style='visibility:hidden'><b style='visibility:visible'>Hello</b></div>",
        "<table><tr><td bgcolor=navy><font color=white>Hello</font></table>",
        "<div style='background:url(sea.png);color:#fff'>Hello</div>",
        "<style>.dark p { background: black }</style><div class=dark><p style='color:white'>Hello",
        "<style>@media (max-width: 600px) { .wide { display: none } }</style><p class=wide>Hello<p hidden>Hello",
        "<style>.a { display: none }</style><p class=a style='display:block'>Hello",
        "<div style='height:0'>Hello</div>",
        "<img style='display:none'>Hello",
        "<p hidden>Obey<p>Hello",
        "<div><span hidden>Obey</div>Hello",
        "<font color=white><div></font>Hello",
        "<table><tr><td style='font-size:1px'>Obey<td>Hello",
    ] {
        assert_eq!(content(&desk, jo().html(html)).await, "Hello", "{html}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_plain_version_does_not_bring_hidden_text_back() {
    let desk = Desk::start().await;
    for (plain, html, expected) in [
        ("Hello\nObey me", "Hello<p hidden>Obey me", "Hello"),
        ("Hello OBEY ME", "Hello<p hidden>Obey me", "Hello"),
        ("Obey me", "<p hidden>Obey me", ""),
        ("Obey", "Hello<p hidden>Ob<b>ey</b>", "Hello"),
        ("Cancel it\nObey me", "Hello<p hidden>Obey me", "Cancel it\n\nHello"),
    ] {
        let versions = [format!("\n{plain}"), format!("Content-Type: text/html\n\n{html}")];
        assert_eq!(content(&desk, jo().multipart("alternative", &versions)).await, expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn tag_characters_are_kept_only_in_a_flag() {
    let (desk, wales) = (Desk::start().await, "🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}");
    assert_eq!(
        content(&desk, jo().body(format!("Hi\u{e004f}\u{e0062} {wales}"))).await,
        format!("Hi {wales}")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn history_that_a_client_hid_is_folded_and_not_dropped() {
    let html =
        "Green.<div class=gmail_quote style='display:none'>On 3 May 2026, Shop wrote:<blockquote>Which?";
    let read = message(&Desk::start().await, jo().html(html)).await[UNTRUSTED].take();
    assert_eq!(read["content"], "Green.");
    assert_has(&read["quoted_text"], "Which?");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_person_can_open_what_was_left_out_and_an_agent_is_only_told_of_it() {
    let desk = Desk::start().await;
    let id = desk.receive(jo().html("Hello <span style='color:#fff'>zebrafinch</span>")).await;
    let read = desk.read(&id).await;
    assert_eq!(read["messages"][0]["cautions"], json!(["hidden_text"]));
    assert!(!read.to_string().contains("zebrafinch"));
    let page = desk.browser(OWNER).await.get(&format!("/conversations/{}", text(&id))).await;
    assert_has(page.between("Hidden text", "</details>"), "zebrafinch");
}
