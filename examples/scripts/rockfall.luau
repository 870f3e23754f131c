--!strict
-- A rockfall on a steep slope. A loose stone rolls into a trigger and sets it off; so does a walker.
-- The script plays it once by itself and leaves those rocks where they fell. Press Play to see the next one.
--     timberline script examples/scripts/rockfall.luau -o rockfall.world

local ROCKS = 80
local RUN = 45 -- metres from the crag to the foot of the slope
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

-- The place with the best drop onto dry, gentler ground.
local function find_crag(): vector
	local _, far = terrain.bounds()
	local best, best_score = grounded(far / 2), -math.huge
	for _ = 1, 3000 do
		local top = terrain.ground(between(0.2, 0.8) * far.x, between(0.2, 0.8) * far.z)
		local foot, beyond = grounded(top + downhill(top) * RUN), grounded(top + downhill(top) * 2.5 * RUN)
		local score = math.min(top.y - foot.y, 0.9 * RUN) - 0.6 * math.abs(foot.y - beyond.y)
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
	terrain.brush("raise", { at = crag - down * 12, radius = 1.3 * RUN, hardness = 0, seconds = 3.5 })
	crag = grounded(crag)
end
local foot = grounded(crag + down * RUN)

for seed, name in KINDS do
	objects.rock(name, seed)
end
objects.clear({ near = foot, radius = 1.6 * RUN, sort = "tree" })
terrain.brush("paint", { path = { crag, foot }, radius = 18, material = "scree" })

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

local fallen = play.simulate(14)
for _, rock in fallen do
	objects.place({ model = rock.model, position = rock.position, yaw = rock.rotation.y, scale = rock.scale })
end
print(`{#fallen} rocks lie where they fell`)

sky.set({ azimuth = math.deg(math.atan2(down.x, -down.z)) + 50, elevation = 32 })
camera.look(grounded(foot + down * 42 + across * 24) + UP * 12, (crag + foot * 2) / 3)
