//! Holds the GLSL height function equal to the Rust one.

use glam::{DVec2, DVec3, IVec2, UVec2};

use super::*;
use crate::gpu::{Instance, Layers, ValidationLog};
use crate::graph::{Frames, RecordStrategy};
use crate::world::Camera;

#[test]
fn every_tile_on_the_gpu_holds_the_heights_that_rust_computes() -> Result<()> {
    let heights = Heights::new(IVec2::new(300, 170), DVec2::new(3.0, 4.0), 0.7, |cell| {
        4000.0 + 30.0 * (cell.as_vec2().length() * 0.3).sin() + if cell.x > cell.y + 80 { 900.0 } else { 0.0 }
    });
    let eye = DVec3::new(722.0, 0.0, 660.0);
    let camera =
        Camera::looking_at(eye.with_y(heights.ground_under(eye) + 2.0), DVec3::new(300.0, 4500.0, 100.0), 60.0);
    let (size, log) = (UVec2::new(320, 180), ValidationLog::default());
    let device = Device::new(&Instance::new(None, Layers { validation: Some(&log), renderdoc: false })?, None, None)?;
    let mut frames = Frames::new(&device, 2, RecordStrategy::Serial, 1)?;
    let mut graph = frames.begin()?;
    let mut terrain = Terrain::new(&mut graph, &World::bare(heights.clone()), Quality::Standard)?;
    frames.submit(graph, None)?;
    frames.finish()?;
    terrain.renew_pool(&device, size, 0, false)?;
    let mut graph = frames.begin()?;
    let selection = loop {
        let selection = terrain.select_visible(&heights, &View::of_camera(&camera, size, Quality::Standard));
        if !terrain.stream(&mut graph, &World::bare(heights.clone()), true)? {
            break selection;
        }
    };
    let mut tiles = Vec::new();
    for leaf in selection.leaves(&heights, &terrain.residency) {
        tiles.push((leaf.key.parent(), graph.download("read tile", &terrain.pool().heights, leaf.slot)?));
    }
    frames.submit(graph, None)?;
    frames.finish()?;

    // The finest tiles come from all the levels above them.
    assert!(
        tiles.iter().any(|(key, _)| key.level == heights.finest_level()) && tiles.iter().any(|(key, _)| key.level > -2)
    );
    for (key, gpu) in tiles {
        let mut cpu = vec![0.0; TILE_TEXELS.pow(2) as usize];
        heights.read(key.level, key.samples(), &mut cpu);
        let gpu: Vec<f32> = gpu.with_bytes(|bytes| bytemuck::cast_slice(bytes).to_vec());
        let worst_m = cpu.iter().zip(gpu).map(|(cpu, gpu)| (cpu - gpu).abs()).fold(0.0, f32::max);
        // Two steps of an f32 at this altitude.
        assert!(worst_m <= 0.001, "{key:?} differs by {worst_m} m");
    }
    assert_eq!(log.message_count(), 0);
    Ok(())
}
