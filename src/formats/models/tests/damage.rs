use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;

use super::*;
use crate::formats::testing::assert_refused;

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("a.glb", gltf::glb()),
        ("a.gltf", gltf::document(json!({})).to_string().into()),
        ("a.gltf", animation::arm().to_string().into()),
        ("a.obj", format!("{}v 1 1 0 1 0 0\ns 1\nf 1 2 4 3", obj::TRIANGLE).into()),
        ("a.dae", collada::skinned().into()),
        ("a.dae", collada::painted("", "<diffuse><color>1 0 0 1</color></diffuse>").into()),
        ("a.model", "parts = [{ box = 2, holes = [[0, 0, 1, 1]], scale = 1 }, { cone = [1, 2, 3], sides = 5 }]".into()),
    ]
}

fn assert_sound_or_refused(name: &str, bytes: &[u8]) {
    match read(name, bytes) {
        Ok(model) => assert_sound(&model),
        refused => assert_refused(refused, &[name]),
    }
}

proptest! {
    #![proptest_config(crate::seeded_cases(400))]

    #[test]
    fn truncation_never_panics((name, bytes) in select(samples()), end: Index) {
        assert_sound_or_refused(name, &bytes[..end.index(bytes.len())]);
    }

    #[test]
    fn stray_bytes_never_panic((name, mut bytes) in select(samples()), changes in vec(any::<(Index, u8)>(), 1..4)) {
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        assert_sound_or_refused(name, &bytes);
    }

    #[test]
    fn wrong_numbers_never_panic(
        (name, mut bytes) in select(samples()),
        place: Index,
        number in select(&["0", "3", "-1", "1e38", "1e-44", "nan", "4294967295", "18446744073709551615"][..]),
    ) {
        let digit = *place.get(&Vec::from_iter((0..bytes.len()).filter(|&at| bytes[at].is_ascii_digit())));
        bytes.splice(digit..=digit, number.bytes());
        assert_sound_or_refused(name, &bytes);
    }
}
