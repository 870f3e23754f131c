//! Each folder of `src` imports only those below it. Rust itself would allow cycles.

use std::fs;
use std::path::Path;

const MAY_IMPORT: &[(&str, &[&str])] = &[
    ("math", &[]),
    ("formats", &["math"]),
    ("tree", &["math", "formats"]),
    ("world", &["math", "formats", "tree"]),
    ("editor", &["math", "formats", "tree", "world"]),
    ("net", &["math", "formats", "world", "editor"]),
    ("physics", &["math", "formats", "tree", "world"]),
    ("script", &["math", "formats", "tree", "world", "editor", "physics"]),
    ("glsl", &[]),
    ("gpu", &["math"]),
    ("graph", &["math", "gpu"]),
    ("render", &["math", "tree", "world", "glsl", "gpu", "graph"]),
    ("bench", &["math", "formats", "world", "gpu", "graph", "render"]),
    (
        "app",
        &[
            "math", "formats", "tree", "world", "editor", "net", "physics", "script", "glsl", "gpu", "graph", "render",
            "bench",
        ],
    ),
];

fn check(path: &Path, folder: &str, allowed: &[&str]) {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().for_each(|entry| check(&entry.unwrap().path(), folder, allowed));
    }
    let source = fs::read_to_string(path).unwrap();
    for (other, _) in MAY_IMPORT.iter().filter(|(other, _)| *other != folder && !allowed.contains(other)) {
        assert!(!source.contains(&format!("crate::{other}")), "{} imports {other}", path.display());
    }
    assert!(!source.contains("crate::{"), "{} groups its imports, which hides them from this test", path.display());
    assert!(folder == "gpu" || !source.contains(" ash::"), "{} goes around the gpu folder", path.display());
}

#[test]
fn imports_point_downwards() {
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            let (folder, allowed) =
                MAY_IMPORT.iter().find(|(folder, _)| path.ends_with(folder)).expect("every folder is listed");
            check(&path, folder, allowed);
        }
    }
}
