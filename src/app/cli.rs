//! The command line.

use std::ops::Range;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use glam::UVec2;

use super::scene_options::SceneOptions;
use super::values;
use super::window::CameraMode;
use crate::bench::Preset;
use crate::formats::Encoding;
use crate::gpu::{Injection, MemoryStrategy, PresentMode};
use crate::graph::RecordStrategy;
use crate::render::{AntiAliasing, Quality, Show};

/// A Vulkan renderer for outdoor worlds. With no command, it opens INPUT in a window.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub view: ViewArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Open a window. With no display, write timberline.png
    View(ViewArgs),
    /// Write one picture, or with --path a numbered sequence
    Render(RenderArgs),
    /// Time a camera path under one or many strategies
    Bench(BenchArgs),
    /// Say what changed between two benchmark results. Exits with 1 if anything is really worse
    Compare {
        /// From `bench --json`
        before: PathBuf,
        after: PathBuf,
    },
    /// Write a saved world, its objects, or its terrain as a GeoTIFF, a 16-bit heightmap or a mesh. Needs no GPU
    Export(ExportArgs),
    /// Run a Luau script against a world. Needs no GPU
    #[cfg(feature = "script")]
    Script(super::script::ScriptArgs),
    /// Let several people edit a saved world at once, and print the invite. Needs no GPU
    #[cfg(feature = "net")]
    Serve(super::sharing::ServeArgs),
    /// Open a shared world in the editor
    #[cfg(feature = "net")]
    #[command(mut_arg("input", |input| input.value_name("INVITE").required(true).help("What `serve` printed")))]
    Join(ViewArgs),
    /// Grow a tree, and save or export it. Needs no GPU
    Tree(TreeArgs),
    /// Say what a heightmap, a saved world, a tree or a model holds. Needs no GPU
    Info(InfoArgs),
    /// List the Vulkan devices, what each supports, and why any is unusable
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a script that makes a shell complete these commands and their options
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

/// What a world is made from.
#[derive(Args)]
pub struct Source {
    /// A heightmap, adjoining tiles or a folder of them; a scene (.toml); a saved .world; a .tree; a model; or an invite [default: the built-in mountains]
    pub input: Vec<PathBuf>,
    /// What the others in a shared world know you as
    #[arg(long, default_value = super::inputs::GUEST)]
    pub name: String,
    #[command(flatten)]
    pub scene: SceneOptions,
}

/// What `view`, `render` and `bench` share.
#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    pub source: Source,
    /// In pixels [default: 1920x1080, and 1280x720 for a window]
    #[arg(long, value_name = "WxH", value_parser = values::size, help_heading = "Picture")]
    pub size: Option<UVec2>,
    /// Anti-aliasing
    #[arg(long, value_name = "MODE", value_enum, default_value_t, help_heading = "Picture")]
    pub aa: AntiAliasing,
    /// What to draw
    #[arg(long, value_name = "VIEW", value_enum, default_value_t, help_heading = "Picture")]
    pub show: Show,
    /// No level of detail and no cached shadows: slow and right
    #[arg(long, help_heading = "Picture")]
    pub reference: bool,
    /// Part of a name, or an index from `timberline devices` [default: the most capable]
    #[arg(long, value_name = "NAME|INDEX", help_heading = "Device")]
    pub device: Option<String>,
    /// How many frames the CPU may have submitted before it waits for the GPU
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..=3), help_heading = "Device")]
    pub frames_in_flight: u8,
    /// The most device memory to allocate. The terrain gets less detail to fit [default: what the system allows]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u32).range(1..), help_heading = "Device")]
    pub memory_budget: Option<u32>,
    /// Turn on core and synchronization validation, and fail on any message
    #[arg(long, help_heading = "Inspect")]
    pub validate: bool,
    /// Have RenderDoc capture a frame
    #[arg(long, value_name = "FILE.rdc", help_heading = "Inspect")]
    pub capture: Option<PathBuf>,
    /// Which one: a pose's number, or in a window the frame's, counted from 0 [default: the first]
    #[arg(long, value_name = "N", requires = "capture", help_heading = "Inspect")]
    pub capture_frame: Option<usize>,
    /// For tests: make the driver seem to fail, as in lost-device@5
    #[arg(long, value_name = "KIND@WHEN", hide = true)]
    pub inject: Vec<Injection>,
}

impl Common {
    pub fn picture_size(&self) -> UVec2 {
        self.size.unwrap_or(UVec2::new(1920, 1080))
    }

