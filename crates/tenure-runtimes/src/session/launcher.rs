//! Has the library in `agents/launcher` loaded into every process that a command starts.

use super::plan::Plan;
use crate::error::Result;
use crate::jvm::check_folder;
use crate::venue::Venue;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/launcher"));

pub fn prepare(plan: &mut Plan, venue: &Venue) -> Result<()> {
    if cfg!(target_os = "linux") && check_folder(&venue.agents).is_ok() {
        // After the user's own, since sanitizers and allocators must come first.
        let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        preload.push(if preload.is_empty() { "" } else { ":" });
        preload.push(venue.unpack("libtenure-launcher.so", LIBRARY)?);
        plan.environment.push(("LD_PRELOAD".into(), preload));
    }
    Ok(())
}
