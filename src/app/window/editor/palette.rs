//! The trees, models and decals that can be placed, with their thumbnails.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::{Context, Result, ensure};
use egui::{Button, ColorImage, TextureHandle, Ui};
use glam::{DVec3, Quat, Vec3, Vec3Swizzles};
use image::{RgbaImage, imageops};

use crate::app::model_names::{Named, built_in_names};
use crate::app::planting::{LoadedKind, load_kind};
use crate::editor::{Kind, Session, thumbnail};
use crate::formats::DecalTable;
use crate::world::decals::{Decal, DecalPicture, Decals};
use crate::world::{Edit, Object, Thing, World};

const THUMBNAIL_TEXELS: u32 = 96;
pub const THUMBNAIL_POINTS: f32 = 52.0;
const DECALS: [(&str, f32); 7] =
    [("dirt", 5.0), ("tracks", 6.0), ("moss", 3.0), ("cracks", 3.0), ("light", 16.0), ("ring", 4.0), ("disc", 2.0)];

#[derive(Clone)]
enum Item {
    Kind(LoadedKind),
    /// With one of it, at the origin.
    Decal(DecalPicture, Decal),
}

struct Entry {
    name: String,
    item: Item,
    thumbnail: Option<RgbaImage>,
    texture: Option<TextureHandle>,
    is_scattered: bool,
}

pub struct Palette {
    entries: Vec<Entry>,
    chosen: usize,
    /// From the thread that loads the entries. It starts when the palette is first shown.
    arrivals: (Option<Sender<Entry>>, Receiver<Entry>),
    is_loading: bool,
}

impl Default for Palette {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel();
        Self { entries: Vec::new(), chosen: 0, arrivals: (Some(sender), receiver), is_loading: true }
    }
}

pub fn texture(ui: &Ui, name: &str, picture: &RgbaImage) -> TextureHandle {
    let size = [picture.width(), picture.height()].map(|side| side as usize);
    ui.ctx().load_texture(name, ColorImage::from_rgba_unmultiplied(size, picture), Default::default())
}

impl Entry {
    fn new(name: &str, item: Item) -> Self {
        let thumbnail = match &item {
            Item::Kind(LoadedKind::Tree(tree)) => thumbnail::of_tree(tree, THUMBNAIL_TEXELS),
            Item::Kind(LoadedKind::Prop(prop)) => thumbnail::of_prop(prop, THUMBNAIL_TEXELS),
            Item::Decal(picture, _) => imageops::thumbnail(&*picture.texels, THUMBNAIL_TEXELS, THUMBNAIL_TEXELS),
        };
        let is_scattered = ["spruce", "birch"].contains(&name);
        Self { name: name.to_owned(), item, thumbnail: Some(thumbnail), texture: None, is_scattered }
    }

    fn of_kind(kind: LoadedKind) -> Self {
        Self::new(name_of(&kind), Item::Kind(kind.clone()))
    }

    fn of_decal(image: &str, width_m: f32) -> Result<Self> {
        let mut table = DecalTable::of_row("disc,0,0,0")?;
        (table.rows[0].image, table.rows[0].size_m) = (image.to_owned(), Vec3::new(width_m, width_m / 2.0, width_m));
        let mut decals = Decals::default();
        decals.add(&table, "".as_ref(), |_| None)?;
        let name = Path::new(image).file_stem().unwrap_or_default().display().to_string();
        Ok(Self::new(&name, Item::Decal(decals.pictures[decals.placed[0].picture as usize].clone(), decals.placed[0])))
    }
}

fn name_of(kind: &LoadedKind) -> &str {
    match kind {
        LoadedKind::Tree(tree) => &tree.name,
        LoadedKind::Prop(prop) => &prop.name,
    }
}