    pub fn quality(&self) -> Quality {
        if self.reference { Quality::Reference } else { Quality::Standard }
    }
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Strategy")]
pub struct StrategyArgs {
    /// How device memory is allocated
    #[arg(long, value_enum, default_value_t)]
    pub memory: MemoryStrategy,
    /// How command buffers are recorded [default: indirect in a window, where the device has it; else serial]
    #[arg(long, value_enum)]
    pub record: Option<RecordStrategy>,
    /// Threads for parallel recording [default: one for each core, at most 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u8).range(1..=64))]
    pub threads: Option<u8>,
    /// With off, each object has draws of its own
    #[arg(long, value_enum, default_value_t = Switch::On)]
    pub instancing: Switch,
}

#[derive(Args)]
pub struct ViewArgs {
    /// The camera to start with
    #[arg(long, value_name = "MODE", value_enum, default_value_t)]
    pub camera: CameraMode,
    /// When finished frames are shown
    #[arg(long, value_name = "MODE", value_enum, default_value_t)]
    pub present: PresentMode,
    /// Start with the editor open, as Tab opens it
    #[arg(long)]
    pub edit: bool,
    /// Start with the overlay open, as F1 opens it
    #[arg(long)]
    pub overlay: bool,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub strategy: StrategyArgs,
}

#[derive(Args, Default)]
pub struct Outputs {
    /// With --path, each file that is written gets the pose's number: OUT_0000.png
    #[arg(short, long, value_name = "OUT.png", value_parser = values::png_file)]
    pub output: PathBuf,
    /// Also write the distance along each pixel's ray as a float32 TIFF, infinite for sky
    #[arg(long, value_name = "FILE.tif")]
    pub depth: Option<PathBuf>,
    /// Also write the time, triangles and fragments of each pass
    #[arg(long, value_name = "FILE.json")]
    pub stats: Option<PathBuf>,
    /// Only the path's poses from A up to but not including B, counted from 0
    #[arg(long, value_name = "A..B", value_parser = values::frame_range)]
    pub frames: Option<Range<usize>>,
    /// Play for this long before the first pose: bodies fall, and the scene's script runs its handlers
    #[cfg(feature = "script")]
    #[arg(long, value_name = "SECONDS", value_parser = values::play_time)]
    pub play: Option<f64>,
}

#[derive(Args)]
pub struct RenderArgs {
    #[command(flatten)]
    pub outputs: Outputs,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten)]
    pub strategy: StrategyArgs,
}

#[derive(Args)]
pub struct BenchArgs {
    /// A built-in stress test, in place of a scene
    #[arg(long, conflicts_with_all = ["input", "SceneOptions"])]
    pub preset: Option<Preset>,
    /// Frames to draw, spread evenly over the path [default: one for each pose]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    pub frames: Option<u32>,
    /// How often to run each combination, taking turns
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u32).range(1..=1000))]
    pub repeats: u32,
    /// Also write the results as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Also write the results as a table
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Also write a page with charts, a map of the memory and a timeline of the threads
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
    /// Also write each combination's first run as a trace of the CPU and the GPU, for Perfetto or Chrome
    #[arg(long, value_name = "FILE.json")]
    pub trace: Option<PathBuf>,
    /// Save a pose exactly as the first timed run drew it. May be repeated
    #[arg(long, value_name = "POSE:FILE.png", value_parser = values::shot)]
    pub shot: Vec<(usize, PathBuf)>,
    /// Memory strategies, with commas between them [default: placed, or the preset's]
    #[arg(long, value_delimiter = ',', help_heading = "Strategy")]
    pub memory: Vec<MemoryStrategy>,
    /// Recording strategies, with commas between them [default: as in a window, or the preset's]
    #[arg(long, value_delimiter = ',', help_heading = "Strategy")]
    pub record: Vec<RecordStrategy>,
    /// Numbers of threads for parallel recording, with commas between them [default: one for each core, at most 8]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = value_parser!(u8).range(1..=64), help_heading = "Strategy")]
    pub threads: Vec<u8>,
    /// With off, each object has draws of its own. Both may be listed [default: on, or the preset's]
    #[arg(long, value_delimiter = ',', help_heading = "Strategy")]
    pub instancing: Vec<Switch>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Args)]
pub struct TreeArgs {
    /// oak, spruce, birch, pine, or a .tree file
    #[arg(value_name = "SPECIES|FILE.tree")]
    pub source: PathBuf,
    /// A .tree, .glb or .obj file
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Another tree of the same kind
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// From the ground to the top
    #[arg(long, value_name = "M", allow_negative_numbers = true)]
    pub height: Option<f32>,
    /// Also write OUT.lod1 to OUT.lod3: about 2,000 and 200 triangles, and crossed cards
    #[arg(long)]
    pub lods: bool,
}

#[derive(Args)]
pub struct ExportArgs {
    /// A .world, a .csv of objects, or terrain as .tif, .png, .r16 or .glb
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// The most by which a mesh may miss a sample [default: a thousandth of the relief, or more for a large map]
    #[arg(long, value_name = "M", value_parser = values::displacement)]
    pub error: Option<f64>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct InfoArgs {
    /// A heightmap, adjoining tiles, or a scene that names them; a .world; a .tree; a model; or an invite
    #[arg(required = true)]
    pub files: Vec<PathBuf>,
    /// The samples of a headerless .raw, .r16 or .r32 [default: a square]
    #[arg(long, value_name = "WxH", value_parser = values::raw_size)]
    pub raw_size: Option<[u32; 2]>,
    /// How a web map's tile packs metres into its colours
    #[arg(long, ignore_case = true)]
    pub encoding: Option<Encoding>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Also print this sample. May be repeated
    #[arg(long, value_name = "COL,ROW", value_parser = values::sample)]
    pub probe: Vec<UVec2>,
}

/// The name under which the command line knows a value.
pub fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().map_or_default(|value| value.get_name().to_owned())
}
