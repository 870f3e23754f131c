--!strict
-- A rockfall on a steep slope. A loose stone rolls into a trigger and sets it off; so does a walker.
-- The script plays it once by itself and leaves those rocks where they fell. Press Play to see the next one.
--     timberline script examples/scripts/rockfall.luau -o rockfall.world

local ROCKS = 80
local RUN = 30 -- metres from the crag to the foot of the slope
local KINDS = { "boulder 1", "boulder 2", "boulder 3", "boulder 4" }
local UP = vector.create(0, 1, 0)

local function between(low: number, high: number): number
	return low + (high - low) * math.random()
end

local function grounded(point: vector): vector
	return terrain.ground(point.x, point.z)
end

local function downhill(point: vector): vector
	local x = terrain.height(point.x - 15, point.z) - terrain.height(point.x + 15, point.z)
	local z = terrain.height(point.x, point.z - 15) - terrain.height(point.x, point.z + 15)
	return vector.normalize(vector.create(x, 0, z + 1e-3))
end

-- The place with the best drop onto dry, level ground, the lower the better.
local function find_crag(): vector
	local _, far = terrain.bounds()
	local best, best_score = grounded(far / 2), -math.huge
	for _ = 1, 10000 do
		local top = terrain.ground(between(0.2, 0.8) * far.x, between(0.2, 0.8) * far.z)
		local way = downhill(top) * RUN
		local beyond = grounded(top + way * 2.5)
		local score = math.min(top.y - grounded(top + way).y, 0.8 * RUN) - 0.02 * top.y
		for _, point in { top + way * 1.5, top + way * 2, beyond } do
			score -= 0.3 * terrain.slope(point.x, point.z)
		end
		if score > best_score and beyond.y > (terrain.water() or -math.huge) then
			best, best_score = top, score
		end
	end
	return best
end

local crag = find_crag()
local down = downhill(crag)
local across = vector.cross(down, UP)
if crag.y - grounded(crag + down * RUN).y < 0.4 * RUN then
	-- The map is too flat, so it gets a hill.
	terrain.brush("raise", { at = crag - down * 12, radius = 1.6 * RUN, hardness = 0, seconds = 3.5 })
	crag = grounded(crag)
end
local foot = grounded(crag + down * RUN)

for seed, name in KINDS do
	objects.rock(name, seed)
end
objects.clear({ near = foot, radius = 3 * RUN, sort = "tree" })
for _ = 1, 60 do
	local way = math.random()
	local place = crag + down * 1.5 * RUN * way + across * between(-1, 1) * (7 + 12 * way)
	terrain.brush("paint", { at = place, radius = between(3, 7), hardness = 0, seconds = 0.15, material = "scree" })
end

local function drop(point: vector, size: number, velocity: vector): Actor
	return play.spawn({
		model = KINDS[math.random(#KINDS)],
		position = grounded(point) + UP * (size + 0.5),
		rotation = vector.create(between(0, 360), between(0, 360), 0),
		scale = size,
		body = { shape = "convex", velocity = velocity, density = 2600, friction = 0.6, bounce = 0.25 },
	})
end

play.on_start(function()
	local tripwire: Trigger
	tripwire = play.trigger({
		position = grounded(crag + down * 6),
		size = vector.create(30, 30, 3),
		yaw = math.deg(math.atan2(down.x, down.z)),
		on_enter = function(party: Party)
			tripwire:remove()
			print(`the {party.what} set off the rockfall`)
			for index = 0, ROCKS - 1 do
				local place = crag + across * 2.8 * (index % 10 - 4.5) - down * 2.8 * (index // 10)
				drop(place, between(0.7, 2.3), down * between(1, 5))
			end
		end,
	})
	drop(crag + UP, 0.8, down * 9)
end)

local fallen = play.simulate(30)
local heap = vector.zero
for _, rock in fallen do
	heap += rock.position / #fallen
	-- An object stands upright, so it is bedded into the ground anew.
	local position = grounded(rock.position) + UP * 0.2 * rock.scale
	objects.place({ model = rock.model, position = position, yaw = rock.rotation.y, scale = rock.scale })
end
print(`{#fallen} rocks lie where they fell`)

sky.set({ azimuth = math.deg(math.atan2(down.x, -down.z)) + 50, elevation = 42 })
camera.look(grounded(heap + down * 42 + across * 26) + UP * 10, (crag + heap * 3) / 4)
