//! Which PyTorch builds serve a GPU, and which of them to install.

use std::cmp::Reverse;

use super::Bounds;
use crate::model::value::Version;
use crate::rules::tables::{ComputeCapability, Tables, Targets, Torch};

/// How a toolkit or a build stands to a GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Support {
    Serves,
    TooOld,
    Dropped,
}

impl Support {
    /// Code for X.Y runs on the same major, from that minor on.
    pub fn of(targets: &[Version], gpu: &Version) -> Option<Self> {
        let serves = |target: &Version| target.major() == gpu.major() && target <= gpu;
        if targets.iter().any(serves) {
            Some(Self::Serves)
        } else if targets.iter().max()? < gpu {
            Some(Self::TooOld)
        } else {
            // A gap in the middle of a list says nothing about age.
            (gpu < targets.iter().min()?).then_some(Self::Dropped)
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Serves => "ok",
            Self::TooOld => "too-old",
            Self::Dropped => "dropped",
        }
    }
}

/// One release for one CUDA.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Build<'a> {
    pub release: &'a Torch,
    pub cuda: &'a Version,
    pub targets: &'a Targets,
}

impl Build<'_> {
    pub fn variant(&self) -> String {
        format!("cu{}", self.cuda.packed())
    }

    pub fn support(&self, gpu: &ComputeCapability) -> Option<Support> {
        let is_known = !gpu.embedded && !self.targets.unconfirmed.contains(&gpu.id);
        Support::of(&self.targets.capabilities, &gpu.id).filter(|_| is_known)
    }

    /// It has kernels for the GPU, and what it compiles at run time can target the GPU too.
    pub fn suits(&self, gpu: &ComputeCapability) -> bool {
        self.support(gpu) == Some(Support::Serves) && gpu.toolkits().hold(self.cuda)
    }
}

impl Torch {
    pub fn triton_of(&self, version: &Version) -> &Version {
        let is_earlier = version.loose_cmp(&self.id).is_lt();
        (self.triton_before.as_ref().filter(|_| is_earlier)).unwrap_or(&self.triton)
    }
}

/// What a wheel must fit, and what it had better stay close to. `None` is no limit.
#[derive(Default)]
pub(crate) struct WheelNeeds<'a> {
    pub gpu: Option<&'a ComputeCapability>,
    pub driver_cuda: Option<Version>,
    pub python: Option<Version>,
    pub on_aarch64: bool,
    pub releases: Bounds,
    /// Its CUDA must have the major of one of these toolkits.
    pub toolkits: Bounds,
    pub installed: Option<Version>,
    pub near_cuda: Option<Version>,
}

/// The need that leaves no wheel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Obstacle {
    Gpu,
    Python,
    Driver,
}

impl Tables {
    pub fn torch(&self, version: &Version) -> Option<&Torch> {
        (self.torch.iter()).find(|row| row.id.cut(2) == version.cut(2))
    }

    pub fn builds_of<'a>(&'a self, release: &'a Torch) -> impl Iterator<Item = Build<'a>> {
        release.builds.iter().filter_map(move |(cuda, targets)| {
            Some(Build {
                release,
                cuda,
                targets: self.targets.iter().find(|row| row.id == *targets)?,
            })
        })
    }

    /// Every build, oldest release first.
    pub fn builds(&self) -> impl Iterator<Item = Build<'_>> {
        self.torch.iter().flat_map(|row| self.builds_of(row))
    }

    /// The best wheel, or what rules out all; `None` where a wheel might exist that the table lacks.
    pub fn wheel(&self, needs: &WheelNeeds) -> Option<Result<Build<'_>, Obstacle>> {
        let toolkits = self.toolkits_within(&needs.toolkits);
        let mut builds: Vec<Build> = (self.builds())
            .filter(|build| needs.releases.hold(&build.release.id))
            .filter(|build| (toolkits.iter()).any(|row| row.id.major() == build.cuda.major()))
            .filter(|build| {
                let from = build.release.aarch64_from.as_ref();
                !needs.on_aarch64 || from.is_some_and(|from| build.cuda >= from)
            })
            .collect();
        if builds.is_empty() {
            return None;
        }
        builds.retain(|build| needs.gpu.is_none_or(|gpu| build.suits(gpu)));
        if builds.is_empty() {
            let is_past = |gpu: &ComputeCapability| gpu.last_toolkit.is_some() && !gpu.embedded;
            return needs.gpu.is_some_and(is_past).then_some(Err(Obstacle::Gpu));
        }
        if let Some(python) = &needs.python {
            builds.retain(|build| build.release.python.holds(python));
            let is_known = self.torch.iter().any(|row| row.python.holds(python));
            if builds.is_empty() {
                return is_known.then_some(Err(Obstacle::Python));
            }
        }
        if let Some(ceiling) = &needs.driver_cuda {
            builds.retain(|build| build.cuda.major() <= ceiling.major());
            if builds.is_empty() {
                // The table holds few of the builds for Arm.
                return (!needs.on_aarch64).then_some(Err(Obstacle::Driver));
            }
        }
        builds
            .into_iter()
            .min_by_key(|build| needs.rank(build))
            .map(Ok)
    }
}

impl WheelNeeds<'_> {
    pub fn triton_serves(&self, triton: &Version) -> bool {
        let first = self.gpu.and_then(|gpu| gpu.first_triton.as_ref());
        first.is_none_or(|first| triton.loose_cmp(first).is_ge())
    }

    /// Lower is better: the smallest change of release, then a CUDA that the driver fully supports.
    fn rank<'a>(&self, build: &Build<'a>) -> impl Ord + use<'a> {
        let release = build.release;
        let near_cuda = self.near_cuda.as_ref().unwrap_or(&release.default_cuda);
        (
            !self.triton_serves(&release.triton),
            (self.installed.as_ref()).map(|old| old.cut(2).distance(&release.id.cut(2))),
            (self.driver_cuda.as_ref())
                .is_some_and(|ceiling| build.cuda.loose_cmp(ceiling).is_gt()),
            Reverse(&release.id),
            near_cuda.distance(build.cuda),
        )
    }
}
