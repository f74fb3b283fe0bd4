//! Takes time and memory.

use anyhow::{Context, Result, ensure};
use std::{
    fs,
    num::NonZero,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

/// The median seconds of each job. They take turns, so that a busy spell slows all of them, and a
/// first round that warms the caches is not counted.
pub fn medians<const N: usize>(
    runs: NonZero<usize>,
    mut jobs: [&mut dyn FnMut() -> Result<String>; N],
) -> Result<[f64; N]> {
    let mut times = [const { Vec::new() }; N];
    for round in 0..=runs.get() {
        for (job, times) in jobs.iter_mut().zip(&mut times) {
            let time = seconds(job)?;
            times.extend((round > 0).then_some(time));
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    }))
}

pub fn seconds<T>(job: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    job()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The peak resident memory of the process itself. What `wait` reports would include cargo's.
pub fn peak_mebibytes(command: &mut Command) -> Result<f64> {
    let mut child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?;
    let mut peak = None;
    while child.try_wait()?.is_none() {
        peak = high_water_kibibytes(child.id()).or(peak);
        thread::sleep(Duration::from_millis(1));
    }
    ensure!(child.wait()?.success(), "rbac-gen failed");
    Ok(peak.context("measuring memory takes Linux's /proc")? / 1024.0)
}

fn high_water_kibibytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.split_whitespace().next()?.parse().ok()
}
