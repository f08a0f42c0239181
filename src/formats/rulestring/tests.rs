use super::*;

fn spelled(text: &str) -> String {
    let flaw = |flaw: Flaw| flaw.within(&Excerpt::whole("rulestring", text)).to_string();
    Rulestring::parse(text).map_or_else(flaw, |rulestring| rulestring.to_string())
}

#[test]
fn every_spelling_of_a_rule_comes_to_one() {
    let rules: [(&str, &[&str]); 24] = [
        (
            "B3/S23",
            &["b3s23", "S23/B3", "s23b3", "B3/23", "23/B3", "3/S23", "23/3", "B33_S32", " B3 / S23", "Life"],
        ),
        ("B3/S23", &["B3/S23:T0,0", "life:p0", "B3aceijknqry/S23"]),
        ("B2/S", &["/2", "B2", "b2s"]),
        ("B2/S34H", &["34/2h"]),
        ("B2ac/S", &["B2a2c/S", "B2CA/S", "B2-eikn"]),
        ("B2-a/S12", &["B2ceikn_S12"]),
        ("/2/3", &["B2/S/3", "S/B2/3", "B2/S/C3", "B2/S/G3", "g3b2s", "b2sc3"]),
        ("23/3/3V", &["B3/S23/3v", "B3/S23V/3"]),
        ("MAPAb/+/A", &["MAPAb/+/A==", "mapAb/+/A"]),
        ("MAPAb/+/A/12", &["MAPAb/+/A==/12"]),
        ("B2o/S2m34H", &["b2os2m34h", "2m34/2-mpH", "B2o/S2m3omp4H"]),
        ("2-p/2o/3H", &["B2o/S2omC3H", "g3b2os2-ph"]),
        ("LifeHistory", &["B3/S23History", "lifehistory", "23/3History"]),
        ("B2/S34HHistory:T9,9", &["34/2hhistory:t9"]),
        ("R2,C2,S6-9,B7History", &["R2,C0,S6-9,B7,NMHistory"]),
        ("B2ac/SHistory", &["B2caHistory"]),
        ("W30:T9,0", &["w30:t9,0"]),
        ("R5,C0,M1,S34..58,B34..45,NM", &["5,34,45,34,58", "r5, c2, m1, s34..58, b34..45, nm"]),
        ("R3,C2,S6-9,12,B,N+:T6,9", &["R3,C0,S12,6-8,7-9,B,N+:T0,9"]),
        ("R1,C2,S2-3,B3", &["R1,C2,S2,3,B3,NM"]),
        ("B3/S23:T10-2,10", &["B3/S23:T10-12"]),
        ("B3/S23:K8*+1,7", &["B3/S23:k8*-3,7"]),
        ("B3/S23:K8,7*", &["B3/S23:K8,7", "B3/S23:K8,7*+1"]),
        ("B3/S23:K8*,7", &["B3/S23:K8*-16,7"]),
    ];
    for (canonical, others) in rules {
        others.iter().chain([&canonical]).for_each(|text| assert_eq!(spelled(text), canonical, "{text}"));
    }
}

#[test]
fn the_letters_share_out_all_shapes() {
    for (ring, counts) in [(&hensel::MOORE, 1..8), (&hensel::HEX, 2..5)] {
        for count in counts {
            let mut shapes: Vec<usize> = ring.letters(count).flat_map(|(_, shapes)| shapes).collect();
            shapes.sort_unstable();
            assert_eq!(shapes, ring.with_count(count).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_name_or_a_path_is_not_taken_for_a_slip() {
    for text in ["B3/S29", "/2x", "R0", "W31", "MAPAA", "Life:Q3", "g1b2s"] {
        assert!(Rulestring::is_meant(text), "{text}");
    }
    for text in ["Banks-I", "SDSR-Loop", "WireWorld", "LifeSuper:T31,20", "/tmp/life", "rules/day32"] {
        assert!(!Rulestring::is_meant(text) && Rulestring::parse(text).is_err(), "{text}");
    }
}

#[test]
fn a_malformed_rulestring_is_refused_with_its_place() {
    let texts = "23 B3/S29 B5/S2V B3/B2 B3/S23/ B3/S23/1 B3/S2x B2z/S B22a/S B2-/S B2a/SH B2o/S B2a/SV /2/3History B0/S/3 W31 W256 MAPAAAA \
        MAPAAA!AA R501,C0,M0,S1..2,B1..2,NM R1,C0,M0,S3..2,B3..3,NM R1,C0,M0,S2..9,B3..3,NM R1,C0,M0,S2..3,B3..3 \
        R2,C2,S2,B3,NL R1,C3,S2,B0 R2,C2,S2,B3:K9,9 B3/S23:Q9 B3/S23:T B3/S23:K0,9 B3/S23:S9,9 B3/S23:P9+1,9 \
        B3/S23:T9+1,9+1 B3/S23:T9+1,0 B3/S23:T9*,9 B3/S23:K8+1,8 B3/S23:K8*,8* B3/S23:T99999999999999999999";
    insta::assert_snapshot!(texts.split_whitespace().map(spelled).collect::<Vec<_>>().join("\n\n"));
}

#[test]
fn each_family_reads_as_a_short_rule_file() {
    let texts = "B3/S23 B36/S23:K40*+1,20 B2/S34H:P100,0 B2-a/S12k B013568/S01 B0123478/S34678 345/2/4:S30 /2/3 \
        B2o/S2m34H B36/S23History MAPEjRWeA W30 R5,C0,M1,S34..58,B34..45,NC:T80,80 R3,C200,S6-9,12,B7-8,NX";
    let files = texts.split_whitespace().map(|text| Rulestring::parse(text).unwrap().rule_file());
    insta::assert_snapshot!(files.collect::<Vec<_>>().join("\n"));
}
