//! Heights and paint in bulk. A grid is a rectangle of the map's samples, in a buffer of `f32` that scripts can read.

use std::io::{Read as _, Seek, SeekFrom};

use anyhow::{Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use glam::{DVec2, IVec2};
use mlua::{Buffer, Lua, Table, Value};

use super::Library;
use super::terrain::material;
use crate::editor::{Noise, bulk};
use crate::math::{Rect, greater, lesser};
use crate::script::faults::Plain;
use crate::script::host::Host;
use crate::script::values::{Options, Read, expected, record, within};
use crate::world::{Edit, Heights, MAX_HEIGHT_M, index_in};

/// mlua lends no slice of a buffer, so it is copied out and back in bands of about this many samples, which stay in
/// the cache. The clock is checked between them.
const BAND_SAMPLES: usize = 1 << 15;
/// Luau's buffers end at 1 GiB.
const MAX_SAMPLES: usize = 1 << 28;
const METATABLE: &str = "Grid metatable";

struct Grid {
    table: Table,
    area: Rect,
    values: Buffer,
}

/// A grid of the same area, or one number for all of it.
enum Operand {
    Number(f32),
    Grid(Grid),
}

pub fn install(lua: &Lua, terrain: &Library) -> mlua::Result<()> {
    terrain.add("read", |lua, host, (area,)| {
        let grid = Grid::new(lua, host, self::area(&host.call.draft.outline().heights, area)?)?;
        host.call.draft.ground()?;
        let heights = &host.call.draft.outline().heights;
        grid.fill(host, |band, values| {
            heights.read(0, band, values);
            heights.check()
        })?;
        Ok(grid.table)
    })?;
    terrain.add("grid", |lua, host, (area,)| {
        Ok(Grid::new(lua, host, self::area(&host.call.draft.outline().heights, area)?)?.table)
    })?;
    terrain.add("write", write)?;
    terrain.add("paint", paint)?;
    terrain.add("noise", |_, _, (x, z, options)| Ok(noise(options)?.at(DVec2::new(x, z))))?;

    let methods = Library::new(lua, "Grid")?;
    arithmetic(&methods)?;
    shaping(&methods)?;
    methods.seal()?;
    let metatable = lua.create_table_from([("__index", methods.functions)])?;
    metatable.set_readonly(true);
    lua.set_named_registry_value(METATABLE, metatable)
}

fn arithmetic(methods: &Library) -> mlua::Result<()> {
    methods.add("copy", |lua, host, (grid,): (Grid,)| {
        Grid::new(lua, host, grid.area)?.combine(host, Operand::Grid(grid), |_, other| other)
    })?;
    methods.add("fill", |_, host, (grid, with): (Grid, _)| grid.combine(host, with, |_, other| other))?;
    methods.add("add", |_, host, (grid, with): (Grid, _)| grid.combine(host, with, |own, other| own + other))?;
    methods.add("multiply", |_, host, (grid, with): (Grid, _)| grid.combine(host, with, |own, other| own * other))?;
    methods.add("min", |_, host, (grid, with): (Grid, _)| grid.combine(host, with, lesser))?;
    methods.add("max", |_, host, (grid, with): (Grid, _)| grid.combine(host, with, greater))?;
    methods.add("step", |_, host, (grid, from, to): (Grid, f64, f64)| {
        ensure!(from != to, "both ends are {from}; set them apart");
        let (from, gain) = (from as f32, (to - from).recip() as f32);
        grid.combine(host, Operand::Number(0.0), |own, _| {
            let t = ((own - from) * gain).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        })
    })?;
    methods.add("range", |_, host, (grid,): (Grid,)| {
        let mut range = (f32::INFINITY, f32::NEG_INFINITY);
        grid.each_band(host, |band, values| {
            grid.read(band, values)?;
            range = values.iter().fold(range, |(low, high), &value| (low.min(value), high.max(value)));
            Ok(())
        })?;
        Ok(range)
    })
}

fn shaping(methods: &Library) -> mlua::Result<()> {
    let spacing_m = |host: &Host| host.call.draft.outline().heights.spacing_m(0);
    methods.add("noise", move |_, host, (grid, options): (Grid, _)| {
        let noise = noise(options)?;
        grid.fill(host, |band, values| grid.read(band, values).map(|()| noise.add_to(values, band, spacing_m(host))))?;
        Ok(grid.table)
    })?;
    methods.add("smooth", move |lua, host, (grid, radius_m): (Grid, f64)| {
        let cell_m = spacing_m(host).max_element();
        let reach = (within("the radius", radius_m, 0.0..=1024.0 * cell_m)? / cell_m).round() as i32;
        let padded = (grid.area.size() + 2 * reach).as_usizevec2().element_product();
        host.clock.afford(padded as f64, 4.0)?;
        host.settle(lua, 3 * size_of::<f32>() * padded)?;
        let values = bulk::smoothed(&grid.to_vec()?, grid.area.size(), reach);
        Ok(grid.set(&values))
    })?;
    methods.add("slopes", move |lua, host, (grid,): (Grid,)| {
        grid.afford(lua, host, 3, 10.0)?;
        Ok(Grid::new(lua, host, grid.area)?.set(&bulk::slopes(&grid.to_vec()?, grid.area.size(), spacing_m(host))))
    })?;
    methods.add("erode", move |lua, host, (grid, options): (Grid, Option<Table>)| {
        let mut options = Options::of(options, &["showers", "size", "seed"])?;
        let showers = options.number("showers", 0.0..=10_000.0)?.unwrap_or(20.0) as u32;
        let cells = options.number("size", 0.0..=1e6)?.unwrap_or(0.0) / spacing_m(host).max_element();
        let level = (cells.log2().round() as i32).clamp(0, 8);
        let erosion = bulk::Erosion { showers, level, seed: options.get::<Option<_>>("seed")?.unwrap_or(0) };
        grid.afford(lua, host, 5, 8.0 + 8.0 * f64::from(showers) / f64::from(1 << (2 * level)))?;
        let mut values = grid.heights()?;
        erosion.wear(&mut values, grid.area.size(), spacing_m(host), || host.clock.check())?;
        Ok(grid.set(&values))
    })
}

fn write(lua: &Lua, host: &mut Host, (grid,): (Grid,)) -> Result<()> {
    grid.check(&host.call.draft.outline().heights)?;
    grid.afford(lua, host, 1, 2.0)?;
    host.apply(lua, Edit::Heights { area: grid.area, samples: grid.heights()? })
}

fn paint(lua: &Lua, host: &mut Host, (name, grid): (Option<String>, Grid)) -> Result<()> {
    let world = host.call.draft.outline();
    grid.check(&world.heights)?;
    grid.afford(lua, host, 2, 5.0)?;
    let (material, opacities, area, mut paint) =
        (material(world, name)?, grid.to_vec()?, grid.area, world.paint.clone());
    paint.cover.edit(0, area, |cell, old| old.painted(material, opacities[index_in(area, cell)]));
    drop(opacities);
    host.apply(lua, Edit::Paint { area: Rect { min: area.min - 1, max: area.max + 1 }, paint })
}

fn noise(options: Option<Table>) -> Result<Noise> {
    let mut options = Options::of(options, &["size", "height", "octaves", "roughness", "ridged", "seed"])?;
    Ok(Noise {
        size_m: options.number("size", 1e-3..=1e9)?.unwrap_or(100.0),
        height_m: options.get::<Option<f64>>("height")?.unwrap_or(1.0) as f32,
        octaves: options.number("octaves", 1.0..=16.0)?.unwrap_or(5.0) as u32,
        roughness: options.number("roughness", 0.0..=1.0)?.unwrap_or(0.5) as f32,
        is_ridged: options.get::<Option<_>>("ridged")?.unwrap_or(false),
        seed: options.get::<Option<_>>("seed")?.unwrap_or(0),
    })
}

/// Cut to the map. A grid stands for its own area.
fn area(heights: &Heights, table: Option<Table>) -> Result<Rect> {
    let mut options = Options::of(table, &["column", "row", "columns", "rows", "values"])?;
    let mut pair = |keys: [_; 2], otherwise: IVec2| {
        let [x, y] = keys.map(|key| options.get::<Option<i32>>(key));
        anyhow::Ok(IVec2::new(x?.unwrap_or(otherwise.x), y?.unwrap_or(otherwise.y)))
    };
    let (corner, size) = (pair(["column", "row"], IVec2::ZERO)?, pair(["columns", "rows"], IVec2::splat(1 << 30))?);
    let (area, whole) = (Rect::new(corner, size).intersection(heights.whole()), heights.size());
    ensure!(area.min.cmplt(area.max).all(), "none of this area is on the map of {} by {} samples", whole.x, whole.y);
    Ok(area)
}

fn samples_in(area: Rect) -> usize {
    area.size().as_usizevec2().element_product()
}

impl Grid {
    fn new(lua: &Lua, host: &Host, area: Rect) -> Result<Self> {
        let (count, size) = (samples_in(area), area.size());
        ensure!(count <= MAX_SAMPLES, "{count} samples are past the limit of 16,384² in a grid; work in parts");
        host.clock.afford(count as f64, 0.5)?;
        host.settle(lua, count * size_of::<f32>())?;
        let values = lua.create_buffer_with_capacity(count * size_of::<f32>()).plain()?;
        let table =
            record!(lua, column = area.min.x, row = area.min.y, columns = size.x, rows = size.y, values = &values);
        table.set_metatable(lua.named_registry_value(METATABLE).plain()?).plain()?;
        table.set_readonly(true);
        Ok(Self { table, area, values })
    }

    fn check(&self, heights: &Heights) -> Result<()> {
        ensure!(self.area.intersection(heights.whole()) == self.area, "this grid is not all on the map; read it anew");
        Ok(())
    }

    /// For work that takes `copies` of it, and cannot stop halfway.
    fn afford(&self, lua: &Lua, host: &Host, copies: usize, nanoseconds_each: f64) -> Result<()> {
        host.clock.afford(samples_in(self.area) as f64, nanoseconds_each)?;
        host.settle(lua, copies * self.values.len())
    }

    fn offset_of(&self, band: Rect) -> usize {
        (band.min.y - self.area.min.y) as usize * self.area.size().x as usize * size_of::<f32>()
    }

    fn read(&self, band: Rect, out: &mut [f32]) -> Result<()> {
        let mut cursor = self.values.clone().cursor();
        cursor.seek(SeekFrom::Start(self.offset_of(band) as u64))?;
        Ok(cursor.read_exact(cast_slice_mut(out))?)
    }

    fn to_vec(&self) -> Result<Vec<f32>> {
        let mut values = vec![0.0; samples_in(self.area)];
        self.read(self.area, &mut values).map(|()| values)
    }

    fn heights(&self) -> Result<Vec<f32>> {
        let (values, is_height) = (self.to_vec()?, |value: &f32| value.abs() <= MAX_HEIGHT_M as f32);
        // Without an early exit, so that it vectorises.
        if !values.iter().fold(true, |all, value| all & is_height(value)) {
            let (value, cell) =
                values.iter().zip(self.area.cells()).find(|(value, _)| !is_height(value)).expect("one is not");
            anyhow::bail!(
                "the height at column {}, row {} is {value:?}; keep it within {MAX_HEIGHT_M} m of 0",
                cell.x,
                cell.y
            );
        }
        Ok(values)
    }

    fn set(self, values: &[f32]) -> Table {
        self.values.write_bytes(0, cast_slice(values));
        self.table
    }

    /// `work` gets whole rows, and room for their values.
    fn each_band(&self, host: &Host, mut work: impl FnMut(Rect, &mut [f32]) -> Result<()>) -> Result<()> {
        let Rect { min, max } = self.area;
        let rows = (BAND_SAMPLES / (max.x - min.x) as usize).clamp(1, (max.y - min.y) as usize);
        let mut values = vec![0.0; rows * (max.x - min.x) as usize];
        (min.y..max.y).step_by(rows).try_for_each(|row| {
            host.clock.check()?;
            let band = Rect { min: min.with_y(row), max: max.with_y((row + rows as i32).min(max.y)) };
            work(band, &mut values[..samples_in(band)])
        })
    }

    fn fill(&self, host: &Host, mut make: impl FnMut(Rect, &mut [f32]) -> Result<()>) -> Result<()> {
        self.each_band(host, |band, values| {
            make(band, values).map(|()| self.values.write_bytes(self.offset_of(band), cast_slice(values)))
        })
    }

    fn combine(self, host: &Host, operand: Operand, with: impl Fn(f32, f32) -> f32) -> Result<Table> {
        let mut others = Vec::new();
        self.fill(host, |band, values| {
            self.read(band, values)?;
            match &operand {
                &Operand::Number(other) => values.iter_mut().for_each(|own| *own = with(*own, other)),
                Operand::Grid(grid) => {
                    ensure!(
                        grid.area == self.area,
                        "the grids cover different areas; make one with terrain.grid(other)"
                    );
                    others.resize(values.len(), 0.0);
                    grid.read(band, &mut others)?;
                    values.iter_mut().zip(&others).for_each(|(own, &other)| *own = with(*own, other));
                }
            }
            Ok(())
        })?;
        Ok(self.table)
    }
}

impl Read for Grid {
    fn read(value: Value) -> Result<Self> {
        let parts = |table: &Table| {
            let whole = |key: &str| i32::read(table.raw_get(key).ok()?).ok();
            let area =
                Rect::new(IVec2::new(whole("column")?, whole("row")?), IVec2::new(whole("columns")?, whole("rows")?));
            let values: Buffer = table.raw_get("values").ok()?;
            let is_whole = !area.is_empty() && values.len() == samples_in(area) * size_of::<f32>();
            is_whole.then(|| Self { table: table.clone(), area, values })
        };
        value.as_table().and_then(parts).ok_or_else(|| expected("a grid from terrain.read or terrain.grid", &value))
    }
}

impl Read for Operand {
    fn read(value: Value) -> Result<Self> {
        if value.is_table() { Read::read(value).map(Self::Grid) } else { Ok(Self::Number(f64::read(value)? as f32)) }
    }
}
