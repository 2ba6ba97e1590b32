use helpdesk::platform::config::{COMMENTED_DEFAULTS, Config};

use crate::support::*;

#[test]
fn the_printed_file_holds_the_defaults() {
    assert_eq!(Config::parse(COMMENTED_DEFAULTS).unwrap(), Config::default());
}

#[test]
fn a_mistake_is_reported_with_its_line_and_key() {
    for (file, report) in [
        ("\nlisten = 8080", "line 2, key `listen`"),
        ("listen = \"nowhere\"", "line 1, key `listen`"),
        (
            "# Ours\n\nlisen = \"127.0.0.1:80\"",
            "line 3, key `lisen`: unknown field `lisen`, expected one of `listen`",
        ),
        ("[rate_limits]\nenabled = \"no\"", "line 2, key `rate_limits.enabled`"),
        ("[log]\nlevel = \"info\"\ndata_dir = \"x\"", "line 3, key `log.data_dir`"),
        ("public_url = \"desk.example.com\"", "line 1, key `public_url`: expected an address such as"),
        ("public_url = \"https://example.com/desk\"", "with no path"),
        ("[network]\ntrusted_proxies = [\n  \"nonsense\"]", "line 3, key `network.trusted_proxies[0]`"),
        ("\r\n\r\ndata_dir = my data", "line 3, at `data_dir`"),
        ("data_dir = \"a\"\ndata_dir = \"b\"", "line 2, at `data_dir`"),
    ] {
        assert_has(Config::parse(file).unwrap_err(), report);
    }
}

#[test]
fn a_file_saved_on_windows_reads_the_same() {
    let saved = format!("\u{feff}{}", COMMENTED_DEFAULTS.replace('\n', "\r\n"));
    assert_eq!(Config::parse(&saved).unwrap(), Config::default());
}

#[test]
fn the_public_url_is_spelled_as_browsers_do_and_follows_listen_unless_set() {
    let url = |file| Config::parse(file).unwrap().public_url().to_string();
    assert_eq!(url("public_url = \"HTTPS://Desk.Example.com:443/\""), "https://desk.example.com");
    assert_eq!(url("listen = \"0.0.0.0:9000\""), "http://127.0.0.1:9000");
    assert_eq!(url("listen = \"0.0.0.0:80\""), "http://127.0.0.1");
    assert_eq!(url("listen = \"localhost:9000\""), "http://127.0.0.1:9000");
}

#[test]
fn a_mistake_in_an_oauth_client_is_reported_without_its_secret() {
    let client = "[[oauth.clients]]\nid = 'a'\nname = 'A'\n";
    for (rest, report) in [
        (
            "redirect_uris = ['http://app.example']",
            "line 4, key `oauth.clients[0].redirect_uris[0]`: A redirect URI must",
        ),
        ("redirect_uris = []", "at least one redirect URI"),
        ("secret = 'hunter2'", "line 4, key `oauth.clients[0].secret`: expected at least 16"),
        ("secret = hunter2", "line 4, at `secret`"),
    ] {
        let mistake = Config::parse(&format!("{client}{rest}")).unwrap_err().to_string();
        assert_has(&mistake, report);
        assert!(!mistake.contains("hunter2"));
    }
}
