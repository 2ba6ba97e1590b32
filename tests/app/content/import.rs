use super::*;

#[test]
fn a_folder_becomes_categories_articles_and_pictures_and_a_second_import_updates_them() {
    let home = Installation::with_workspace();
    std::fs::create_dir_all(home.path("docs/getting-started")).unwrap();
    home.write(
        "docs/getting-started/one.md",
        "\u{feff}---\r\ntitle: \"First steps\"\r\n---\r\nSee [two](../two.md) ![A box](my%20box.png)\r\n",
    );
    home.write("docs/getting-started/my box.png", "pixels");
    home.write("docs/two.md", "# Second page\n\nOld");
    home.ok("import markdown docs --publish", "");
    let listed = || home.json("call list_content_documents", "")["documents"].take();
    let find = |title| {
        listed()
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["title"] == title)
            .unwrap_or_else(|| panic!("{}", listed()))
            .clone()
    };
    let read = |title| {
        home.json(&format!("call get_content_document {}", json!({"document_id": find(title)["id"]})), "")["document"].take()
    };
    let (first, picture) = (read("First steps"), home.json("call list_assets", "")["assets"][0]["id"].take());
    assert_eq!(
        first["published"]["body"]["en"],
        format!("See [two](second-page) ![A box](asset:{})", text(&picture))
    );
    assert_eq!(first["published"]["category"], find("Getting started")["id"]);

    home.write("docs/getting-started/one.md", "");
    home.write("outside.png", "private");
    home.write("docs/two.md", "# Second page\n\n![](../outside.png)");
    assert_has(home.run("import markdown docs", "").stderr, "It is not in the folder.");
    assert_eq!(each(&listed(), "/status"), json!(["changed", "published", "published"]));
}

#[test]
fn it_publishes_no_remark_no_draft_and_nobody_elses_change() {
    let home = Installation::with_workspace();
    for (path, content) in [
        (
            "a/README.md",
            "---\n---\n[![b](https://b.example/b.svg)](https://b.example)\n\n# Using `C#`\n\nOne <!-- hush --> two\n\n<!--\nhush\n\nhush -->\n---\nrest",
        ),
        ("a/hugo.md", "+++\ntitle = 'Using \"Teams\"'\ndraft = true\n+++\nSoon"),
        ("b/README.md", "---\ntitle: >-\n  Other\n  folder\npublished: 2027-01-01\n---\nHello"),
    ] {
        std::fs::create_dir_all(home.path(path).parent().unwrap()).unwrap();
        home.write(path, content);
    }
    home.ok("import markdown a --publish", "");
    home.ok("import markdown b --publish", "");
    let listed = home.json("call list_content_documents", "")["documents"].take();
    assert_eq!(
        json!([each(&listed, "/title"), each(&listed, "/status")]),
        json!([["Other folder", "Using \"Teams\"", "Using C#"], ["published", "draft", "published"]])
    );
    let document = json!({"document_id": listed[2]["id"]});
    let body =
        home.json(&format!("call get_content_document {document}"), "")["document"]["published"].to_string();
    assert!(body.contains("One  two") && body.contains("rest") && !body.contains("hush"), "{body}");

    home.ok(&format!("call unpublish_content_document {document}"), "");
    assert_has(home.run("import markdown a --publish", "").stderr, "changed here too");
}
