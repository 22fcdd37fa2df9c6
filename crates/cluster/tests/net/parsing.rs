//! Addresses and secrets, as users write them.

use slalom_cluster::net::{Address, Secret};

use crate::SECRET;

#[test]
fn addresses_default_to_loopback() {
    for (text, shown) in [
        ("7000", "127.0.0.1:7000"),
        (":0", "127.0.0.1:0"),
        ("0.0.0.0:7000", "0.0.0.0:7000"),
        ("node-1.example:65535", "node-1.example:65535"),
        ("[::1]:7000", "[::1]:7000"),
    ] {
        assert_eq!(text.parse::<Address>().unwrap().to_string(), shown);
    }
}

#[test]
fn a_bad_address_says_what_to_write() {
    for text in ["", "node", "node:", "65536", "::1", "::1:7", "[::1]", "[x]:7", "https://node:7"] {
        let error = text.parse::<Address>().unwrap_err();
        assert!(error.contains("write "), "{text}: {error}");
    }
}

#[test]
fn a_short_secret_says_how_to_make_one() {
    let error = Secret::new(b"  fifteen letters\n").unwrap_err();
    assert!(error.contains("has 15 bytes") && error.contains("/dev/urandom"), "{error}");
}

#[test]
fn a_secret_is_never_shown() {
    assert_eq!(format!("{:?}", *SECRET), "Secret { .. }");
}
