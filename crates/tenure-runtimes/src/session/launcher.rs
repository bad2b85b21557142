//! Has the library in `agents/launcher` loaded into every process that a command starts.

use super::plan::LaunchPlan;
use crate::error::Result;
use crate::host::{AgentHost, allows_libraries};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/launcher"));

pub fn prepare(plan: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
    if cfg!(target_os = "linux") && allows_libraries(&host.agents) {
        // After the user's own, since sanitizers and allocators must come first.
        let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        preload.push(if preload.is_empty() { "" } else { ":" });
        preload.push(host.unpack("libtenure-launcher.so", LIBRARY)?);
        plan.set("LD_PRELOAD", preload);
    }
    Ok(())
}