/// The built-in things, or the world's own of the same names; and then the rest of the world's.
fn load(world: &World, sender: &Sender<Entry>) -> Result<()> {
    let (trees, props) = (
        world.forest.kinds().iter().cloned().map(LoadedKind::Tree),
        world.props.kinds().iter().cloned().map(LoadedKind::Prop),
    );
    let mut own = Vec::from_iter(trees.chain(props));
    for name in built_in_names() {
        let known = own.iter().position(|kind| name_of(kind) == name).map(|index| own.remove(index));
        sender
            .send(Entry::of_kind(known.map_or_else(|| load_kind(&name).map(|(kind, _)| kind), Ok)?))
            .ok()
            .context("the editor has closed")?;
    }
    let pictures = world.decals.pictures.iter().filter(|picture| DECALS.iter().all(|(name, _)| *name != picture.name));
    let example = |picture: &DecalPicture| {
        let decal = world
            .decals
            .placed
            .iter()
            .find(|decal| world.decals.pictures[decal.picture as usize].name == picture.name)?;
        let name = Path::new(&picture.name).file_stem()?.display().to_string();
        Some(Ok(Entry::new(&name, Item::Decal(picture.clone(), Decal { rotation: Quat::IDENTITY, ..*decal }))))
    };
    let decals =
        DECALS.iter().map(|(name, width_m)| Entry::of_decal(name, *width_m)).chain(pictures.filter_map(example));
    decals
        .chain(own.into_iter().map(|kind| Ok(Entry::of_kind(kind))))
        .try_for_each(|entry| sender.send(entry?).ok().context("the editor has closed"))
}

impl Palette {
    /// Returns the files that were read.
    pub fn import(&mut self, file: &Path, world: &World) -> Result<Vec<PathBuf>> {
        let name = file.to_str().with_context(|| format!("{}: its name is not Unicode; rename it", file.display()))?;
        let mut files = vec![file.to_owned()];
        if Named::file(file).is_some() {
            let (kind, more) = load_kind(name)?;
            self.offer(kind, world);
            files.extend(more);
        } else {
            self.add(Entry::of_decal(name, 4.0)?);
        }
        Ok(files)
    }

    /// Under a name that nothing else has, since kinds are found by their names.
    pub fn offer(&mut self, kind: LoadedKind, world: &World) {
        let (stem, built_in) = (name_of(&kind).to_owned(), built_in_names());
        let in_world =
            world.forest.kinds().iter().map(|tree| &tree.name).chain(world.props.kinds().iter().map(|prop| &prop.name));
        let taken = Vec::from_iter(in_world.chain(&built_in).chain(self.entries.iter().map(|entry| &entry.name)));
        let mut names = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
        let name = names.find(|name| !name.is_empty() && !taken.contains(&name)).expect("the names are endless");
        self.add(Entry::of_kind(match kind {
            LoadedKind::Tree(tree) => LoadedKind::Tree(tree.named(&name)),
            LoadedKind::Prop(prop) => LoadedKind::Prop(prop.named(&name)),
        }));
    }

    fn add(&mut self, entry: Entry) {
        self.chosen = self.entries.len();
        self.entries.push(entry);
    }

