use anyhow::Result;
use std::sync::Arc;
pub enum Exit {
    Leave,
    StopSupervisor,
}
pub enum Hosting {
    Attached,
    Hosted,
    Demo,
}
pub fn run(
    _: Arc<dyn Fn() -> Result<crate::protocol::Client> + Send + Sync>,
    _: crate::screen::Theme,
    _: Hosting,
) -> Result<Exit> {
    anyhow::bail!("this build has no console")
}
