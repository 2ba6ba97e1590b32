use reqwest::Method;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_page_leads_through_sign_in_and_back_but_never_to_another_site() {
    let desk = Desk::start().await;
    let browser = Browser::new(&desk.url);
    assert_eq!(browser.get("/settings?a=b").await.header("location"), "/login?next=%2Fsettings%3Fa%3Db");
    for (next, location) in [
        ("/settings?a=b", "/settings?a=b"),
        ("//other.example", "/inbox"),
        ("/\\other.example", "/inbox"),
        ("/\t/other.example", "/inbox"),
        ("https://other.example", "/inbox"),
    ] {
        let form = [("email", " SAM@example.com"), ("password", PASSWORD), ("next", next)];
        assert_eq!(browser.post("/login", &form).await.header("location"), location);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_cookie_is_hidden_from_scripts_and_over_https_bound_to_the_host() {
    let desk = Desk::with_config("public_url = 'https://desk.example'").await;
    let page = Browser::new(&desk.url).sign_in(OWNER, PASSWORD).await;
    for attribute in ["__Host-", "Path=/", "HttpOnly", "SameSite=Lax", "Secure"] {
        assert_has(page.header("set-cookie"), attribute);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_password_and_an_unknown_email_get_the_same_answer() {
    let desk = Desk::start().await;
    let wrong = Browser::new(&desk.url).sign_in(OWNER, "not the password").await;
    let unknown = Browser::new(&desk.url).sign_in("who@example.com", PASSWORD).await;
    assert_eq!((wrong.status, wrong.header("set-cookie")), (401, ""));
    assert_eq!((wrong.status, wrong.body.replace(OWNER, "who@example.com")), (unknown.status, unknown.body));
}

async fn attempt(desk: &Desk, password: &str, forwarded_for: &str) -> u16 {
    let request =
        Browser::new(&desk.url).request(Method::POST, "/login").header("x-forwarded-for", forwarded_for);
    Browser::send(request.form(&[("email", OWNER), ("password", password)])).await.status
}

#[tokio::test(flavor = "multi_thread")]
async fn guessing_is_throttled_even_all_at_once_and_whatever_address_is_claimed() {
    let desk = Desk::start().await;
    let guesses = (0..14).map(|number| (desk.clone(), format!("192.0.2.{number}")));
    let guesses: tokio::task::JoinSet<_> =
        guesses.map(async |(desk, claim)| attempt(&desk, "guess", &claim).await).collect();
    assert_eq!(guesses.join_all().await.iter().filter(|status| **status == 401).count(), 10);
    assert_eq!(attempt(&desk, PASSWORD, "192.0.2.99").await, 429);
    desk.wait(SignedDuration::from_mins(15)).await;
    assert_eq!(attempt(&desk, PASSWORD, "").await, 303);
}

#[tokio::test(flavor = "multi_thread")]
async fn behind_a_trusted_proxy_one_strangers_guesses_lock_nobody_else_out() {
    let desk = Desk::with_config("[network]\ntrusted_proxies = ['127.0.0.1/32']").await;
    for number in 0..10 {
        assert_eq!(attempt(&desk, "guess", &format!("198.51.100.{number}, 192.0.2.1")).await, 401);
    }
    assert_eq!(attempt(&desk, PASSWORD, "192.0.2.1").await, 429);
    assert_eq!(attempt(&desk, PASSWORD, "192.0.2.2").await, 303);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_ends_on_sign_out_on_removal_and_after_thirty_days() {
    let desk = Desk::start().await;
    let noor = desk.add_member("Noor", Role::Agent).await;
    let (leaving, removed, staying) =
        (desk.browser(OWNER).await, desk.browser("noor@example.com").await, desk.browser(OWNER).await);
    leaving.post("/logout", &[]).await;
    desk.remove_member(&noor).await;
    let statuses = async || {
        [
            leaving.get("/inbox").await.status,
            removed.get("/inbox").await.status,
            staying.get("/inbox").await.status,
        ]
    };
    assert_eq!(statuses().await, [303, 303, 200]);
    assert_eq!(Browser::new(&desk.url).sign_in("noor@example.com", PASSWORD).await.status, 401);
    desk.platform.clock.advance(days(30));
    assert_eq!(statuses().await, [303, 303, 303]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_form_posted_from_another_site_changes_nothing() {
    let desk = Desk::start().await;
    let (id, browser) = (desk.conversation().await, desk.browser(OWNER).await);
    for (name, value) in [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "https://other.example"),
    ] {
        for path in [format!("/conversations/{}", text(&id)), "/login".to_owned(), "/logout".to_owned()] {
            let request =
                browser.request(Method::POST, &path).header(name, value).form(&[("status", "resolved")]);
            assert_eq!(Browser::send(request).await.status, 403);
        }
    }
    assert_eq!(desk.read(&id).await["conversation"]["status"], "open");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_person_moves_between_their_own_workspaces_only() {
    let desk = Desk::start().await;
    let (second, foreign) =
        (desk.neighbour("Second", OWNER).await, desk.neighbour("Foreign", "other@example.com").await);
    let browser = desk.browser(OWNER).await;
    for (to, status) in [(&second, 303), (&foreign, 404)] {
        let member = to.owner.member_id().unwrap().to_string();
        assert_eq!(browser.post("/workspace", &[("member_id", &member)]).await.status, status);
    }
    assert_has(browser.get("/inbox").await.body, "<title>Open · Second</title>");
}
