use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::sync::atomic::{AtomicU16, Ordering};

use anyhow::{Context, Result, bail};

use crate::cache;

/// Below the ephemeral range, so no outgoing connection takes the port of a broker that is down.
const RANGE: Range<u16> = 20_000..32_000;
const BLOCK: u16 = 200;

/// A block of loopback ports that no other `Ports`, in any process, hands out while this one lives.
#[derive(Debug)]
pub struct Ports {
    next: AtomicU16,
    end: u16,
    _claim: File,
}

impl Ports {
    pub fn reserve() -> Result<Self> {
        let claims = cache::root()?.join("ports");
        fs::create_dir_all(&claims)?;
        // A random block, so that a stray client of a finished cluster seldom finds a new one at the same address.
        let mut starts: Vec<u16> = RANGE.step_by(BLOCK.into()).collect();
        fastrand::shuffle(&mut starts);
        for start in starts {
            let claim = File::create(claims.join(start.to_string()))?;
            if claim.try_lock().is_ok() {
                return Ok(Self { next: start.into(), end: start + BLOCK, _claim: claim });
            }
        }
        bail!("every block of ports in {RANGE:?} is in use")
    }

    /// A port on which nothing listens.
    pub fn take(&self) -> Result<u16> {
        std::iter::repeat_with(|| self.next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&port| port < self.end)
            .find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
            .with_context(|| format!("all {BLOCK} reserved ports are taken"))
    }
}
