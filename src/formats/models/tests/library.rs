use rayon::prelude::*;

use super::*;
use crate::formats::testing::assert_refused;

fn with_textured(folder: Folder, name: &str, obj: &str, shade: u8) -> Folder {
    let folder = folder.with(&format!("{name}/a.obj"), obj).with(&format!("{name}/t.png"), png(&[[shade; 4]]));
    folder.with(&format!("{name}/a.mtl"), "newmtl m\nmap_Kd t.png\nmap_Ke t.png\nbump t.png")
}

#[test]
fn equal_content_is_held_once_by_any_number_of_threads() {
    let longer = format!("{}f 3 2 1", obj::TRIANGLE);
    let folders =
        [("a", obj::TRIANGLE, 1), ("copy", obj::TRIANGLE, 1), ("repainted", obj::TRIANGLE, 2), ("longer", &longer, 1)];
    let folder =
        folders.iter().fold(Folder::new(), |folder, (name, obj, shade)| with_textured(folder, name, obj, *shade));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    let read = |number: usize| folder.read(&format!("{}/a.obj", folders[number % 4].0)).unwrap();
    let models: Vec<_> = pool.install(|| (0..64).into_par_iter().map(read).collect());
    let image = |number: usize| &models[number].meshes[0].material.colour_map.as_ref().unwrap().image;
    for number in 0..64 {
        assert_eq!(Arc::ptr_eq(&models[0], &models[number]), number % 4 < 2);
        assert_eq!(Arc::ptr_eq(image(0), image(number)), number % 4 != 2);
    }
    assert_eq!(folder.library.files().len(), 12);
}

#[test]
fn what_is_no_model_file_is_refused_by_name() {
    let folder = Folder::new().with("a.fbx", "x").with("b.obj/c", "x");
    assert_refused(folder.read("a.fbx"), &["a.fbx", ".glb"]);
    assert_refused(folder.read("b.obj"), &["b.obj", "directory"]);
    assert_refused(folder.read("c.dae"), &["c.dae", "no such file"]);
}
