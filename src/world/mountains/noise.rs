//! Seeded random numbers and gradient noise.

#[derive(Clone, Copy)]
pub struct Noise(pub u64);

impl Noise {
    /// An independent stream for each `key`, by the SplitMix64 mixer.
    pub fn fork(self, key: u64) -> Self {
        let z = self.0.wrapping_add(key.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(z ^ (z >> 31))
    }

    /// Uniform in -1..1.
    pub fn signed(self, key: u64) -> f32 {
        self.fork(key).0 as i32 as f32 / 2_147_483_648.0
    }

    /// Gradient noise with features one unit wide, within about -1..1.
    pub fn at(self, x: f32, y: f32) -> f32 {
        // Turned, so that its lattice does not line up with the map's, and moved to where truncation is a floor.
        let (x, y) = (0.92 * x + 0.39 * y + 512.3, 0.92 * y - 0.39 * x + 512.7);
        let (column, row) = (x as u32, y as u32);
        let (u, v) = (x - column as f32, y - row as f32);
        let corner = |i: u32, j: u32| {
            let bits = self.fork(u64::from(column + i) << 32 | u64::from(row + j)).0;
            (f32::from(bits as i16) * (u - i as f32) + f32::from((bits >> 16) as i16) * (v - j as f32)) / 16_384.0
        };
        let row = |j| lerp(corner(0, j), corner(1, j), smoothstep(0.0, 1.0, u));
        lerp(row(0), row(1), smoothstep(0.0, 1.0, v))
    }

    pub fn fractal(self, x: f32, y: f32, octaves: u64) -> f32 {
        let octave = |i| {
            let frequency = (1 << i) as f32;
            self.fork(i).at(x * frequency, y * frequency) / frequency
        };
        (0..octaves).map(octave).sum()
    }
}

pub fn lerp(from: f32, to: f32, t: f32) -> f32 {
    from + (to - from) * t
}

pub fn smoothstep(from: f32, to: f32, x: f32) -> f32 {
    let t = ((x - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
