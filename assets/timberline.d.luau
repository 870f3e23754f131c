-- What a Timberline script can call. Lengths are metres and angles degrees; X is east, Y up and Z south.
-- Where a table takes `position`, it also takes `x` and `z`, which without `y` mean on the ground.

-- Samples of the map, cut to it. What is left out reaches to the map's edge.
export type Area = { read column: number?, read row: number?, read columns: number?, read rows: number? }

export type Noise = {
	size: number?, -- of the largest features: 100
	height: number?, -- it stays within this of 0: 1
	octaves: number?, -- 5
	roughness: number?, -- each octave's height as a share of the one before: 0.5
	ridged: boolean?, -- sharp crests, from 0 up to at most `height`
	seed: number?,
}

-- A number for each sample of an area. The methods that return a grid change it in place, but for copy and slopes.
export type Grid = {
	read column: number,
	read row: number,
	read columns: number,
	read rows: number,
	read values: buffer, -- f32, row by row from the north
	copy: (self: Grid) -> Grid,
	fill: (self: Grid, with: number | Grid) -> Grid,
	add: (self: Grid, amount: number | Grid) -> Grid,
	multiply: (self: Grid, by: number | Grid) -> Grid,
	min: (self: Grid, most: number | Grid) -> Grid,
	max: (self: Grid, least: number | Grid) -> Grid,
	step: (self: Grid, from: number, to: number) -> Grid, -- eases from 0 at `from` to 1 at `to`
	range: (self: Grid) -> (number, number),
	noise: (self: Grid, noise: Noise?) -> Grid, -- adds it
	smooth: (self: Grid, radius: number) -> Grid,
	erode: (self: Grid, rain: { showers: number?, size: number?, seed: number? }?) -> Grid, -- size: of the gullies
	slopes: (self: Grid) -> Grid,
}

export type Tool = "raise" | "lower" | "smooth" | "flatten" | "noise" | "erode" | "paint" | "tint" | "scatter" | "erase"

export type Brush = {
	at: vector?, -- or else `path`
	path: { vector }?,
	radius: number,
	strength: number?, -- 0 to 1: 0.5
	hardness: number?, -- 0 to 1: 0.2
	seconds: number?, -- how long it is held, or takes to cross one radius: 1
	seed: number?,
	height: number?, -- flatten: that of the first point
	material: string?, -- paint: without one, back to the rules
	colour: string?, -- tint: "#rrggbb"
	models: { string }?, -- scatter
	spacing: number?, -- scatter
}

export type Road = {
	points: { vector },
	width: number,
	bank: number?, -- of the slope on each side: the width
	depth: number?, -- above 0, it is a river bed
	material: string?,
}

declare terrain: {
	size: () -> (number, number), -- columns and rows of samples
	spacing: () -> (number, number),
	bounds: () -> (vector, vector),
	height: (x: number, z: number) -> number,
	ground: (x: number, z: number) -> vector,
	slope: (x: number, z: number) -> number,
	level_site: (radius: number) -> vector, -- level, low and dry, if there is such a place
	noise: (x: number, z: number, noise: Noise?) -> number,
	read: (area: Area?) -> Grid,
	grid: (area: Area?) -> Grid, -- of zeros
	write: (heights: Grid) -> (),
	materials: () -> { string },
	material: (x: number, z: number) -> string?, -- nil where nothing is painted
	paint: (material: string?, opacities: Grid) -> (),
	brush: (tool: Tool, brush: Brush) -> (),
	ramp: (ramp: { from: vector, to: vector, width: number, bank: number? }) -> (),
	road: (road: Road) -> (), -- grades it, paints it and clears its trees
	trail: (trail: { points: { vector }, width: number, material: string }) -> (), -- only paints it
	water: () -> number?,
	set_water: (level: number?) -> (),
}

export type Sort = "tree" | "prop" | "decal"
export type Solidity = "fixed" | "dynamic" | "ghost"
export type Shape = "mesh" | "convex" | "box" | "sphere" | "capsule"

export type Thing = {
	read sort: Sort,
	read model: string,
	read position: vector,
	read yaw: number,
	read scale: number,
	move: (self: Thing, to: { position: vector?, x: number?, y: number?, z: number?, yaw: number?, scale: number? }) -> (),
	remove: (self: Thing) -> (),
}

export type Object = {
	model: string,
	position: vector?,
	x: number?,
	y: number?,
	z: number?,
	yaw: number?,
	scale: number?,
}

export type Decal = {
	picture: string, -- ring, light, disc, dirt, tracks, moss, cracks, or one that the world has
	position: vector?,
	x: number?,
	y: number?,
	z: number?,
	width: number?,
	length: number?,
	depth: number?,
	yaw: number?,
	rotation: vector?,
	colour: string?,
	lux: number?,
}

