//! Has the library in `agents/launcher` loaded into every process that a command starts.

use super::plan::LaunchPlan;
use crate::error::Result;
use crate::host::AgentHost;
use crate::jvm::check_folder;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/launcher"));

pub fn prepare(plan: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
    if cfg!(target_os = "linux") && check_folder(&host.agents).is_ok() {
        // After the user's own, since sanitizers and allocators must come first.
        let mut preload = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        preload.push(if preload.is_empty() { "" } else { ":" });
        preload.push(host.unpack("libtenure-launcher.so", LIBRARY)?);
        plan.environment.push(("LD_PRELOAD".into(), preload));
    }
    Ok(())
}
