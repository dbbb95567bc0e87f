//! What fits this machine, worked out from the compatibility tables.

pub mod compat;
mod computed;
mod gpu_name;
mod toolkits;
mod wheels;

pub(crate) use computed::{Environment, function};
use toolkits::Bounds;
use wheels::{Build, Obstacle, Support, WheelNeeds};
