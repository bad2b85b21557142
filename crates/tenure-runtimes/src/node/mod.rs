use crate::error::Result;
use crate::session::Plan;
use crate::venue::Venue;
pub fn prepare(_: &mut Plan, _: &Venue) -> Result<()> {
    Ok(())
}
pub fn is_node(_: &tenure_system::Process, _: &str) -> bool {
    false
}
pub fn attach(_: u32, _: &Venue) -> Result<()> {
    Ok(())
}
