use reqwest::Method;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_challenge_leads_to_all_that_a_client_needs() {
    let desk = App::start().await.desk;
    let get = async |url: &str| json_of(http().get(url)).await.1;
    let mcp = format!("{}/mcp", desk.url);
    let refused = Browser::send(http().get(&mcp).header("mcp-protocol-version", "2024-11-05")).await;
    let metadata_url = refused
        .header("www-authenticate")
        .strip_prefix("Bearer resource_metadata=\"")
        .unwrap()
        .trim_end_matches('"');
    let resource = get(metadata_url).await;
    assert_eq!(
        (&resource["resource"], &resource["authorization_servers"]),
        (&json!(mcp), &json!([desk.url]))
    );
    assert_eq!(get(&format!("{metadata_url}/mcp")).await, resource);

    let server = get(&format!("{}/.well-known/oauth-authorization-server", desk.url)).await;
    assert_eq!(
        (&server["issuer"], &server["code_challenge_methods_supported"]),
        (&json!(desk.url), &json!(["S256"]))
    );
    assert_eq!(server["client_id_metadata_document_supported"], false);
    let key = get(text(&server["jwks_uri"])).await["keys"][0].take();
    assert_eq!(json!([key["kty"], key["alg"], key["use"], key["d"]]), json!(["RSA", "RS256", "sig", null]));

    for path in ["/mcp/server-card", "/.well-known/mcp/server-card.json"] {
        let card = get(&format!("{}{path}", desk.url)).await;
        assert_eq!(card["remotes"][0]["url"], mcp);
        assert!(text(&card["description"]).len() <= 100);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_in_a_web_page_can_read_the_challenge_and_call_without_cookies() {
    let desk = Desk::start().await;
    let from_a_page = |method, path| {
        http().request(method, format!("{}{path}", desk.url)).header("origin", "https://page.example")
    };
    for path in ["/mcp", "/mcp/", "/oauth/register", "/oauth/token", "/.well-known/oauth-protected-resource"]
    {
        let asked = "authorization,content-type,mcp-protocol-version,mcp-method,mcp-name";
        let preflight = from_a_page(Method::OPTIONS, path).header("access-control-request-method", "POST");
        let answer = Browser::send(preflight.header("access-control-request-headers", asked)).await;
        let allowed = ["origin", "headers", "credentials"]
            .map(|what| answer.header(&format!("access-control-allow-{what}")));
        assert_eq!((answer.status, allowed), (200, ["*", asked, ""]), "{path}");
    }
    let refused = Browser::send(from_a_page(Method::POST, "/mcp/")).await;
    assert_eq!((refused.status, refused.header("access-control-expose-headers")), (401, "www-authenticate"));
    assert_eq!(
        Browser::send(from_a_page(Method::GET, "/oauth/authorize"))
            .await
            .header("access-control-allow-origin"),
        ""
    );
}
