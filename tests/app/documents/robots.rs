use std::time::Duration;

use helpdesk::platform::documents::Robots;
use url::Url;

fn allows(file: &str, path: &str) -> bool {
    let url = Url::parse(&format!("https://shop.example{path}")).unwrap();
    Robots::parse("helpdesk/1.0", file.as_bytes()).allows(&url)
}

#[test]
fn the_longest_rule_decides_however_the_path_is_escaped() {
    let file = "\u{feff}User-agent: *\rDisallow: /a # why\r\nAllow: /a/open\nDisallow: /*.pdf$\nDisallow: /*?s=\n\
                Disallow: /tie\nAllow: /tie\nDisallow: /café\nDisallow: /%7Eme\nDisallow: /x%2Fy\nDisallow: /$\nDisallow:";
    for path in ["/a", "/ab", "/b/c.pdf", "/b?s=1", "/caf%c3%a9", "/~me", "/x%2fy", "/"] {
        assert!(!allows(file, path), "{path}");
    }
    for path in ["/A", "/a/open/1", "/b/c.pdf?v=1", "/tie", "/x/y", "/b"] {
        assert!(allows(file, path), "{path}");
    }
}

#[test]
fn groups_that_name_us_are_joined_and_replace_the_general_one() {
    let file = "Disallow: /stray\nUser-agent: *\nDisallow: /\n\nUser-agent: HelpDesk\nUser-agent: other\nDisallow: /a\n\
                User-agent: help\nDisallow: /b\nUser-agent: helpdesk\nDisallow: /c";
    assert_eq!(["/a", "/b", "/c", "/stray"].map(|path| allows(file, path)), [false, true, false, true]);
    assert!(allows("User-agent: *\nDisallow: /\nUser-agent: helpdesk\nDisallow:", "/a"));
    assert!(allows("User-agent: *\nDisallow: /", "/robots.txt"));
    assert!(allows("<html>Not found</html>", "/a"));
}

#[test]
fn sitemaps_and_our_own_delay_are_read() {
    let file = b"Sitemap: https://shop.example/s.xml\nUser-agent: *\nCrawl-delay: 1.5\n\nUser-agent: other\nCrawl-delay: 60";
    let robots = Robots::parse("helpdesk", file);
    assert_eq!(robots.sitemaps(), [Url::parse("https://shop.example/s.xml").unwrap()]);
    assert_eq!(robots.crawl_delay(), Some(Duration::from_millis(1500)));
    assert_eq!(Robots::parse("helpdesk", b"User-agent: *\nCrawl-delay: -1").crawl_delay(), None);
}
