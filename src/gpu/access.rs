//! The vocabulary of synchronization. The frame graph decides on barriers; these types only carry them.

use ash::vk::{AccessFlags2 as Mask, ImageLayout as Layout, PipelineStageFlags2 as Stage};

/// One way in which a pass touches a resource. Buffers leave the layout undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Access {
    /// Those that touch it.
    pub stages: Stage,
    /// What they read and write.
    pub mask: Mask,
    /// The one that an image must be in.
    pub layout: Layout,
}

impl Access {
    /// As the source of a copy.
    pub const TRANSFER_READ: Self =
        Self { stages: Stage::TRANSFER, mask: Mask::TRANSFER_READ, layout: Layout::TRANSFER_SRC_OPTIMAL };
    /// As the target of a copy.
    pub const TRANSFER_WRITE: Self =
        Self { stages: Stage::TRANSFER, mask: Mask::TRANSFER_WRITE, layout: Layout::TRANSFER_DST_OPTIMAL };
    /// As a colour attachment.
    pub const COLOUR_TARGET: Self = Self {
        stages: Stage::COLOR_ATTACHMENT_OUTPUT,
        mask: Mask::from_raw(Mask::COLOR_ATTACHMENT_READ.as_raw() | Mask::COLOR_ATTACHMENT_WRITE.as_raw()),
        layout: Layout::COLOR_ATTACHMENT_OPTIMAL,
    };
    /// As a depth attachment.
    pub const DEPTH_TARGET: Self = Self {
        stages: Stage::from_raw(Stage::EARLY_FRAGMENT_TESTS.as_raw() | Stage::LATE_FRAGMENT_TESTS.as_raw()),
        mask: Mask::from_raw(
            Mask::DEPTH_STENCIL_ATTACHMENT_READ.as_raw() | Mask::DEPTH_STENCIL_ATTACHMENT_WRITE.as_raw(),
        ),
        layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    };
}

/// Makes one access wait for another, and changes an image's layout between them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Barrier {
    /// What must finish first.
    pub from: Access,
    /// What waits.
    pub to: Access,
}

/// What the queue has been told to do to a resource so far. It lives in the resource, and so spans frames.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    /// The last write or layout change, with the layout that the resource is in now.
    pub write: Access,
    /// Everything that has since been made to wait for it.
    pub read_stages: Stage,
    /// The kinds of read to which it has been made visible.
    pub read_mask: Mask,
}
