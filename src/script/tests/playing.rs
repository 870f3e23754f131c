//! Handlers, actors and triggers.

use super::*;

const DROP: &str = "play.on_start(function()
    stone = play.spawn({ model = 'stone', x = 30, y = 20, z = 30, body = { shape = 'box' } })
end)\n";

#[test]
fn a_body_falls_through_a_trigger_and_meets_the_ground() {
    let mut bench = Bench::new();
    bench.run(&format!(
        "{DROP} play.trigger({{ x = 30, y = 16, z = 30, size = vector.one * 2,
            on_enter = function(party) print('in', party.actor == stone, stone.velocity.y < -5) end,
            on_leave = function(party) print('out', party.what) end }})
        play.on_contact(function(contact) print('hit', contact.other.what, math.round(contact.point.y)) end)
        play.on_start(function() stone:on_contact(function(contact) print('own', contact.speed > 10) end) end)"
    ));
    assert!(bench.scripts.is_lively());
    for _ in 0..2 {
        let mut play = bench.start();
        assert_eq!(bench.steps(&mut play, 100)[..4], ["in true true", "out actor", "own true", "hit ground 10"]);
        play.stop(&mut bench.scripts);
    }
    assert!(bench.world().props.kinds().is_empty());
    assert!(bench.evaluate("stone.position").unwrap_err().to_string().contains("play has ended"));
}

#[test]
fn actors_are_pushed_moved_and_removed_from_the_console() {
    let mut bench = Bench::new();
    bench.run(DROP);
    let mut play = bench.start();
    let mut ask = |line: &str| {
        let outcome = bench.scripts.evaluate(line, play.stage(&mut bench.camera));
        outcome.map_or_else(|error| error.to_string(), |()| bench.scripts.take_output().join("\n"))
    };
    ask("stone:move({ position = vector.one * 40, yaw = 30 }) stone:set_velocity(vector.create(1, 0, 0))");
    assert_eq!(ask("stone.position, math.round(stone.rotation.y), stone.velocity"), "40, 40, 40 30 1, 0, 0");
    assert_eq!(
        ask("stone:push(vector.create(0, 0, 500)) print(stone.velocity.z > 0, play.actors()[1] == stone)"),
        "true true"
    );
    assert_eq!(ask("ray.cast(vector.create(40, 90, 40), vector.create(0, -1, 0)).party.actor"), "actor 1 (stone)");
    assert_eq!(ask("stone:remove() print(stone.exists, #play.actors())"), "false 0");
    assert!(ask("stone:push(vector.one)").starts_with("console:1: Actor.push: this actor has been removed"));
    assert!(ask("play.simulate(1)").contains("a play is running already"));
}

#[test]
fn clips_fade_and_what_is_attached_follows_its_bone() {
    let mut bench = Bench::new();
    bench.run(
        "play.on_start(function()
            crane = play.spawn({ model = 'crane', x = 30, z = 30, scale = 2 })
            load = play.spawn({ model = 'stone', x = 1, z = 1 })
            crane:play('lift', { speed = 0.5, fade = 0 })
            load:attach(crane, 'hook')
        end)
        play.on_frame(function(step, time)
            local frame = math.round(time / step)
            if frame % 60 == 0 then
                local at = load.position
                print(string.format('%.2f %.2f', at.x, at.y), load.scale, crane:bone('hook') == at)
                if frame == 60 then crane:play('aside', { fade = 2 }) end
                if frame == 180 then load:detach() crane:play(nil) end
                if frame == 240 then crane:play('lfit') end
            end
        end)",
    );
    let mut play = bench.start();
    let expected = [
        "30.00 11.00 1 true",
        "33.00 11.00 1 true",
        "36.00 10.00 1 true",
        "a.luau:14: Actor.play: there is no clip \"lfit\"; choose from lift, aside",
        "36.00 10.00 1 false",
    ];
    assert_eq!(bench.steps(&mut play, 240), expected);
}

#[test]
fn a_failed_handler_is_undone_reported_once_and_dropped_for_that_play() {
    let mut bench = Bench::new();
    bench.run(
        "play.on_frame(function()
            terrain.set_water(3) camera.look(vector.one, vector.zero) play.on_frame(print)
            play.spawn({ model = 'stone', x = 1, z = 1, body = true })
            error('first')
        end)
        play.on_frame(function() error('second') end)
        play.on_frame(function() objects.place({ model = 'oak', x = 1, z = 1 }) end)",
    );
    for _ in 0..2 {
        let mut play = bench.start();
        assert_eq!(bench.steps(&mut play, 3), ["a.luau:4: first", "a.luau:6: second"]);
        let world = play.session.world();
        assert!(world.water_m.is_none() && play.simulation.cast.is_empty() && bench.camera == VIEW);
        assert!(world.forest.objects().len() == 3 && play.take_dirty().trees && !play.take_dirty().trees);
        play.stop(&mut bench.scripts);
    }
}

#[test]
fn a_busy_handler_is_dropped_and_the_others_go_on() {
    let mut bench = Bench::new();
    bench.run("play.on_frame(function() while true do end end) play.on_frame(function() print('on') end)");
    let mut play = bench.start();
    bench.scripts.set_time_limit(Duration::from_millis(10));
    let lines = bench.steps(&mut play, 1);
    assert!(lines.len() == 1 && lines[0].starts_with("a.luau:1: stopped at the time limit"), "{lines:?}");
    bench.scripts.set_time_limit(PATIENT.time);
    assert_eq!(bench.steps(&mut play, 2), ["on", "on"]);
}

#[test]
fn what_a_play_hooks_ends_with_it_and_a_second_run_replaces_the_first() {
    let mut bench = Bench::new();
    let source = format!(
        "{DROP} play.on_start(function()
            play.on_frame(function(_, time) if time < 0.02 then print(math.random(1e6)) end end)
            play.trigger({{ position = stone.position, radius = 2, on_enter = function() print('in') end }})
            play.trigger({{ position = stone.position, radius = 2, on_enter = error }}):remove()
        end)"
    );
    let plays = [0, 1, 2].map(|number| {
        (number < 2).then(|| bench.run(&source));
        let mut play = bench.start();
        let mut lines = bench.steps(&mut play, 3);
        play.stop(&mut bench.scripts);
        lines.sort();
        lines
    });
    assert!(plays[0].len() == 2 && plays[0][1] == "in" && plays.iter().all(|lines| *lines == plays[0]), "{plays:?}");
    bench.run("");
    assert!(!bench.scripts.is_lively());
}

#[test]
fn simulate_plays_on_a_scratch_copy_of_the_draft() {
    let mut bench = Bench::new();
    let lines = bench.run(&format!(
        "{DROP} terrain.write(terrain.read():add(4))
        objects.rock('loose') objects.set_behaviour('loose', {{ solidity = 'dynamic' }})
        objects.place({{ model = 'loose', x = 60, y = 18, z = 60 }})
        play.on_frame(function() terrain.set_water(1) camera.look(vector.one, vector.zero) end)
        for _, own in play.simulate(6) do print(own.model, math.floor(own.position.y), own.is_asleep) end
        print(play.time(), terrain.water(), objects.find()[1].position.y)"
    ));
    assert_eq!(lines, ["loose 14 true", "stone 14 true", "nil nil 18"]);
    assert_eq!((bench.camera, bench.world().props.kinds().len()), (VIEW, 1));
    assert_eq!(bench.fail("play.on_frame(function()\nerror('inner') end)\nplay.simulate(1)"), "a.luau:2: inner");
    assert_eq!(bench.run("play.on_start(error) print((pcall(play.simulate, 1)), play.time())"), ["false nil"]);
}
