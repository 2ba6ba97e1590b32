use super::*;

async fn formatted(desk: &Desk, mail: Mail, query: &str) -> Page {
    let message = last_message(desk, &desk.receive(mail).await).await;
    desk.browser(OWNER).await.get(&format!("/messages/{}/formatted{query}", text(&message["id"]))).await
}

#[tokio::test(flavor = "multi_thread")]
async fn html_is_cleaned_and_sandboxed_and_remote_images_wait_for_a_click() {
    let desk = Desk::start().await;
    let html = "<p style='color:red' onclick=evil() hx-get=/evil>Hi</p><script>evil()</script><a href='javascript:evil()'>a</a>\
                <a href='data:text/html,evil'>b</a><form action=//evil><input></form><meta http-equiv=refresh content='0;evil'>\
                <img src=/logout?evil><img src='HTTPS://tracker.example/1.gif'>";
    let page = formatted(&desk, maya().html(html), "").await;
    assert_has(&page.body, "<p style=\"color:red\">Hi</p>");
    assert!(!page.body.contains("evil") && !page.body.contains("tracker"), "{}", page.body);
    assert_has(
        page.header("content-security-policy"),
        "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:;",
    );
    assert!(!page.header("content-security-policy").contains("allow-scripts"));
    assert_has(&page.body, "Show images");
    assert_has(
        formatted(&desk, maya().html(html), "?remote_images=true").await.body,
        "tracker.example/1.gif",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_inline_image_is_found_by_its_content_id_and_only_pictures_are_shown() {
    let desk = Desk::start().await;
    let parts = [
        "Content-Type: text/html\n\n<p>See</p><img src=\"cid:image001.png%4001DA\"><img src=cid:drawing>",
        "Content-Type: image/png\nContent-ID: <image001.png@01DA>\n\npixels",
        "Content-Type: image/svg+xml\nContent-ID: <drawing>\n\n<svg onload=evil()>",
    ];
    let (page, browser) =
        (formatted(&desk, maya().multipart("related", &parts), "").await, desk.browser(OWNER).await);
    let mut types = Vec::new();
    for rest in page.body.split("<img src=\"").skip(1) {
        types.push(browser.get(rest.split('"').next().unwrap()).await.header("content-type").to_owned());
    }
    assert_eq!(types, ["image/png", "application/octet-stream"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn html_that_would_take_forever_to_build_is_declined() {
    let desk = Desk::start().await;
    let reopened =
        (0..500).map(|number| format!("<b id={number}>")).collect::<String>() + &"<p>x".repeat(5_000);
    for html in ["<div>x".repeat(30_000), reopened] {
        assert_has(formatted(&desk, maya().html(&html), "").await.body, "too large or too tangled");
    }
}
