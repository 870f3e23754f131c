--!strict
-- Lays out a village on the most level ground of any world: a square, lanes with houses along them, and a paddock.
--     timberline script examples/scripts/village.luau -o village.world

local RADIUS = 75
local LANES = { 10, 95, 265 } -- where they lead, in degrees from south towards east

math.randomseed(3)
local site = terrain.level_site(RADIUS)

local function between(low: number, high: number): number
	return low + (high - low) * math.random()
end

-- A model with this yaw faces this way.
local function ahead(yaw: number): vector
	return vector.create(math.sin(math.rad(yaw)), 0, math.cos(math.rad(yaw)))
end

local function grounded(point: vector): vector
	return terrain.ground(point.x, point.z)
end

-- Unless it would be off the map, in the water or on a steep slope.
local function put(model: string, point: vector, yaw: number, scale: number?): Thing?
	local _, far = terrain.bounds()
	local is_on_map = point.x > 0 and point.z > 0 and point.x < far.x and point.z < far.z
	local is_dry = grounded(point).y > (terrain.water() or -math.huge) + 0.3
	if is_on_map and is_dry and terrain.slope(point.x, point.z) < 25 then
		return objects.place({ model = model, x = point.x, z = point.z, yaw = yaw, scale = scale })
	end
	return nil
end

local function homestead(point: vector, yaw: number, is_farm: boolean)
	if objects.count({ near = point, radius = 11, sort = "prop" }) > 0 then
		return
	end
	if put(if is_farm then "barn" else "house", point, yaw) then
		local front, side = ahead(yaw), ahead(yaw + 90)
		terrain.trail({ points = { point, point + front * 11 }, width = 2, material = "dirt" })
		put(if is_farm then "cart" else "woodpile", point + side * 6.5, yaw + between(70, 110))
		put(if math.random() < 0.5 then "barrel" else "bench", point + front * 5.4 - side * 2.8, yaw)
		put(if math.random() < 0.6 then "birch" else "oak", point - front * between(10, 15), between(0, 360), 0.6)
		objects.decal({ picture = "light", position = grounded(point + front * 6), width = 14 })
	end
end

local function lane(heading: number)
	local points = { site }
	for number = 1, 5 do
		heading += between(-9, 9)
		table.insert(points, grounded(points[number] + ahead(heading) * 19))
		for _, turn in { -90, 90 } do
			if number < 5 then
				local point = points[number + 1] + ahead(heading) * 3 + ahead(heading + turn) * between(10, 12)
				homestead(point, heading - turn + between(-8, 8), number == 4)
			end
		end
	end
	terrain.trail({ points = points, width = 5.5, material = "dirt" })
	terrain.trail({ points = points, width = 3.2, material = "gravel" })
end

local function paddock(middle: vector, lengths: number)
	for yaw = 0, 270, 90 do
		for index = 1, lengths do
			put("fence", middle + ahead(yaw) * 1.5 * lengths + ahead(yaw + 90) * 3 * (index - (lengths + 1) / 2), yaw)
		end
	end
	objects.decal({ picture = "dirt", position = grounded(middle), width = 2.5 * lengths })
end

objects.clear({ near = site, radius = RADIUS + 25 })
terrain.brush("smooth", { at = site, radius = 1.5 * RADIUS, hardness = 0.5 })
terrain.brush("flatten", { at = site, radius = 1.5 * RADIUS, hardness = 0.5, seconds = 0.15 })
terrain.brush("paint", { at = site, radius = RADIUS + 25, hardness = 0.6, material = "meadow" })
site = grounded(site)

put("chapel", site + ahead(180) * 24, 0)
put("well", site, 15)
for _, heading in LANES do
	lane(heading)
end
paddock(site + ahead(50) * 62, 7)
terrain.trail({ points = { site, site + ahead(180) * 18 }, width = 3, material = "cobbles" })
terrain.brush("paint", { at = site, radius = 13, hardness = 0.7, strength = 1, material = "gravel" })
terrain.brush("paint", { at = site, radius = 9, hardness = 0.9, strength = 1, material = "cobbles" })

print(`{objects.count({ near = site, radius = 2 * RADIUS, model = "house" })} houses around the well at`, site)

-- The afternoon sun, raised until it clears the mountains.
local elevation = 15
while elevation < 60 and ray.cast(site + vector.create(0, 20, 0), ahead(-35) + vector.create(0, math.tan(math.rad(elevation)), 0)) do
	elevation += 3
end
sky.set({ azimuth = 215, elevation = elevation + 18 })
local eye = grounded(site + ahead(-35) * 100)
camera.look(vector.create(eye.x, math.max(eye.y + 10, site.y + 36), eye.z), site + ahead(30) * 8)
