// Constants that Rust uses too: build.rs translates each `const` line.
#ifndef CONSTANTS
#define CONSTANTS

// A tile is 256 texels a side, which is a whole number of sparse blocks. The border serves filtering at every mip,
// subdivision, and the error measure.
const int TILE_TEXELS = 256;
const int TILE_BORDER = 8;
const int TILE_CELLS = TILE_TEXELS - 2 * TILE_BORDER;
const int TILE_PATCHES = 8;
const int QUADRANT_PATCHES = TILE_PATCHES / 2;
const int GROUND_MIPS = 4;

// Which side of a quadrant meets a neighbour of another level: two bits a side, in the order of gl_TessLevelOuter.
const int NEIGHBOUR_FINER = 1;
const int NEIGHBOUR_COARSER = 2;

const int MATERIAL_CAPACITY = 31;
const int RULE_CAPACITY = 24;
const int NOISE_TEXELS = 256;
// Every repeating texture repeats a whole number of times over this length.
const float WRAP_M = 65536.0;

// Grass grows in square plots, as tufts of blades.
const float PLOT_M = 4.0;
const int PLOT_TUFTS = 1024;
const int TUFT_BLADES = 5;
const int BLADE_VERTICES = 5;
const int TUFTS_PER_INSTANCE = 1024;
// It thins out with the square of the distance, and is gone this many times further off than it is whole.
const float GRASS_REACH = 6.0;
const int CLEARING_CAPACITY = 16;

// The water's mesh has this many cells each way.
const int WATER_CELLS = 96;
const int WAVE_COUNT = 5;

// The picture is cut into this many bins each way, and each lists the decals that may show in it.
const int DECAL_BINS = 16;
const int DECAL_PAINT = 0;
const int DECAL_MARK = 1;
const int DECAL_LIGHT = 2;
const int DECAL_RING = 3;

// An entry in a list of chosen objects has the object's number, and above it the two ends of its share of the pixels.
const int OBJECT_BITS = 22;
const int SHARE_BITS = 5;
// A card whose number is this or more stands for an object directly, and is in no list.
const int FIRST_UNLISTED = 1 << 26;
const int CARDS_PER_DRAW = 16384;
// What a part of a form is made of: indexed triangles, patches, or one card for each object.
const int PART_TRIANGLES = 0;
const int PART_PATCHES = 1;
const int PART_CARDS = 2;
// Objects that are culled by one work group, and have bounds of their own.
const int CULL_GROUP = 128;
// The finest cells of the depth pyramid are GROUP_SIDE pixels wide, and one work group makes all its levels.
const int PYRAMID_LEVELS = 4;

// The forms of a plant, from near to far.
const int FORM_FULL = 0;
const int FORM_REDUCED = 1;
const int FORM_IMPOSTOR = 2;
// A quad of a cage then has at most 64 vertices.
const int CAGE_MAX_LEVEL = 7;

const int LAYER_BARK = 0;
const int LAYER_BARK_NORMALS = 1;
const int LAYER_SPRAY = 2;
const int LAYER_CLUMP = 3;
const int LAYERS_PER_KIND = 4;

// An impostor atlas has a column for each heading, and a row for each elevation from the horizon up.
const int IMPOSTOR_COLUMNS = 8;
const int IMPOSTOR_ROWS = 4;
const float IMPOSTOR_ROW_DEGREES = 25.0;
// The sides of a view.
const int TREE_PORTRAIT_TEXELS = 128;
const int PROP_PORTRAIT_TEXELS = 64;

// A model's material has these maps, each with a slot from SLOT_MAPS on, and a bit of its pipeline's style.
const int MAP_COLOUR = 0;
const int MAP_FINISH = 1;
const int MAP_NORMAL = 2;
const int MAP_OCCLUSION = 3;
const int MAP_EMISSIVE = 4;
const int MAP_COUNT = 5;
const int STYLE_CUT_OUT = 1 << 5;
const int STYLE_DOUBLE_SIDED = 1 << 6;
const int STYLE_UNLIT = 1 << 7;
// The two passes over what is see-through.
const int STYLE_DIM = 1 << 8;
const int STYLE_GLASS = 1 << 9;
const int STYLE_CARD = 1 << 10;

