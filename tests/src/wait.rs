//! Waiting on conditions.

use anyhow::{Result, ensure};
use std::time::{Duration, Instant};

/// Far more than anything takes on a busy machine: only a broken test waits this long.
const TIMEOUT: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(50);

/// Polls until `condition` holds or fails. `what` completes "waiting until".
pub async fn wait_until(
    what: &str,
    mut condition: impl AsyncFnMut() -> Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    while !condition().await? {
        ensure!(start.elapsed() < TIMEOUT, "timed out waiting until {what}");
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}
