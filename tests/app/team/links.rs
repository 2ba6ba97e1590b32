//! Invitations, and links to a new password.

use crate::support::*;

const CHOSEN: [(&str, &str); 1] = [("password", "a password of my own")];

fn link_in(text: &str) -> String {
    format!("/link/{}", text.split_once("/link/").unwrap().1.split_whitespace().next().unwrap())
}

async fn invite(desk: &Desk, email: &str) -> String {
    let invited = desk.call("invite_member", json!({"email": email, "name": "Ada", "role": "agent"})).await;
    desk.wait(SignedDuration::ZERO).await;
    link_in(text(&invited["link"]))
}

async fn forget_password(desk: &Desk, email: &str) -> String {
    let page = Browser::new(&desk.url).post("/forgot", &[("email", email)]).await;
    desk.wait(SignedDuration::ZERO).await;
    page.body
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invitation_is_mailed_and_works_once() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let shown = invite(&desk, "Ada@Example.com").await;
    assert_eq!(relay.last().envelope, ["ada@example.com"]);
    let (mailed, mut browser) = (link_in(&relay.last().body("text/plain")), Browser::new(&desk.url));
    assert_eq!(browser.post(&mailed, &[("password", "short")]).await.status, 400);
    browser.enter(&mailed, &CHOSEN).await;
    assert_has(browser.get("/settings").await.body, "ada@example.com, agent in Main");
    assert_eq!(
        [browser.post(&mailed, &CHOSEN).await.status, browser.post(&shown, &CHOSEN).await.status],
        [404, 404]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invitation_ends_after_a_week_or_with_the_next_one_or_with_removal() {
    let desk = Desk::start().await;
    let status = async |link: &str| Browser::new(&desk.url).get(link).await.status;
    let (first, second) = (invite(&desk, "ada@example.com").await, invite(&desk, "ada@example.com").await);
    assert_eq!([status(&first).await, status(&second).await], [404, 200]);
    desk.wait(days(7)).await;
    assert_eq!(status(&second).await, 404);
    let third = invite(&desk, "ada@example.com").await;
    desk.call("remove_member", json!({"member": "Ada"})).await;
    assert_eq!(status(&third).await, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn whoever_holds_an_invitation_cannot_take_over_an_existing_sign_in() {
    let desk = Desk::start().await;
    let link = invite(&desk.neighbour("Other", "other@example.com").await, OWNER).await;
    let mut browser = Browser::new(&desk.url);
    assert_eq!(browser.post(&link, &CHOSEN).await.status, 401);
    browser.enter(&link, &[("password", PASSWORD)]).await;
    assert_has(browser.get("/inbox").await.between("<title>", "</title>"), "Other");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_forgotten_password_is_replaced_by_mail_and_the_page_tells_nothing_of_who_has_one() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let before = desk.browser(OWNER).await;
    assert_eq!(forget_password(&desk, "nobody@example.com").await, forget_password(&desk, OWNER).await);
    assert_eq!((relay.sent().len(), relay.last().envelope), (1, vec![OWNER.to_owned()]));
    let (link, mut browser) = (link_in(&relay.last().body("text/plain")), Browser::new(&desk.url));
    browser.enter(&link, &CHOSEN).await;
    assert_eq!(
        [
            browser.get("/inbox").await.status,
            before.get("/inbox").await.status,
            browser.get(&link).await.status
        ],
        [200, 303, 404]
    );

    for _ in 0..5 {
        forget_password(&desk, OWNER).await;
    }
    assert_eq!(relay.sent().len(), 1 + 3);
    desk.wait(SignedDuration::from_hours(1)).await;
    assert_eq!(browser.get(&link_in(&relay.last().body("text/plain"))).await.status, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_that_comes_back_into_the_inbox_no_longer_works() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    forget_password(&desk, OWNER).await;
    let body = relay.last().body("text/plain");
    desk.deliver(Mail::from(OWNER).header("Subject", "Out of office").body(body.clone())).await;
    assert_eq!(Browser::new(&desk.url).get(&link_in(&body)).await.status, 404);

    invite(&desk, "support@shop.example").await;
    assert_eq!(relay.sent().len(), 1, "nothing is mailed to the desk's own address");
}
