--!strict
-- Turns whatever map it is given into mountains around a lake, with a forest.
--     timberline script examples/scripts/terrain.luau -o mountains.world

local SEED = 7
local TILE = 2048 -- samples a side, so that any map fits in memory

local corner, far = terrain.bounds()
local width = math.max(far.x, far.z)
local middle = vector.create(far.x / 2, 0, far.z / 2)
local relief = math.min(0.17 * width, 2400)
local floor = corner.y

-- From 0 around the lake to 1 where the mountains are at their highest.
local function uplands(area: Area): Grid
	local grid = terrain.grid(area)
	local east, south = terrain.spacing()
	for row = 0, grid.rows - 1 do
		local z = (grid.row + row) * south / far.z - 0.56
		for column = 0, grid.columns - 1 do
			local x = (grid.column + column) * east / far.x - 0.5
			buffer.writef32(grid.values, 4 * (row * grid.columns + column), math.sqrt(x * x + 0.7 * z * z))
		end
	end
	return grid:noise({ size = 0.22 * width, height = 0.13, octaves = 4, seed = SEED }):step(0.04, 0.5)
end

local function shape(area: Area): Grid
	local heights = terrain.grid(area)
	heights:noise({ size = 0.26 * width, height = relief, octaves = 8, roughness = 0.42, ridged = true, seed = SEED })
	heights:add(0.2 * relief):multiply(uplands(area)):add(floor + 0.01 * relief)
	heights:noise({ size = 0.05 * width, height = 0.015 * relief, seed = SEED + 1 })
	-- Valleys first, then the gullies in their sides.
	for _, size in { width / 128, width / 256, width / 512, width / 1024 } do
		heights:erode({ size = size, showers = 14, seed = SEED })
	end
	return heights
end

objects.clear()
local columns, rows = terrain.size()
for row = 0, rows - 1, TILE do
	for column = 0, columns - 1, TILE do
		local heights = shape({ column = column, row = row, columns = TILE, rows = TILE })
		terrain.write(heights)
		terrain.paint(nil, heights:fill(1))
	end
end

local lake = floor + 0.035 * relief
terrain.set_water(lake)
print(`{objects.forest(SEED)} trees around a lake at {math.round(lake)} m`)

sky.set({ azimuth = 240, elevation = 27, clouds = 0.35 })
local shore = terrain.ground(0.47 * far.x, 0.8 * far.z)
local eye = vector.create(shore.x, math.max(shore.y, lake) + 0.1 * relief, shore.z)
camera.look(eye, middle + vector.create(0, lake + 0.22 * relief, 0))
