//! The sandbox, and errors.

use super::*;

#[test]
fn nothing_reaches_files_processes_or_the_network() {
    let mut bench = Bench::new();
    let stock = bench.scripts.lua.globals().get::<mlua::Table>("_G").unwrap();
    let mut names = Vec::from_iter(stock.pairs::<String, mlua::Value>().map(|pair| pair.unwrap().0));
    names.sort();
    let expected = "_G _VERSION assert bit32 buffer camera coroutine error gcinfo getmetatable ipairs math newproxy \
        next objects pairs pcall play print rawequal rawget rawlen rawset ray select setmetatable sky string table \
        terrain tonumber tostring type typeof unpack utf8 vector xpcall";
    assert_eq!(names.join(" "), expected);
    for source in ["require('./other')", "loadstring('return 1')", "io.open('a')", "os.execute('true')"] {
        bench.refuses(source, "nil");
    }
    for source in ["string.rep = nil", "terrain.height = nil", "_G.print = nil", "getmetatable('').__index = nil"] {
        bench.refuses(source, "readonly");
    }
}

#[test]
fn names_are_never_paths() {
    let mut bench = Bench::new();
    for name in ["../stone", "/stone", "models/stone.glb", "C:stone", "a\\\\stone", ".."] {
        bench.refuses(&format!("objects.describe('{name}')"), "cannot open paths");
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("real.png");
    image::RgbaImage::new(4, 4).save(&file).unwrap();
    bench.refuses(&format!("objects.decal({{ picture = {file:?}, x = 1, z = 1 }})"), "there is no picture");
}

#[test]
fn bytecode_is_not_run() {
    let bytecode = mlua::chunk::Compiler::new().compile("print(1)").unwrap();
    let mut bench = Bench::new();
    assert!(bench.fail(&String::from_utf8_lossy(&bytecode)).starts_with("a.luau: this is not Luau source"));
    bench.refuses("\u{6}\u{3}print", "Expected");
}

#[test]
fn a_busy_loop_is_stopped_wherever_it_hides() {
    let mut bench = Bench::of(plain(65), Limits { time: Duration::from_millis(20), ..PATIENT });
    for source in [
        "while true do end",
        "while true do pcall(spin) end",
        "pcall(spin) print()",
        "while true do xpcall(spin, spin) end",
        "local function again() pcall(again) again() end again()",
        "while true do coroutine.resume(coroutine.create(spin)) end",
        "coroutine.wrap(spin)()",
        "print(setmetatable({}, { __index = spin }).x)",
        "print(setmetatable({}, { __tostring = spin }))",
        "table.sort({ 3, 2, 1 }, spin)",
        "table.sort(table.create(2e6, 0), getmetatable)",
        "table.sort(table.create(2e6, 0))",
        "string.find(string.rep('a', 100), string.rep('a*', 30) .. 'b')",
        "string.gsub('abc', '.', spin)",
        "local grid = terrain.read() while true do pcall(grid.erode, grid, { showers = 1 }) end",
        "while true do terrain.brush('raise', { at = vector.zero, radius = 9 }) end",
        "play.on_frame(spin) play.simulate(1)",
        "play.simulate(1e6)",
    ] {
        // It must not get as far as the second line.
        let error =
            bench.fail(&format!("local function spin() while true do end end terrain.set_water(3) {source}\nprint()"));
        assert!(error.starts_with("a.luau:1: ") && error.contains("time limit of 20ms"), "{source}: {error}");
    }
    bench.scripts.set_time_limit(Duration::MAX);
    assert_eq!(bench.run("for _ = 1, 1000 do end print('sound')"), ["sound"]);
}

#[test]
fn work_that_could_not_finish_is_refused() {
    let mut bench = Bench::of(plain(513), Limits::default());
    for source in [
        "terrain.read():erode({ showers = 10000 })",
        "terrain.brush('raise', { path = { vector.zero, vector.create(1e9, 0, 0) }, radius = 0.1 })",
    ] {
        bench.scripts.set_time_limit(Duration::from_secs(20));
        bench.refuses(source, "would not finish within the time limit");
    }
    for search in ["find", "match", "gmatch", "gsub", "split"] {
        bench.refuses(&format!("string.rep('a', 1e7):{search}(string.rep('a', 1e6) .. 'ba')"), "could outlast");
    }
    assert_eq!(bench.run("print(('a.b'):find('.', 1, true)) print(#('a,b'):split())"), ["2 2", "2"]);
}

#[test]
fn bodies_cannot_be_heaped_in_one_place() {
    let mut bench = Bench::new();
    let spawn = |z: &str, then: &str| {
        format!(
            "play.on_start(function() for at = 1, 70 do \
                play.spawn({{ model = 'stone', x = 9, y = 20, z = {z}, body = true }}){then} \
            end end) play.simulate(0)"
        )
    };
    bench.refuses(&spawn("9", ""), "play.spawn: over 64 bodies");
    bench.refuses(&spawn("at", ":move({ position = vector.one * 70 })"), "Actor.move: over 64 bodies");
    bench.run(&spawn("9", ":remove()"));
    bench.run(&spawn("at", ""));
}

#[test]
fn the_memory_limit_counts_what_is_held_for_a_script_too() {
    let mut bench = Bench::of(plain(1025), Limits { memory_bytes: 3 << 20, ..PATIENT });
    let tiles = "for row = 0, 1024, 128 do for column = 0, 1024, 128 do \
        local grid = terrain.grid({ column = column, row = row, columns = 128, rows = 128 })";
    for source in [
        "local all = {} while true do all[#all + 1] = {} end",
        "local text = 'a' while true do text ..= text end",
        "buffer.create(1e9)",
        "terrain.read()",
        "for _ = 1, 1e5 do objects.place({ model = 'stone', x = 1, z = 1 }) end",
        "objects.place_all(table.create(1e5, { model = 'stone', x = 1, z = 1 }))",
        &format!("{tiles} terrain.write(grid) end end"),
        &format!("{tiles} terrain.paint('sand', grid:fill(0.5)) end end"),
        "local line = string.rep('a', 1000) for _ = 1, 1e4 do print(line) end",
    ] {
        bench.refuses(source, "stopped at the memory limit of 3 MiB");
        bench.scripts.take_output();
    }
    // Garbage does not count, nor a page that is written again.
    bench.run("for _ = 1, 100 do terrain.write(terrain.read({ columns = 256, rows = 256 }):add(1)) end");
    assert_eq!(bench.world().heights.height_at(0, DVec2::ZERO), 110.0);
}

#[test]
fn deep_recursion_and_nesting_are_errors() {
    let mut bench = Bench::new();
    for source in [
        "local function dive() return 1 + dive() end dive()",
        "local own = {} setmetatable(own, { __index = function(_, key) return own[key] end }) print(own.x)",
        "local own = {} setmetatable(own, { __tostring = function() print(own) end }) print(own)",
        "local function dive() string.gsub('a', '.', dive) end dive()",
        "local function dive() coroutine.wrap(dive)() end dive()",
    ] {
        let error = bench.fail(source);
        assert!(error.starts_with("a.luau:1: ") && error.ends_with("stack overflow"), "{source}: {error}");
    }
    for nest in ["(", "{", "-  ", "1 + ", "function() return ", "a.b[", "`{ "] {
        bench.refuses(&format!("local x = {}", nest.repeat(100_000)), "recursion depth");
    }
    let shown = bench.evaluate("(function() local own = {} own.own = own return own end)()").unwrap();
    assert!(shown[0].starts_with("{own = {own = table: "), "{shown:?}");
}

#[test]
fn an_error_gives_its_line_and_leaves_everything_as_it_was() {
    let mut bench = Bench::new();
    bench.run("terrain.set_water(1)");
    bench.session.undo().unwrap();
    let edits = "terrain.write(terrain.read():add(1)) objects.place({ model = 'oak', x = 4, z = 4 })
        camera.look(vector.one, vector.zero) play.on_frame(print) sky.set({ clouds = 1 })";
    for (source, cause) in [
        ("error('no\\ngood')", "no\\ngood"),
        ("error({})", "the script raised a table as an error"),
        ("assert(false)", "assertion failed!"),
        ("local x = nil + 1", "attempt to perform arithmetic (add) on nil and number"),
        ("local = 1", "Expected identifier when parsing variable name, got '='"),
        ("table.sort({ 1, 'a' })", "attempt to compare string < number"),
        ("terrain.height(1)", "terrain.height: argument 2: expected a number, not nil"),
        ("terrain.height('1', 2)", "terrain.height: argument 1: expected a number, not a string"),
        ("terrain.height(0 / 0, 2)", "terrain.height: argument 1: expected a number between -1e9 and 1e9, not NaN"),
        ("terrain.height(1, 2, 3)", "terrain.height: too many arguments: it takes 2, and got 3"),
        ("terrain.hieght(1, 2)", "terrain: there is no member \"hieght\"; did you mean \"height\"?"),
        ("sky.set({ cloud = 1 })", "sky.set: there is no key \"cloud\"; did you mean \"clouds\"?"),
        ("sky.set({ clouds = 2 })", "sky.set: the share of clouds would be 2; keep it within 0.0..=1.0"),
        (
            "terrain.paint('snoww', terrain.grid())",
            "terrain.paint: there is no material \"snoww\"; did you mean \"snow\"?",
        ),
        ("objects.place({ model = 'hut', x = 1, z = 1 })", "objects.place: the shelf has no hut"),
        ("objects.place({ model = 'oak', x = 1 })", "objects.place: give either position, or both x and z"),
        (
            "objects.find()[1].remove()",
            "Thing.remove: argument 1: expected a thing, not nil; call methods with a colon",
        ),
        ("objects.find()[1].yaw = 3", "Thing: its fields are read-only; use a method, such as :move"),
        ("play.spawn({ model = 'stone' })", "play.spawn: this works only in play; call it from play.on_start"),
        (
            "terrain.write(terrain.read({ row = 3 }):multiply(1e9))",
            "terrain.write: the height at column 0, row 3 is 11000000000.0; keep it within 1000000 m of 0",
        ),
    ] {
        assert_eq!(bench.fail(&format!("{edits}\n{source}\nprint(1)")), format!("a.luau:3: {cause}"));
    }
    assert_eq!((bench.session.undo_name(), bench.session.redo_name()), (None, Some("Script")));
}

#[test]
fn a_forged_grid_is_refused() {
    let mut bench = Bench::new();
    let forged = |keys: &str| format!("terrain.write({{ row = 0, rows = 2, values = buffer.create(16), {keys} }})");
    bench.refuses(&forged("column = 0, columns = 3"), "expected a grid");
    bench.refuses(&forged("column = 0, columns = -2"), "expected a grid");
    bench.refuses(&forged("column = 64, columns = 2"), "not all on the map");
    bench.refuses("terrain.read():add(terrain.read({ rows = 2 }))", "different areas");
    bench.refuses("terrain.read({ column = 65 })", "none of this area is on the map");
}

#[test]
fn source_works_as_people_save_it() {
    let mut bench = Bench::new();
    for (start, end) in
        [("\u{feff}", "\r\n"), ("#!/usr/bin/env -S timberline script", "\n"), ("\u{feff}#!x", "\r"), ("\t", "\n")]
    {
        let source = [start, "print([[é", "b]]) -- c", "error('here')"].join(end);
        assert_eq!(bench.fail(&source), "a.luau:4: here");
        assert_eq!(bench.scripts.take_output(), ["é", "b"]);
    }
    assert!(bench.run("").is_empty());
}

#[test]
fn output_is_printable_and_bounded() {
    let mut bench = Bench::new();
    let lines = bench.run("print('\\27[2J\\xff', nil, vector.one) print('' .. select(2, pcall(terrain.size, 1)))");
    assert_eq!(
        lines,
        ["\\u{1b}[2J\u{fffd} nil 1, 1, 1", "a.luau:1: terrain.size: too many arguments: it takes 0, and got 1"]
    );
    let mut output = super::super::output::Output::default();
    output.push(&"\n".repeat(1_000_000));
    let lines = output.take();
    assert!(lines.len() < 800_000 && lines[lines.len() - 1].contains("more lines were past the limit"));
}

#[test]
fn a_simulation_does_not_start_the_random_numbers_again() {
    Bench::new().run("local seen = {} for _ = 1, 5 do local r = math.random() assert(not seen[r]) seen[r] = true play.simulate(0) end");
}