-- Heights have no part in it. With nothing, it finds everything.
export type Query = { near: vector?, radius: number?, min: vector?, max: vector?, model: string?, sort: Sort? }

export type Model = {
	sort: Sort,
	radius: number,
	bottom: number,
	top: number,
	solidity: Solidity,
	shape: Shape,
	clip: string?,
	clips: { string },
	bones: { string },
}

export type Species = "oak" | "spruce" | "birch" | "pine"

declare objects: {
	place: (object: Object) -> Thing,
	place_all: (list: { Object }) -> (),
	decal: (decal: Decal) -> Thing,
	forest: (seed: number?) -> number, -- over the whole map, where one would grow
	find: (query: Query?) -> { Thing },
	count: (query: Query?) -> number,
	clear: (query: Query?) -> number,
	grow: (model: string, tree: { species: Species, seed: number?, height: number? }) -> (),
	rock: (model: string, seed: number?) -> (), -- a model about 1 m across, with its origin in the middle
	describe: (model: string) -> Model,
	set_behaviour: (model: string, behaviour: { solidity: Solidity?, shape: Shape?, clip: (string | false)? }) -> (),
}

export type Sky = {
	azimuth: number?,
	elevation: number?,
	time: string?, -- ISO 8601; without azimuth or elevation, the sun then follows the clock
	latitude: number?,
	longitude: number?,
	haze: number?,
	clouds: number?,
	waves: number?,
}

declare sky: {
	get: () -> Sky,
	set: (sky: Sky) -> (),
}

declare camera: {
	get: () -> (vector, vector),
	look: (eye: vector, target: vector) -> (),
}

export type Pose = {
	position: vector?,
	x: number?,
	y: number?,
	z: number?,
	yaw: number?,
	rotation: vector?, -- pitch, yaw and roll
	scale: number?,
}

export type Actor = {
	read exists: boolean,
	read model: string,
	read position: vector,
	read rotation: vector,
	read scale: number,
	read velocity: vector,
	read is_asleep: boolean,
	move: (self: Actor, to: Pose) -> (), -- while it is attached, counted from the bone
	set_velocity: (self: Actor, velocity: vector) -> (),
	push: (self: Actor, impulse: vector) -> (), -- newton seconds
	remove: (self: Actor) -> (),
	on_contact: (self: Actor, handler: (Contact) -> ()) -> (),
	play: (self: Actor, clip: string?, how: { speed: number?, looping: boolean?, fade: number? }?) -> (),
	attach: (self: Actor, holder: Actor, bone: string) -> (),
	detach: (self: Actor) -> (),
	bone: (self: Actor, bone: string) -> (vector, vector), -- position and rotation
}

export type Party = { what: "ground" | "thing" | "actor" | "walker", thing: Thing?, actor: Actor? }
export type Contact = { actor: Actor, other: Party, point: vector, speed: number }
export type Hit = { party: Party, point: vector, normal: vector, distance: number }
export type Ending = { model: string, position: vector, rotation: vector, scale: number, is_asleep: boolean }

export type Body = {
	shape: Shape?, -- that of its model
	motion: ("dynamic" | "kinematic" | "fixed")?,
	velocity: vector?,
	spin: vector?, -- degrees a second
	density: number?, -- kg/m³
	friction: number?,
	bounce: number?,
}

export type Spawn = {
	model: string,
	position: vector?,
	x: number?,
	y: number?,
	z: number?,
	yaw: number?,
	rotation: vector?,
	scale: number?,
	body: (Body | boolean)?,
}

export type Volume = {
	position: vector?,
	x: number?,
	y: number?,
	z: number?,
	size: vector?, -- a box
	radius: number?, -- a sphere, or with `height` a capsule
	height: number?,
	yaw: number?,
	rotation: vector?,
	on_enter: ((Party) -> ())?,
	on_leave: ((Party) -> ())?,
}

export type Trigger = {
	remove: (self: Trigger) -> (),
}

declare ray: {
	cast: (origin: vector, direction: vector, within: number?) -> Hit?,
}

declare play: {
	on_start: (handler: () -> ()) -> (),
	on_frame: (handler: (step: number, time: number) -> ()) -> (),
	on_contact: (handler: (Contact) -> ()) -> (),
	trigger: (volume: Volume) -> Trigger,
	spawn: (actor: Spawn) -> Actor,
	actors: () -> { Actor },
	time: () -> number?, -- nil outside play
	simulate: (seconds: number) -> { Ending },
}
