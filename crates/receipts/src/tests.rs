use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use uuid::Uuid;

use crate::*;

fn signer() -> Signer {
    Signer::new(&[7; 32])
}

fn called(tool: &str) -> Draft {
    let kept = Kept {
        salt: [1; 16],
        text: Some(r#"{"order":17}"#.into()),
        aside: Some("by the way".into()),
    };
    let actor = Actor::named("ci");
    let subject = Subject {
        parent: None,
        job: None,
        call: Uuid::nil(),
        actor,
        tool: tool.into(),
        path: None,
        via: "mcp".into(),
    };
    let arguments = kept.payload(12).unwrap();
    let (subject, definition) = (subject.into(), Digest::of(tool));
    let event = Event::Called {
        subject,
        approval: None,
        task: None,
        flow: None,
        touched: None,
        watched: Vec::new(),
        definition,
        arguments,
    };
    Draft::new(Timestamp::UNIX_EPOCH, event, Some(&kept))
}

fn export(signer: &Signer, tools: &[&str]) -> Vec<String> {
    let mut head = Link::origin("ws");
    let mut lines: Vec<_> = (tools.iter().map(|tool| called(tool)))
        .map(|draft| {
            let mut line = String::new();
            head.extend(&draft, &mut line);
            let mut whole = String::new();
            Line::write(&line, draft.kept.as_deref(), &mut whole);
            whole
        })
        .collect();
    let checkpoint = signer.sign("ws", About::RecordsFrom(1), head, Timestamp::UNIX_EPOCH);
    lines.push(Trailer::Signed(checkpoint).to_line());
    lines
}

fn verify(lines: &[String], key: Option<PublicKey>) -> Result<Verified, Fault> {
    let mut verifier = Verifier::new(key, Vec::new());
    lines.iter().try_for_each(|line| verifier.lines(line))?;
    verifier.finish()
}

fn fault_after(tamper: impl FnOnce(&mut Vec<String>)) -> (u64, Problem) {
    let mut lines = export(&signer(), &["a", "b", "c"]);
    tamper(&mut lines);
    let fault = verify(&lines, Some(signer().public_key())).unwrap_err();
    (fault.seq, fault.problem)
}

#[test]
fn only_a_trusted_key_authenticates() {
    let lines = export(&signer(), &["a", "b"]);
    assert!(verify(&lines, Some(signer().public_key())).unwrap().authenticated);
    assert!(!verify(&lines, None).unwrap().authenticated);
}

#[test]
fn each_kind_of_tampering_is_named_at_its_record() {
    let edit = |from, to| move |lines: &mut Vec<String>| lines[1] = lines[1].replace(from, to);
    assert_eq!(fault_after(edit(r#""ci""#, r#""cd""#)), (2, Problem::Edited));
    assert_eq!(fault_after(edit(":17", ":18")), (2, Problem::KeptTextEdited));
    assert_eq!(fault_after(edit("by the way", "by and by")), (2, Problem::KeptTextEdited));
    assert_eq!(fault_after(edit(r#","kept""#, r#","note":1,"kept""#)), (2, Problem::Edited));
    assert_eq!(fault_after(|lines| drop(lines.remove(0))), (1, Problem::Misplaced(2)));
    assert_eq!(fault_after(|lines| drop(lines.remove(1))), (2, Problem::Misplaced(3)));
    assert_eq!(fault_after(|lines| lines.swap(1, 2)), (2, Problem::Misplaced(3)));
    assert_eq!(fault_after(|lines| drop(lines.remove(2))), (3, Problem::CutShort(3)));
    assert_eq!(fault_after(|lines| lines.truncate(2)), (3, Problem::NoTrailer));
    assert_eq!(fault_after(|lines| lines.push(lines[2].clone())), (4, Problem::AfterTrailer));
}

#[test]
fn a_chain_made_anew_fails_on_its_signature() {
    let forger = Signer::new(&[8; 32]);
    let forged = export(&forger, &["a", "x", "c"]);
    let other_key = Problem::OtherKey(forger.public_key());
    assert_eq!(fault_after(|lines| lines.clone_from(&forged)), (3, other_key));
    assert_eq!(
        fault_after(|lines| lines[..3].clone_from_slice(&forged[..3])),
        (3, Problem::Rewritten)
    );
}

#[test]
fn erasing_kept_text_leaves_the_chain_whole() {
    let mut lines = export(&signer(), &["a", "b"]);
    lines[0] = format!("{}}}", lines[0].split_once(r#","kept""#).unwrap().0);
    assert_eq!(verify(&lines, None).unwrap().tally.calls, 2);
}

#[test]
fn an_export_saved_on_windows_verifies() {
    let mut lines: Vec<_> =
        export(&signer(), &["a"]).iter().map(|line| format!("{line}\r")).collect();
    lines[0].insert(0, '\u{feff}');
    lines.push(String::new());
    assert_eq!(verify(&lines, None).unwrap().head.seq, 1);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_byte_can_change_unnoticed(
        line in 0..4usize,
        place: prop::sample::Index,
        byte in "[0-9a-y]",
    ) {
        let mut lines = export(&signer(), &["a", "b", "c"]);
        let at = place.index(lines[line].len());
        prop_assume!(!lines[line][at..=at].eq_ignore_ascii_case(&byte));
        lines[line].replace_range(at..=at, &byte);
        prop_assert!(verify(&lines, Some(signer().public_key())).is_err(), "{}", lines[line]);
    }
}

#[test]
fn a_digest_is_its_64_digits_and_nothing_else() {
    let digits = Digest::of("a").to_string();
    assert_eq!(serde_json::from_value::<Digest>(digits.clone().into()).unwrap(), Digest::of("a"));
    for odd in [format!("0x{digits}"), format!("0x{}", &digits[2..]), digits[2..].into()] {
        assert!(serde_json::from_value::<Digest>(odd.into()).is_err());
    }
}

#[test]
fn a_line_that_unpacking_would_spell_otherwise_leads_nowhere() {
    let (before, mut line) = (Link::origin("w"), String::new());
    let mut next = before;
    next.extend_by(r#""a":1"#, &mut line);
    assert!(before.leads_to(next, &line));
    assert!(!Link::origin("other").leads_to(next, &line));
    assert!(!Link { seq: 5, ..before }.leads_to(next, &line));
    for (usual, odd) in [(r#""seq":1"#, r#""seq": 1"#), (r#","prev""#, r#", "prev""#)] {
        assert!(!before.leads_to(next, &line.replace(usual, odd)));
    }
}
