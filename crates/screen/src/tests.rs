use serde_json::{Value, json};

use crate::Screen;

fn screen(settings: Value) -> Screen {
    serde_json::from_value::<Screen>(settings).unwrap().beside(&Screen::default())
}

fn of_text(screen: &Screen, text: impl ToString) -> Result<String, &'static str> {
    let result = json!({ "content": [{ "type": "text", "text": text.to_string() }] });
    let screened: Value = serde_json::from_str(&screen.result(&result.to_string())?.0).unwrap();
    Ok(screened["content"][0]["text"].as_str().unwrap().into())
}

#[test]
fn each_kind_is_masked_and_what_only_resembles_it_is_not() {
    let all =
        screen(json!({ "mask": ["phone", "card", "iban", "email", "secrets", "/E-[0-9]{4}/"] }));
    let key = format!("{}{}", "AKIA", "IOSFODNN7EXAMPLE");
    for (text, masked) in [
        ("4111 1111 1111 1111 12/29, 378282246310005", "[card] 12/29, [card]"),
        ("order 2024 5555-5555-5555-4444", "order 2024 [card]"),
        ("DE89 3704 0044 0532 0130 00 GB29NWBK60161331926819 ok", "[iban] [iban] ok"),
        ("Ann <ann.lee+a@example.co.uk>, ann%40example.com", "Ann <[email]>, [email]"),
        ("+49 30 1234567, (415) 555-2671 or 020 7946 0958", "[phone], [phone] or [phone]"),
        (&format!("{key} DB_PASSWORD=hunter22"), "[secrets] DB_PASSWORD=[secrets]"),
        ("url: postgres://me:pw@localhost/db", "url: postgres://me:[secrets]@localhost/db"),
        ("note: password: hunter22", "note: password: [secrets]"),
        ("-----BEGIN RSA PRIVATE KEY-----\nAb\n-----END RSA PRIVATE KEY-----!", "[secrets]!"),
        ("E-1234", "[pattern]"),
        (
            "error: password=ab&cdef NEXTAUTH_SECRET=a",
            "error: password=[secrets] NEXTAUTH_SECRET=[secrets]",
        ),
        (
            "/cb?access_token=abc&a=1 redis://:pw@db",
            "/cb?access_token=[secrets]&a=1 redis://:[secrets]@db",
        ),
        ("phone: 4155552671", "phone: [phone]"),
        (r#"{"password":{"value":"a"}}"#, r#"{"password":{"value":"[secrets]"}}"#),
        (
            r#"{"phones":[{"number":1,"ok":true}]}"#,
            r#"{"phones":[{"number":"[phone]","ok":true}]}"#,
        ),
        (
            r#"{"a":"ann\u0040example.com","n":9007199254740993}"#,
            r#"{"a":"[email]","n":9007199254740993}"#,
        ),
        (r#"{"ann@example.com":4111111111111111}"#, r#"{"[email]":"[card]"}"#),
        (r#"{"apiKey":"k","phone":5552671}"#, r#"{"apiKey":"[secrets]","phone":"[phone]"}"#),
    ] {
        assert_eq!(of_text(&all, text).unwrap(), masked);
    }
    for text in [
        "4111 1111 1111 1112, DE89370400440532013001 and 1700000000000",
        "token = getToken(); password: string; Bearer authentication; logo@2x.png git@github.com",
        r#"{"microphone":"on"}"#,
        "0.4111111111111111, 01-02-2024 10:30, 2024-01-02T10:00:00+01:00, 10.0.0.1, v1.2.3",
        "{ \"nextPageToken\": \"abcdefgh\",\n  \"max_tokens\": 5 }",
    ] {
        assert_eq!(of_text(&all, text).unwrap(), text);
    }
}

#[test]
fn fields_are_dropped_at_any_depth_and_kept_at_the_outermost() {
    let address = json!({ "street": "s", "city": "c" });
    let person =
        json!({ "name": "n", "SSN": 1, "address": address, "boss": { "name": "b", "ssn": 2 } });
    let page = json!({ "total": 1, "people": [person], "raw": json!({ "ssn": 3 }).to_string() });
    let after =
        |settings| serde_json::from_str::<Value>(&of_text(&screen(settings), &page).unwrap());
    let left = json!({ "name": "n", "address": { "city": "c" }, "boss": { "name": "b" } });
    assert_eq!(
        after(json!({ "drop": ["ssn", "address.street"] })).unwrap(),
        json!({ "total": 1, "people": [left], "raw": "{}" })
    );
    assert_eq!(
        after(json!({ "keep": ["name", "address.city"] })).unwrap(),
        json!({ "people": [{ "name": "n", "address": { "city": "c" } }] })
    );
}

#[test]
fn what_cannot_be_screened_does_not_pass() {
    let (dropping, masking) =
        (screen(json!({ "drop": ["ssn"] })), screen(json!({ "mask": ["card"] })));
    assert!(of_text(&dropping, "ssn: 1").is_err());
    for log in ["got {\"ssn\" : 1}", "{'SSN': 1}", "id: 1\nssn=1"] {
        assert!(of_text(&dropping, json!({ "log": log })).is_err(), "{log}");
    }
    assert!(dropping.result(r#"{"structuredContent":{"result":"id,ssn\n1,2"}}"#).is_err());
    let file =
        r#"{"content":[{"type":"text","text":"a,ssn"}],"structuredContent":{"body":"a,ssn"}}"#;
    assert!(dropping.result(file).is_err());
    assert!(dropping.result(&file.replacen('{', r#"{"isError":true,"#, 1)).is_ok());
    assert!(screen(json!({ "keep": ["a"] })).result(file).is_err());
    assert!(screen(json!({ "keep": ["body"] })).result(file).unwrap().0.contains("a,ssn"));
    assert_eq!(of_text(&dropping, json!({ "ssn.last4": 1 })).unwrap(), "{}");
    let failed = r#"{"isError":true,"content":[{"type":"text","text":"{\"id\":1,\"ssn\":2}"}]}"#;
    assert!(!screen(json!({ "keep": ["id"] })).result(failed).unwrap().0.contains("ssn"));
    assert!(of_text(&masking, "[".repeat(100) + &"]".repeat(100)).is_err());
    assert!(masking.result(r#"{"content":[{"type":"image","data":"AA"}]}"#).is_err());

    let both =
        r#"{"content":[{"type":"text","text":"ssn: 1"}],"structuredContent":{"ssn":1,"a":2}}"#;
    let (screened, counts) = dropping.result(both).unwrap();
    assert!(!screened.contains("ssn") && screened.matches('a').count() == 2, "{screened}");
    assert_eq!(json!(counts), json!({ "dropped": 1 }));
}