// How a clip's track runs between its keys.
const int CURVE_STEP = 0;
const int CURVE_LINEAR = 1;
const int CURVE_CUBIC = 2;

const int CASCADE_COUNT = 4;
const int CASCADE_TEXELS = 2048;
// Its texels are drawn in whole blocks, so that a slow camera draws in few frames.
const int CASCADE_BLOCK = 64;
// The outer share of a cascade's radius, over which it blends into the next.
const float CASCADE_SEAM = 0.12;
const int SWEEP_WINDOWS = 4;
const int SWEEP_TEXELS = 1280;

// Compute shaders that fill an image use square groups of this side; the sweep uses its square in a row.
const int GROUP_SIDE = 8;

const int SHOW_LIT = 0;
const int SHOW_MAP = 1;
const int SHOW_SHADOW = 2;
const int SHOW_WIREFRAME = 3;
const int SHOW_LOD = 4;
const int SHOW_CASCADES = 5;
const int SHOW_NORMALS = 6;
const int SHOW_OVERDRAW = 7;

// Descriptor bindings. A resource has the same number in every shader.
const int SLOT_VIEW = 0;
const int SLOT_LIGHT = 1;
const int SLOT_TERRAIN = 2;
const int SLOT_QUADRANTS = 3;
const int SLOT_HEIGHTS = 4;
const int SLOT_MEASURES = 5;
const int SLOT_GROUND = 6;
const int SLOT_MATERIALS = 7;
const int SLOT_SHADOWS = 8;
const int SLOT_CASCADES = 9;
const int SLOT_SWEEP = 10;
const int SLOT_JOBS = 11;
const int SLOT_SOURCE = 12;
const int SLOT_OBJECTS = 13;
const int SLOT_CHOSEN = 14;
const int SLOT_KINDS = 15;
const int SLOT_VERTICES = 16;
const int SLOT_QUADS = 17;
// No shader draws both trees and models.
const int SLOT_SKINS = SLOT_QUADS;
const int SLOT_TEXTURES = 18;
const int SLOT_IMPOSTORS = 19;
const int SLOT_SHAPES = 20;
const int SLOT_FORMS = 21;
const int SLOT_GROUPS = 22;
const int SLOT_PARTS = 23;
const int SLOT_COUNTS = 24;
const int SLOT_OCCLUDER = 25;
const int SLOT_PYRAMID = 26;
const int SLOT_PIECES = 27;
const int SLOT_GATES = 28;
const int SLOT_MATERIAL = 29;
const int SLOT_DEPTH = 30;
const int SLOT_MAPS = 31;
const int SLOT_DRAPES = 36;
const int SLOT_OUTDOORS = 38;
const int SLOT_SKY = 39;
const int SLOT_TRANSMITTANCE = 40;
const int SLOT_SCATTERING = 41;
const int SLOT_NOISE = 42;
const int SLOT_MASK = 43;
const int SLOT_SURFACES = 44;
const int SLOT_RULES = 45;
const int SLOT_PAINT = 46;
const int SLOT_TINT = 47;
const int SLOT_HORIZONS = 48;
const int SLOT_DECALS = 49;
const int SLOT_DECAL_BINS = 50;
const int SLOT_DECAL_PICTURES = 51;
const int SLOT_TUFTS = 52;
const int SLOT_EXPOSURE = 53;
const int SLOT_PARAMETERS = 54;
// The first of as many as an effect or a compute pass reads.
const int SLOT_INPUTS = 55;
// The first of as many as a pass writes.
const int SLOT_TARGET = 59;
const int SLOT_JOINTS = 63;

#endif
