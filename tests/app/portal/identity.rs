use jsonwebtoken::{Algorithm, EncodingKey, Header};

use super::*;

async fn secret(desk: &Desk) -> String {
    let id = desk.call("list_widgets", json!({})).await["widgets"][0]["widget_id"].take();
    let page = desk.browser(OWNER).await.get(&format!("/settings/widgets/{id}")).await;
    page.between("Show the secret", "</pre>").rsplit('>').next().unwrap().to_owned()
}

fn signed(secret: &str, algorithm: Algorithm, claims: &Value) -> String {
    jsonwebtoken::encode(
        &Header::new(algorithm),
        claims,
        &EncodingKey::from_secret(secret.as_bytes()).unwrap(),
    )
    .unwrap()
}

pub async fn user(desk: &Desk, mut claims: Value) -> Chat {
    claims["exp"] = json!(desk.platform.clock.now().as_second() + 3600);
    let mut chat = desk.chat().await;
    chat.pass = signed(&secret(desk).await, Algorithm::HS256, &claims);
    chat
}

#[tokio::test(flavor = "multi_thread")]
async fn typing_someones_address_shows_nothing_of_theirs_and_changes_nothing() {
    let desk = Desk::start().await;
    let theirs = desk.receive(Mail::from("maya@example.com")).await;
    let contact = json!({"contact_id": desk.read(&theirs).await["contact"]["id"]});
    let (before, chat) = (desk.call("get_contact", contact.clone()).await, desk.chat().await);
    let conversation =
        chat.say_with(&[("name", "Mallory"), ("email", "maya@example.com"), ("message", "It is me")]).await;
    assert_eq!(chat.act(json!({"act": "give_email", "email": "MAYA@example.com"})).await, 204);
    assert_eq!(each(&chat.view().await["lines"], "/text"), json!(["It is me"]));
    assert_eq!(desk.call("get_contact", contact).await, before);
    let page = desk.browser(OWNER).await.get(&path(&conversation)).await;
    assert!(page.body.contains("which is not confirmed") && !page.body.contains("Other conversations"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signed_user_is_their_contact_and_has_one_chat_on_every_device() {
    let desk = Desk::start().await;
    let contact = desk.read(&desk.conversation().await).await["contact"]["id"].take();
    let laptop = user(&desk, json!({"sub": 42, "email": "Maya@example.com", "name": "M. L."})).await;
    let conversation =
        laptop.say_with(&[("message", "From my laptop"), ("email", "other@example.com")]).await;
    assert_eq!(desk.read(&conversation).await["contact"]["id"], contact);
    let details = desk.call("get_contact", json!({"contact_id": contact})).await["contact"][UNTRUSTED].take();
    assert_eq!((&details["name"], &details["identifier"]), (&json!("Maya"), &json!("42")));
    let phone = user(&desk, json!({"sub": "42", "aud": "shop"})).await;
    assert_eq!(each(&phone.view().await["lines"], "/text"), json!(["From my laptop"]));
    assert_eq!(phone.act(json!({"act": "give_email", "email": "other@example.com"})).await, 409);

    user(&desk, json!({"sub": 7})).await.say("Hello").await;
    let later = user(&desk, json!({"sub": 7, "email": "ida@example.com"})).await.say("Hello again").await;
    assert_eq!(desk.read(&later).await["contact"][UNTRUSTED]["email"], "ida@example.com");

    let successor = user(&desk, json!({"sub": 43, "email": "maya@example.com"})).await;
    assert_eq!(successor.view().await["lines"], json!([]));
    assert_ne!(desk.read(&successor.say("I am new here").await).await["contact"]["id"], contact);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_identity_that_is_forged_expired_or_of_an_old_secret_is_refused_with_its_cause() {
    let desk = Desk::start().await;
    let (secret, soon) = (secret(&desk).await, desk.platform.clock.now().as_second() + 60);
    let mut chat = desk.chat().await;
    for (pass, cause) in [
        (signed("guess", Algorithm::HS256, &json!({"sub": 1, "exp": soon})), "not an HS256 JWT"),
        (signed(&secret, Algorithm::HS512, &json!({"sub": 1, "exp": soon})), "not an HS256 JWT"),
        ("eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIiwiZXhwIjo5OTk5OTk5OTk5fQ.".to_owned(), "not an HS256 JWT"),
        (signed(&secret, Algorithm::HS256, &json!({"sub": 1})), "no exp"),
        (signed(&secret, Algorithm::HS256, &json!({"sub": 1, "exp": soon - 120})), "expired"),
        (
            signed(&secret, Algorithm::HS256, &json!({"sub": "", "name": "Jo", "exp": soon})),
            "neither sub nor email",
        ),
        ("1234".to_owned(), "not an HS256 JWT"),
    ] {
        chat.pass = pass;
        let refusal = chat.post(&[("message", "Hi")], &[]).await;
        assert!(refusal.status == 401 && refusal.body.contains(cause), "{cause}: {}", refusal.body);
    }
    let mut stream = user(&desk, json!({"sub": 1})).await.stream().await;
    stream.next().await;
    desk.call("renew_widget_secret", json!({})).await;
    assert_eq!(stream.next().await, None);
    let shown = json!([
        desk.call("get_widget_settings", json!({})).await,
        desk.call("list_audit_events", json!({})).await
    ]);
    assert!(!shown.to_string().contains(&self::secret(&desk).await));
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_a_person_reaches_the_chats_in_their_name_and_the_gaps_that_hold_their_words() {
    let desk = Desk::start().await;
    desk.stock().await;
    let contact = desk.read(&desk.conversation().await).await["contact"]["id"].take();
    let (chat, bystander) = (desk.chat().await, desk.chat().await);
    chat.say_with(&[("email", "maya@example.com"), ("name", "Maya"), ("message", SURE)]).await;
    chat.say("Does Maya Lindqvist own a kayak?").await;
    bystander.say("Is there a gift voucher?").await;
    assert_eq!(desk.erase(&contact).await["conversations"], 2);
    assert_eq!(chat.view().await["lines"], json!([]));
    let gaps = desk.call("list_knowledge_gaps", json!({})).await;
    assert_eq!(
        each(&gaps["gaps"], "/untrusted_customer_content/wordings/0"),
        json!(["Is there a gift voucher?"])
    );
    assert_eq!(
        desk.sql::<i64>("SELECT (SELECT count(*) FROM contacts) + (SELECT count(*) FROM contact_memories)")
            .await,
        1
    );
}