    /// To scatter, any number may be ticked, but no decals. To place, one.
    pub fn show(&mut self, ui: &mut Ui, world: &World, scatters: bool) {
        if let Some(sender) = self.arrivals.0.take() {
            let world = world.clone();
            thread::spawn(move || load(&world, &sender));
        }
        while self.is_loading {
            match self.arrivals.1.try_recv() {
                Ok(entry) => {
                    self.entries.extend(self.entries.iter().all(|known| known.name != entry.name).then_some(entry))
                }
                Err(error) => {
                    self.is_loading = error == mpsc::TryRecvError::Empty;
                    break;
                }
            }
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().button_padding = egui::Vec2::splat(2.0);
            ui.spacing_mut().item_spacing = egui::Vec2::splat(4.0);
            for (index, entry) in self
                .entries
                .iter_mut()
                .enumerate()
                .filter(|(_, entry)| !scatters || matches!(entry.item, Item::Kind(_)))
            {
                let texture = entry
                    .texture
                    .get_or_insert_with(|| texture(ui, &entry.name, &entry.thumbnail.take().unwrap_or_default()));
                let image = egui::Image::new((texture.id(), egui::Vec2::splat(THUMBNAIL_POINTS)));
                let is_chosen = if scatters { entry.is_scattered } else { index == self.chosen };
                match (ui.add(Button::image(image).selected(is_chosen)).on_hover_text(&entry.name).clicked(), scatters)
                {
                    (true, true) => entry.is_scattered ^= true,
                    (true, false) => self.chosen = index,
                    (false, _) => {}
                }
            }
            if self.is_loading {
                ui.spinner();
            }
        });
    }

    pub fn chosen_name(&self) -> &str {
        self.entries.get(self.chosen).map_or("", |entry| &entry.name)
    }

    pub fn kinds_to_scatter(&self, session: &mut Session) -> Result<Vec<Kind>> {
        let kinds = self.entries.iter().filter_map(|entry| {
            if let (true, Item::Kind(kind)) = (entry.is_scattered, &entry.item) { Some(kind) } else { None }
        });
        let kinds = kinds.map(|kind| in_world(session, "scatter", kind)).collect::<Result<Vec<_>>>()?;
        ensure!(!kinds.is_empty(), "nothing is chosen to plant; click a picture in the palette");
        Ok(kinds)
    }

    /// The chosen thing, with its kind added to the world if need be. On a model, a decal is projected along `ray`.
    pub fn thing_at(&self, session: &mut Session, point: DVec3, ray: Option<DVec3>) -> Result<Thing> {
        let object = |kind| Object { position: point.as_vec3(), yaw_degrees: 0.0, scale: 1.0, kind };
        Ok(match &self.entries.get(self.chosen).context("the palette is still loading")?.item {
            Item::Kind(kind) => match in_world(session, "place", kind)? {
                Kind::Tree(kind) => Thing::Tree(object(kind)),
                Kind::Prop(kind) => Thing::Prop(object(kind)),
            },
            Item::Decal(picture, decal) => {
                let pictures = &session.world().decals.pictures;
                let index = pictures.iter().position(|known| known.name == picture.name).unwrap_or(pictures.len());
                if index == pictures.len() {
                    session.apply("place", Edit::DecalPicture { index, picture: Some(picture.clone()) })?;
                }
                let upright = |ray: DVec3| {
                    let (yaw, pitch) = ((-ray.x).atan2(-ray.z), ray.xz().length().atan2(-ray.y));
                    Quat::from_rotation_y(yaw as f32) * Quat::from_rotation_x(pitch as f32)
                };
                Thing::Decal(Decal {
                    position: point,
                    rotation: ray.map_or(Quat::IDENTITY, upright),
                    picture: index as u32,
                    ..*decal
                })
            }
        })
    }
}

fn in_world(session: &mut Session, step: &'static str, kind: &LoadedKind) -> Result<Kind> {
    let world = session.world().clone();
    let (known, count) = match kind {
        LoadedKind::Tree(tree) => {
            (world.forest.kinds().iter().position(|own| own.name == tree.name), world.forest.kinds().len())
        }
        LoadedKind::Prop(prop) => {
            (world.props.kinds().iter().position(|own| own.name == prop.name), world.props.kinds().len())
        }
    };
    let index = known.unwrap_or(count);
    let (number, addition) = match kind.clone() {
        LoadedKind::Tree(tree) => (Kind::Tree(index as u32), Edit::TreeKind { index, kind: Some(tree) }),
        LoadedKind::Prop(prop) => (Kind::Prop(index as u32), Edit::PropKind { index, kind: Some(prop) }),
    };
    known.map_or_else(|| session.apply(step, addition), |_| Ok(())).map(|()| number)
}
