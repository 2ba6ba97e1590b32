use super::*;

async fn scan(desk: &Desk, input: Value) -> Value {
    desk.call("add_knowledge_site", input).await;
    desk.wait(NOW).await;
    desk.call("list_knowledge_sites", json!({})).await["sites"][0].take()
}

async fn names(desk: &Desk) -> Vec<String> {
    let sources = desk.call("list_knowledge_sources", json!({})).await["sources"].take();
    let mut names: Vec<_> =
        sources.as_array().unwrap().iter().map(|source| text(&source["name"]).to_owned()).collect();
    names.sort();
    names
}

fn links(paths: &[&str]) -> String {
    paths.iter().map(|path| format!("Read on about this subject <a href=\"{path}\">here</a>. ")).collect()
}

fn sitemap(kind: &str, item: &str, urls: &[String]) -> String {
    let items: String = urls.iter().map(|url| format!("<{item}><loc>{url}</loc></{item}>")).collect();
    format!("<{kind} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">{items}</{kind}>")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_scan_stays_below_its_address_and_obeys_robots_txt() {
    let (desk, site, other) =
        (Desk::with_config(LOCAL_PAGES).await, Site::start().await, Site::start().await);
    site.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /help/private");
    site.serve(
        "/sitemap.xml",
        "application/xml",
        sitemap(
            "urlset",
            "url",
            &[site.page("/help/orphan", "Orphan", "Unlinked."), site.page("/blog", "Blog", "News.")],
        ),
    );
    let outside = other.page("/help/x", "Other", "Elsewhere.");
    site.page(
        "/help/",
        "Help",
        &links(&[
            "tents",
            "tents?print=1",
            "private",
            "moved",
            "draft",
            "gone",
            "logo.png",
            "/helpers",
            &outside,
        ]),
    );
    for path in ["/help/tents", "/help/tents?print=1"] {
        site.page(path, "Tents", "Pitch it taut.");
    }
    site.redirect("/help/moved", "/help/private/too");
    site.serve("/help/draft", "text/html", "<meta name=robots content=noindex><p>Unfinished.</p>");

    let scanned =
        scan(&desk, json!({"url": other.redirect("/start", &site.redirect("/help", "/help/"))})).await;
    assert_eq!(
        (&scanned["status"], names(&desk).await),
        (&json!("completed"), ["Help", "Orphan", "Tents"].map(String::from).into())
    );
    for path in ["/help/private", "/help/private/too", "/help/logo.png", "/helpers", "/blog"] {
        assert_eq!(site.visits(path), 0, "{path}");
    }
    assert_eq!(other.visits("/help/x"), 0);
    assert_eq!(
        desk.ask("How taut do I pitch it?").await["sources"],
        json!([site.url.clone() + "/help/tents"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_weekly_scan_finds_new_pages_keeps_failing_ones_and_leaves_out_the_deleted() {
    let (desk, site) = (Desk::with_config(LOCAL_PAGES).await, Site::start().await);
    let pages = ["a", "b", "c"].map(|name| {
        site.page(&format!("/{name}"), name, &format!("About {name}. {}", links(&["/unlisted"])))
    });
    site.serve("/part.xml", "text/xml", sitemap("urlset", "url", &pages[..2]));
    let index = site.serve(
        "/index.xml",
        "text/xml",
        sitemap("sitemapindex", "sitemap", &[site.url.clone() + "/part.xml"]),
    );
    scan(&desk, json!({"url": index})).await;
    assert_eq!((names(&desk).await, site.visits("/unlisted")), (vec!["a".to_owned(), "b".to_owned()], 0));

    let unwanted = desk.call("list_knowledge_sources", json!({})).await["sources"][0]["id"].take();
    let token =
        desk.call("delete_knowledge_source", json!({"source_id": unwanted})).await["confirm_token"].take();
    desk.call("delete_knowledge_source", json!({"source_id": unwanted, "confirm_token": token})).await;
    site.serve("/part.xml", "text/xml", sitemap("urlset", "url", &pages));
    site.fail("/a", 500);
    desk.wait(days(7)).await;
    assert_eq!(
        (names(&desk).await, desk.finds("\"About a\"").await),
        (vec!["a".to_owned(), "c".to_owned()], json!(["a"]))
    );

    let scanned = scan(&desk, json!({"url": index, "audience": "team"})).await;
    assert_eq!(scanned["failed_pages"], 1);
    assert_eq!(
        desk.call("search_knowledge", json!({"query": "About", "audience": "customers"})).await["results"],
        json!([])
    );
    let token =
        desk.call("delete_knowledge_site", json!({"site_id": scanned["id"]})).await["confirm_token"].take();
    desk.call("delete_knowledge_site", json!({"site_id": scanned["id"], "confirm_token": token})).await;
    let visits = site.requests().len();
    desk.wait(days(8)).await;
    assert_eq!((desk.finds("About").await, site.requests().len()), (json!([]), visits));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endless_site_is_read_up_to_its_limit_at_the_pace_that_it_asks_for() {
    let (desk, site) = (Desk::with_config(LOCAL_PAGES).await, Site::start().await);
    site.serve("/robots.txt", "text/plain", "User-agent: helpdesk\nCrawl-delay: 30");
    for day in 0..50 {
        site.page(
            &format!("/?day={day}"),
            "Calendar",
            &format!("Day {day}. {}", links(&[&format!("/?day={}", day + 1)])),
        );
    }
    let early = scan(&desk, json!({"url": site.url.clone() + "/?day=0", "max_pages": 3})).await;
    assert_eq!((&early["status"], &early["pages"]), (&json!("processing"), &json!(1)));
    for _ in 0..15 {
        desk.wait(SignedDuration::from_secs(30)).await;
    }
    let done = desk.call("list_knowledge_sites", json!({})).await["sites"][0].take();
    assert_eq!(
        (&done["status"], &done["pages"], site.visits("/?day=4")),
        (&json!("completed_partial"), &json!(3), 0)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_site_that_forbids_reading_or_cannot_say_is_not_read() {
    let (desk, site) = (Desk::with_config(LOCAL_PAGES).await, Site::start().await);
    let url = site.page("/", "Home", "Welcome.");
    site.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /");
    assert_has(&scan(&desk, json!({"url": url})).await["error"], "robots.txt forbids");
    site.fail("/robots.txt", 503);
    assert_has(&scan(&desk, json!({"url": url})).await["error"], "robots.txt cannot be read");
    assert_eq!(site.visits("/"), 0);
    site.fail("/robots.txt", 404);
    desk.wait(days(1)).await;
    assert_eq!(names(&desk).await, ["Home"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_keeps_its_audience_when_it_moves_and_loses_its_text_when_it_is_withdrawn() {
    let (desk, site) = (Desk::with_config(LOCAL_PAGES).await, Site::start().await);
    site.redirect("/docs", "/docs/start");
    site.serve("/docs/start", "text/html", "<meta http-equiv=refresh content='0; url=home'>");
    site.page("/docs/home", "Home", &links(&["margins", "draft", "node.js"]));
    site.serve("/docs/node.js", "text/html", b"<p>Caf\xe9".to_vec());
    site.page("/docs/draft", "Draft", "Unfinished.");
    site.page("/docs/margins", "Margins", "Forty percent.");
    assert_eq!(scan(&desk, json!({"url": site.url.clone() + "/docs"})).await["failed_pages"], 1);
    let id =
        desk.call("search_knowledge", json!({"query": "forty"})).await["results"][0]["source"]["id"].take();
    desk.call("update_knowledge_source", json!({"source_id": id, "audience": "team"})).await;

    let moved = site.page("/docs/margins/", "Margins", "Fifty percent.");
    site.script("/docs/margins", [(301, ("location", moved.clone()), Vec::new())]);
    site.serve("/docs/draft", "text/html", "<meta name=robots content=noindex><p>Unfinished.");
    desk.wait(days(7)).await;
    let source = desk.source(&id).await;
    assert_eq!([&source["url"], &source["body"], &source["audience"]], [&moved, "Fifty percent.", "team"]);
    assert_eq!(
        [desk.finds("percent").await, desk.finds("unfinished").await],
        [json!(["Margins"]), json!([])]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_site_for_the_team_takes_its_pages_from_the_site_around_it_and_queries_crowd_nothing_out() {
    let (desk, site) = (Desk::with_config(LOCAL_PAGES).await, Site::start().await);
    let logins: Vec<_> = (0..30).map(|number| format!("/login?next={number}")).collect();
    site.page("/", "Home", &links(&logins.iter().map(String::as_str).chain(["/staff/"]).collect::<Vec<_>>()));
    site.page("/staff/", "Staff", &format!("Margins. {}", links(&["new"])));
    let outer = scan(&desk, json!({"url": site.url, "max_pages": 5})).await;
    assert_eq!((&outer["pages"], &outer["status"]), (&json!(2), &json!("completed_partial")));

    assert_eq!(
        scan(&desk, json!({"url": site.url.clone() + "/staff/", "audience": "team"})).await["pages"],
        1
    );
    site.page("/staff/new", "New", "Margins again.");
    scan(&desk, json!({"url": site.url})).await;
    assert_eq!(
        desk.call("search_knowledge", json!({"query": "margins", "audience": "customers"})).await["results"],
        json!([])
    );
}
