use serde_json::json;

use super::*;
use crate::input::pasted_report::Readback;
use crate::model::diagnosis::Diagnosis;
use crate::model::diagnosis::{Origin, Quote};

const ERROR: &str = "nvcc fatal : Unsupported gpu architecture 'compute_89'";

fn diagnosis() -> Diagnosis {
    let quote = json!({"file": "/home/kim/build.log", "line": 14, "text": ERROR,
        "before": ["cd /home/kim/ext"], "after": ["ninja: build stopped"]});
    serde_json::from_value(json!({
        "schema": 1, "verdict": "diagnosed", "summary": "The toolkit is too old.",
        "findings": [{
            "cause": "toolkit-too-old-for-gpu", "confidence": "certain", "title": "The toolkit is too old",
            "explanation": "Otherwise you get `CUDA out of memory`.", "fault": "environment", "package": null,
            "layers": ["toolkit"], "evidence": [quote], "symptoms": [], "wont_help": [],
            "fixes": [{"summary": "Clear the build", "commands": ["rm -r /home/kim/ext/build"], "check": "nvcc -V"}],
            "sources": ["https://github.com/a/b/issues/1"],
        }],
        "forecasts": [], "error": quote, "wrappers": [], "noise": [], "conflicts": [], "ask": [],
        "facts": {
            "gpu": {"value": "RTX 4090", "origin": "prose", "file": null, "line": null, "supplied": true},
            "compute_capability": {"value": "8.9", "origin": "prose", "file": null, "line": null, "implied_by": "gpu"},
            "tensorrt": {"value": "10.0.1.6", "origin": "inventory", "file": "a", "line": 1},
        },
    }))
    .unwrap()
}

fn read_back(text: &str, chunk: usize) -> (String, Vec<(String, String, Origin, bool)>) {
    let mut out = String::new();
    let mut readback = Readback::default();
    for chunk in text.chars().collect::<Vec<_>>().chunks(chunk) {
        readback.push(&String::from_iter(chunk), &mut |text| out.push_str(text));
    }
    let facts = readback.finish(&mut |text| out.push_str(text));
    (
        out,
        facts
            .into_iter()
            .map(|(name, f)| (name, f.value, f.origin, f.supplied))
            .collect(),
    )
}

#[test]
fn a_report_is_redacted_unless_asked() {
    let report = markdown(&diagnosis(), &Options::default());
    assert!(
        report.contains("rm -r /home/USER/ext/build") && !report.contains("kim"),
        "{report}"
    );
    assert!(report.contains(&format!("\n> 14 | {ERROR}\n")), "{report}");
    assert!(report.contains("The cause is in your environment"));
    assert!(markdown(&diagnosis(), &Options { redact: false }).contains("/home/kim/ext"));
    assert!(!reply(&diagnosis()).contains("kim"));
}

#[test]
fn a_report_reads_back_as_its_record_in_chunks_of_any_size() {
    let text = format!(
        "above\n{}below\n",
        markdown(&diagnosis(), &Options::default())
    );
    for chunk in [1, 2, 7, 21, 22, 23, 50, 100_000] {
        let (out, facts) = read_back(&text, chunk);
        assert_eq!(out.lines().count(), text.lines().count());
        assert!(
            out.contains(&format!("\n{ERROR}\n")) && !out.contains("out of memory"),
            "{out}"
        );
        assert!(out.starts_with("above\n") && out.ends_with("below\n"));
        let expected = [
            ("gpu".into(), "RTX 4090".into(), Origin::Prose, true),
            (
                "tensorrt".into(),
                "10.0.1.6".into(),
                Origin::Inventory,
                false,
            ),
        ];
        assert_eq!(facts, expected);
    }
}

#[test]
fn a_mention_of_a_report_hides_nothing() {
    let text = format!(
        "I ran the Diagnosis by gputriage on this:\n{}",
        "error\n".repeat(100_000)
    );
    assert!(read_back(&text, 4096).0 == text);
}

#[test]
fn a_huge_diagnosis_fits_an_issue_and_a_link() {
    let mut huge = diagnosis();
    let mut seed = 1u64;
    let mut noise = || {
        let mut word = || {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1);
            format!("{:x} 错 ", seed >> 40)
        };
        (0..100).map(|_| word()).collect::<String>()
    };
    huge.findings[0].explanation = noise().repeat(100);
    huge.findings[0].symptoms = (1..100)
        .map(|n| Quote {
            file: "a".into(),
            line: n * 20,
            text: noise(),
            before: vec![noise()],
            after: vec![],
        })
        .collect();
    let report = markdown(&huge, &Options::default());
    assert!(report.len() <= 65_536 && report.contains(ERROR));
    huge.findings[0].symptoms.truncate(30);
    let report = markdown(&huge, &Options::default());
    let link = issue_link("a/b", &huge, &Options::default()).unwrap();
    assert!(link.url.len() <= 6000 && !link.is_complete && link.body == report);
    let fragment = to_fragment(&huge).unwrap();
    assert!(fragment.len() <= 8000 && from_fragment(&fragment).unwrap().unwrap().contains(ERROR));
}

#[test]
fn an_issue_link_takes_a_name_or_an_address() {
    let link = |repository| issue_link(repository, &diagnosis(), &Options::default());
    for good in [
        "a/b.rs",
        " https://github.com/a/b.rs/issues/7?x ",
        "git@github.com:a/b.rs.git",
    ] {
        let link = link(good).unwrap();
        assert!(
            link.url
                .starts_with("https://github.com/a/b.rs/issues/new?title=nvcc+fatal+%3A")
        );
        assert_eq!(link.body, markdown(&diagnosis(), &Options::default()));
        assert!(link.is_complete && link.url.contains("%2Fhome%2FUSER"));
    }
    for bad in [
        "",
        "a",
        "a/b/c",
        "a/..",
        "a/b?x=1",
        "https://example.com/a/b",
    ] {
        assert!(
            matches!(link(bad), Err(ShareError::NotARepository(_))),
            "{bad}"
        );
    }
    let request = rule_request_link("a/b", &diagnosis(), &Options::default())
        .unwrap()
        .url;
    assert!(
        request.contains("title=Rule+request")
            && request.contains("compute_89")
            && !request.contains("kim")
    );
}

#[test]
fn a_share_link_holds_redacted_evidence_and_no_advice() {
    let fragment = to_fragment(&diagnosis()).unwrap();
    let text = from_fragment(&format!("#{fragment}).")).unwrap().unwrap();
    assert!(text.contains(ERROR) && text.contains("RTX 4090"));
    assert!(!text.contains("kim") && !text.contains("rm -r"));
}

#[test]
fn a_bad_share_link_says_what_is_wrong() {
    let fragment = to_fragment(&diagnosis()).unwrap();
    for end in "log=".len()..fragment.len() {
        assert_eq!(
            from_fragment(&fragment[..end]),
            Err(ShareError::DamagedLink),
            "cut at {end}"
        );
    }
    assert_eq!(from_fragment("#causes"), Ok(None));
    assert_eq!(from_fragment("log=2.abc"), Err(ShareError::NewerLink(2)));
    assert_eq!(
        from_fragment(&fragment::pack(&[b'a'; 1 << 20]).unwrap()),
        Err(ShareError::OversizedLink)
    );
    assert_eq!(
        from_fragment(&fragment::pack(&[0xff]).unwrap()),
        Err(ShareError::DamagedLink)
    );
}
