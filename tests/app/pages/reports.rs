use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_figure_stands_beside_the_period_before_and_leads_to_its_conversations() {
    let desk = Desk::start().await;
    desk.set_clock("2036-03-02T22:30:00Z").await;
    desk.conversation().await;
    // Past midnight in Berlin.
    desk.set_clock("2036-03-02T23:30:00Z").await;
    let ids = [desk.conversation().await, desk.conversation().await, desk.conversation().await];
    desk.wait(SignedDuration::from_mins(10)).await;
    desk.call("reply_to_conversation", json!({"conversation_id": ids[0], "content": "Done."})).await;
    desk.wait(SignedDuration::from_mins(50)).await;
    let change =
        json!({"conversation_id": ids[0], "status": "resolved", "assignee": "me", "add_tags": ["=refund"]});
    desk.call("update_conversation", change).await;
    desk.call("update_conversation", json!({"conversation_id": ids[2], "status": "spam"})).await;

    let browser = desk.browser(OWNER).await;
    let csv = browser.get("/reports.csv?from=2036-03-03&to=2036-03-03").await.body.replace('"', "");
    let figure = |start: &str| {
        csv.lines()
            .find_map(|line| line.strip_prefix(start))
            .unwrap_or_else(|| panic!("{start} in {csv}"))
            .rsplit(',')
            .next()
            .unwrap()
            .parse::<i64>()
            .unwrap()
    };
    for (start, value) in [
        ("New conversations,Total,This period", 2),
        ("New conversations,Total,Period before", 1),
        ("Resolved,Total,This period", 1),
        ("Busiest hours,00:00,This period", 2),
        ("Busiest hours,23:00,Period before", 1),
        ("By member,Sam,This period", 1),
        ("By member,Nobody,This period", 1),
        ("By tag,'=refund,This period", 1),
    ] {
        assert_eq!(figure(start), value, "{start}");
    }
    assert_eq!(
        [figure("First response,Total,This period") / 60, figure("Time to resolve,Total,This period") / 60],
        [10, 60]
    );

    let page = browser.get("/reports?from=2036-03-03&to=2036-03-03").await;
    assert_has(&page.body, "+100% from 1");
    let mut followed = 0;
    // A score is a whole number, but no count.
    let counts = page.body.replace(page.between("<h2>Quality score</h2>", "</section>"), "");
    for row in counts.split("<th scope=\"row\"><a href=\"").skip(1) {
        if let Ok(count) = row.split("<td>").nth(1).unwrap().split('<').next().unwrap().parse::<usize>() {
            let address = row.split('"').next().unwrap().replace("&#38;", "&");
            assert_eq!(browser.get(&address).await.rows(), count, "{address}");
            followed += 1;
        }
    }
    assert_eq!(followed, 2 + 24 + 2 + 1 + 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn every_period_can_be_drawn_and_a_backward_one_is_refused() {
    let desk = Desk::start().await;
    let browser = desk.browser(OWNER).await;
    for period in helpdesk::desk::metrics::period::NamedPeriod::ALL {
        assert_eq!(browser.get(&format!("/reports?period={period}")).await.status, 200, "{period}");
    }
    let ages = browser.get("/reports?from=0001-01-01&to=9999-12-31").await;
    assert!(ages.status < 500 && ages.body.len() < 200_000);
    assert_eq!(browser.get("/reports?from=2030-02-01&to=2030-01-01").await.status, 400);
}
