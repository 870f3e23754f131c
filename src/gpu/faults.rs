//! The ways in which a driver fails, and a seam through which tests make it seem to.
//!
//! Every Vulkan result that can bring a [`Fault`] comes in through `Instance::call` or `Device::call`.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, fs};

use anyhow::Result;
use ash::prelude::VkResult;
use ash::vk;

use super::{Device, Instance};

/// A failure that may not happen again with a new instance, surface and device. It is the root cause of an error:
/// `error.downcast_ref::<Fault>()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The driver has refused an allocation, on the device or on the host.
    OutOfMemory,
    /// The GPU was reset or removed. Nothing more can be drawn with this `Device`.
    LostDevice,
    /// Nothing more can be shown through this `Surface`.
    LostSurface,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::OutOfMemory => "the GPU is out of memory; close other programs, or lower --size or --memory-budget",
            Self::LostDevice => "the GPU was reset or removed; if that happens again, update its driver",
            Self::LostSurface => "the window system has withdrawn the window's surface",
        })
    }
}

impl std::error::Error for Fault {}

fn explain(result: vk::Result) -> anyhow::Error {
    match result {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
        | vk::Result::ERROR_OUT_OF_HOST_MEMORY
        | vk::Result::ERROR_TOO_MANY_OBJECTS => Fault::OutOfMemory.into(),
        vk::Result::ERROR_DEVICE_LOST => Fault::LostDevice.into(),
        vk::Result::ERROR_SURFACE_LOST_KHR => Fault::LostSurface.into(),
        other => other.into(),
    }
}

/// Vulkan's calls, by how they can fail.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Call {
    /// `vkAllocateMemory`.
    Allocate,
    /// Makes an object, binds its memory, or records.
    Create,
    Submit,
    Wait,
    /// Uses a surface or its swapchain.
    Window,
}

const KINDS: [(&str, vk::Result, &[Call]); 4] = [
    ("no-memory", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, &[Call::Allocate]),
    ("no-object", vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, &[Call::Create, Call::Submit]),
    ("lost-device", vk::Result::ERROR_DEVICE_LOST, &[Call::Submit, Call::Wait, Call::Window]),
    ("lost-surface", vk::Result::ERROR_SURFACE_LOST_KHR, &[Call::Window]),
];

#[derive(Clone, Debug)]
enum When {
    At(u64),
    From(u64),
    AsOftenAs(PathBuf),
}

/// A failure to simulate, parsed from `KIND@WHEN`. Clones count their calls together.
///
/// | `KIND` | The calls that fail |
/// | --- | --- |
/// | `no-memory` | `vkAllocateMemory` |
/// | `no-object` | All else that can run out of memory: creating, binding, recording, submitting |
/// | `lost-device` | Submitting, waiting, and using the window |
/// | `lost-surface` | Using the window |
///
/// `WHEN` is `N` for that one of those calls, counted from 0; `N..` for it and all after it; or a file. Then calls fail
/// until as many have as the number in the file says, so that a test can choose its moment.
#[derive(Clone, Debug)]
pub struct Injection {
    result: vk::Result,
    calls: &'static [Call],
    when: When,
    /// The calls so far, and those that it has failed.
    counts: Arc<[AtomicU64; 2]>,
}

impl FromStr for Injection {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('@').and_then(|(name, when)| {
            let &(_, result, calls) = KINDS.iter().find(|(known, ..)| *known == name && !when.is_empty())?;
            let from = || when.strip_suffix("..")?.parse().ok().map(When::From);
            let when = when.parse().ok().map(When::At).or_else(from).unwrap_or_else(|| When::AsOftenAs(when.into()));
            Some(Self { result, calls, when, counts: Arc::default() })
        });
        parsed.ok_or_else(|| format!("expected one of {}, then @N, @N.. or @FILE", KINDS.map(|kind| kind.0).join(", ")))
    }
}

impl Injection {
    /// How many calls of its kind there have been.
    pub fn calls(&self) -> u64 {
        self.counts[0].load(Relaxed)
    }

    /// How many of them it has failed.
    pub fn failures(&self) -> u64 {
        self.counts[1].load(Relaxed)
    }

    fn check(&self, call: Call) -> VkResult<()> {
        if !self.calls.contains(&call) {
            return Ok(());
        }
        let number = self.counts[0].fetch_add(1, Relaxed);
        let fails = match &self.when {
            When::At(wanted) => number == *wanted,
            When::From(first) => number >= *first,
            When::AsOftenAs(file) => {
                fs::read_to_string(file).is_ok_and(|text| text.trim().parse().is_ok_and(|most| self.failures() < most))
            }
        };
        self.counts[1].fetch_add(fails.into(), Relaxed);
        if fails { Err(self.result) } else { Ok(()) }
    }
}

impl Instance {
    /// For tests: from now on, calls on this instance and its devices fail as these say, and as no earlier ones do.
    pub fn inject(&self, injections: &[Injection]) {
        *self.injections.write().unwrap() = injections.to_vec();
    }

    /// Makes a call, unless a failure is injected in its place.
    pub(super) fn call<T>(&self, kind: Call, call: impl FnOnce() -> VkResult<T>) -> Result<T> {
        let injected = self.injections.read().unwrap().iter().try_for_each(|injection| injection.check(kind));
        injected.and_then(|()| call()).map_err(explain)
    }
}

impl Device {
    /// Likewise. A lost device may report success for work that it never did, so after one loss all its work fails.
    pub(super) fn call<T>(&self, kind: Call, call: impl FnOnce() -> VkResult<T>) -> Result<T> {
        if matches!(kind, Call::Submit | Call::Wait | Call::Window) && self.is_lost.load(Relaxed) {
            return Err(Fault::LostDevice.into());
        }
        let note =
            |error: &anyhow::Error| self.is_lost.fetch_or(error.downcast_ref() == Some(&Fault::LostDevice), Relaxed);
        self.instance.call(kind, call).inspect_err(|error| _ = note(error))
    }
}
