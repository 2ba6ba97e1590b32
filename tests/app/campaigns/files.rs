use helpdesk::transfer::contact_rows::parse;

use super::*;

const CLEAN: &str = "name,email,phone\nJosé Sol,jose@example.com,+442079460958\n";

#[test]
fn a_list_as_people_save_it_reads_like_a_clean_one() {
    for saved in [
        "\u{feff}Customers 2027\r\n\r\nFull Name;E-Mail Address;Phone Number;Notes\r\n José Sol ;JOSE@example.com;+44 (0)20 7946 0958;x\r\n;;;\r\n",
        "First name\tLast name\tEmail\tMobile\tPhone\nJosé\tSol\tJosé <jose@example.com>\t020 7946 0958\t1\n",
        "Vorname,Name,E-Mail,Telefon\nJosé,Sol,mailto:jose@example.com,0044 20 7946 0958",
        "name,email,phone\nJosé Sol,jose@example.com,442079460958.0",
        "name,email,phone\nJosé Sol,jose@example.com,'+442079460958",
        "name,email,phone\nJosé Sol,jose@example.com,\"=\"\"02079460958\"\"\"",
    ] {
        assert_eq!(
            parse(saved.as_bytes(), Some("uk")).unwrap(),
            parse(CLEAN.as_bytes(), None).unwrap(),
            "{saved}"
        );
    }
}

#[test]
fn what_could_reach_the_wrong_person_is_refused_with_its_line() {
    for (row, country, cause) in [
        (",,442079460958", None, "no country code"),
        (",,4.42079E+11", Some("GB"), "rounded"),
        (",,ask Jo", Some("GB"), "not a phone number"),
        (",,079460", Some("GB"), "not a phone number"),
        (",jo@example.com jo@example.org,", None, "one email address"),
        ("Jo,,", None, "email address or a phone number"),
    ] {
        let message = parse(format!("{CLEAN}{row}").as_bytes(), country).unwrap_err().message;
        assert!(message.starts_with("Line 3") && message.contains(cause), "{row}: {message}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_fills_gaps_makes_no_doubles_and_adds_nobody_if_it_is_refused() {
    let desk = Desk::start().await;
    let (browser, known) = (desk.browser(OWNER).await, desk.conversation().await);
    let upload = async |csv: &str| {
        browser
            .post_files("/campaigns/lists/file", &[("name", "Fair")], &[("list.csv", csv.as_bytes())])
            .await
    };
    assert_has(upload("email,phone\nnew@example.com,\n,12").await.body, "Line 3");
    assert_eq!(
        upload(
            "name,email,phone\nOther,maya@example.com,+15550000001\n,,+1 555 000 0001\nJo,jo@example.com,"
        )
        .await
        .status,
        303
    );
    let maya = desk
        .call("get_contact", json!({"contact_id": desk.read(&known).await["contact"]["id"]}))
        .await["contact"][UNTRUSTED]
        .take();
    assert_eq!(
        json!([maya["name"], maya["phone_number"], desk.sql::<i64>("SELECT count(*) FROM contacts").await]),
        json!(["Maya", "+15550000001", 2])
    );

    desk.call("update_conversation", on(&known, json!({"add_tags": ["tents"]}))).await;
    for filter in [
        json!({"name": "Tag", "tag": "tents"}),
        json!({"name": "Search", "search": "JO@"}),
        json!({"name": "Type", "type": "customer"}),
    ] {
        desk.call("create_contact_list", filter).await;
    }
    assert_eq!(
        each(&desk.call("list_contact_lists", json!({})).await["lists"], "/contact_count"),
        json!([0, 1, 1, 2])
    );
}
